"""What is particular to PostgreSQL. Other files run their tests on it by the fixture ``store``."""

import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import regretless as rl
from regretless._cli.main import main
from regretless._storage.locations import shown
from regretless._storage.stores import read_log

SPACE = rl.Interval(1, 9)


def test_callers_on_their_own_connections_share_one_budget(postgres):
    url = postgres.new_store()

    def bid(_):
        bidder, won = rl.Bidder(SPACE, budget=60, seed=0, store=url), []
        while (asked := bidder.ask(value=9)).x is not None:
            bidder.tell(asked.id, True)
            won.append(asked)
        return won

    with ThreadPoolExecutor(4) as pool:
        won = sorted((each.id, each.x) for some in pool.map(bid, range(4)) for each in some)
    assert [id for id, _ in won] == list(range(len(won)))
    assert 59 <= sum(x for _, x in won) <= 60
    assert read_log(url).xs[:, 0].tolist() == [x for _, x in won]


def test_a_tuner_goes_on_after_the_server_crashes(postgres):
    tuner, twin = rl.Tuner(SPACE, seed=0, store=postgres.new_store()), rl.Tuner(SPACE, seed=0)
    assert tuner.ask() == twin.ask()
    postgres.control("stop")
    try:
        with pytest.raises(rl.StoreError, match="repeat the call") as refusal:
            tuner.tell(0, 1.0)
    finally:
        postgres.control("resume")
    assert postgres.password not in str(refusal.value)
    assert (refusal.value.__context__, tuner.n_open, tuner.ask()) == (None, 1, twin.ask())


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_child_does_not_use_its_parents_connection(postgres):
    tuner = rl.Tuner(SPACE, store=postgres.new_store())
    child = multiprocessing.get_context("fork").Process(target=tuner.ask_many, args=(3,))
    child.start()
    tuner.ask()
    child.join()
    assert (child.exitcode, tuner.n_open) == (0, 4)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        ("UPDATE rl_format SET version = 9", "upgrade regretless"),
        ("UPDATE rl_events SET value = 2", "a row of rl_events has changed"),
        ("DROP TABLE rl_arrays", "damaged"),
    ],
)
def test_a_bad_store_is_refused(postgres, spoil, cause):
    rl.Tuner(SPACE, store=(url := postgres.new_store())).ask()
    postgres.execute(spoil, url)
    with pytest.raises(rl.StoreError, match=cause):
        rl.Tuner.open(url)


def test_no_password_is_shown(postgres, tmp_path, capsys):
    url, secret, page = postgres.new_store(), postgres.password, tmp_path / "page.html"
    tuner = rl.Tuner(rl.Finite(2), store=url)
    tuner.tell_many([each.id for each in tuner.ask_many(40)], [0, 1] * 20)
    spoilt = [url.replace(secret, f"{secret}{more}") for more in ("x", "@x", "/x", "%zz", "?a=b")]
    for command, status in [
        *((["status", each], 2) for each in spoilt),
        (["status", f"{postgres.url}x?password={secret}"], 2),
        (["status", url, "--name", "absent"], 2),
        (["ask", url, "--low", "1", "--high", "2"], 2),
        (["tell", "0", url], 2),
        (["mix", url, "--outcome", "a"], 2),
        (["copy", url, url], 2),
        *(([job, url, "--report", str(page)], 0) for job in ("status", "list", "audit")),
    ]:
        assert main(command) == status
        assert secret not in "".join(capsys.readouterr()) + (page.read_text() if not status else "")


@pytest.mark.parametrize(
    "url", ["postgres://a:se@cret@db/x", "postgresql://a:se/cret@db", "postgresql://a:secret"]
)
def test_a_url_that_cannot_be_split_is_not_shown_at_all(url):
    assert shown(url).endswith("://...")


def test_without_the_extra_or_with_another_scheme_the_cause_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "regretless._storage.postgres", None)
    with pytest.raises(rl.StoreError, match=r"pip install '\.\[postgres\]'"):
        rl.Tuner(SPACE, store="postgresql://db.invalid/shop")
    with pytest.raises(rl.InputError, match="not a mysql:// URL"):
        rl.Tuner(SPACE, store="mysql://db.invalid/shop")
