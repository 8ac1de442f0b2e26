"""``Pricer`` and ``Bidder``: their outcomes, and a stock or a budget that is never passed."""

import multiprocessing
import os
import signal
import sys
from fractions import Fraction

import numpy as np
import pytest

import regretless as rl
from regretless._storage.sqlite import SqliteFile
from regretless._storage.stores import read_log

RANGE = rl.Interval(1, 9)
forks = pytest.mark.skipif(sys.platform != "linux", reason="forks, so as not to load Numba anew")


@pytest.fixture(params=["memory", "store"])
def where(request, tmp_path):
    return {"seed": 0, "store": tmp_path / "t.db" if request.param == "store" else None}


@pytest.fixture
def clock(monkeypatch):
    now = [1000.0]
    monkeypatch.setattr("time.time", lambda: now[0])
    return now


def rate(trader):
    return trader.status().to_dict()["rate"]


def test_a_pricers_outcome_is_its_margin_times_its_units(where):
    pricer = rl.Pricer(RANGE, cost=2, **where)
    first, second, third = pricer.ask_many(3)
    pricer.tell(first.id, 3)
    pricer.tell_many([second.id, third.id], [2, 1], xs=[5, 2])
    pricer.tell(second.id, 2)
    assert pricer.status().total == pytest.approx(3 * (first.x - 2) + 6)
    with pytest.raises(rl.InputError, match="already told"):
        pricer.tell(third.id, 4, x=2)  # which earns the same
    pricer.correct(second.id, 1)
    pricer.correct(third.id, 4)
    assert pricer.status().total == pytest.approx(3 * (first.x - 2) + 3)
    assert (pricer.spent, pricer.left) == (8, None)


def test_a_bidders_outcome_is_its_value_less_its_bid(where):
    bidder = rl.Bidder(RANGE, 100, **where)
    won, lost, other = bidder.ask_many(3, values=[8, 7, 6])
    assert bidder.reserved == pytest.approx(won.x + lost.x + other.x)
    bidder.tell(won.id, np.True_)
    bidder.tell(lost.id, False)
    bidder.tell(other.id, 1, x=2)
    status = bidder.status()
    assert (status.total, status.spent, status.reserved) == pytest.approx(
        (12 - won.x, won.x + 2, 0)
    )
    bidder.correct(won.id, False)
    assert (bidder.status().total, bidder.left) == (4, 98)


@pytest.mark.parametrize(
    "call",
    [lambda: rl.Pricer(rl.Finite(3)), lambda: rl.Bidder(rl.Interval(-1, 1)),
     lambda: rl.Pricer(RANGE, cost=9), lambda: rl.Pricer(RANGE, stock=-1),
     lambda: rl.Bidder(RANGE, np.inf), lambda: rl.Bidder(RANGE, 5, 0),
     lambda: rl.Bidder(RANGE, period=5), lambda: rl.Bidder(RANGE, 5, period=5, period_asks=5),
     lambda: rl.Bidder(RANGE, maximize=False), lambda: rl.Pricer(RANGE, mode="swap"),
     lambda: rl.Pricer(RANGE, deadline=5, default_outcome=1), lambda: rl.Bidder(RANGE).ask(),
     lambda: rl.Bidder(RANGE).ask(value=-1), lambda: rl.Bidder(RANGE).ask_many(2, [1]),
     lambda: rl.Bidder(RANGE).top_up(5), lambda: rl.Bidder(RANGE, 5).top_up(-1),
     lambda: rl.Bidder(RANGE).warm_start([2], [2], values=3)],
)  # fmt: skip
def test_bad_settings_and_requests_are_refused(call):
    with pytest.raises(rl.InputError):
        call()


def test_bad_outcomes_change_nothing(where):
    pricer = rl.Pricer(RANGE, stock=5, **where)
    bidder = rl.Bidder(RANGE, 50, **where, name=where["store"] and "bids")
    pricer.ask_many(2), bidder.ask_many(2, 5)
    for trader, bads in ((pricer, [-1, np.nan, 1e100]), (bidder, [0.5, 2, "no", None])):
        for bad in bads:
            with pytest.raises(rl.InputError):
                trader.tell(1, bad, x=9)
            with pytest.raises(rl.InputError):
                trader.tell_many([0, 1], [1, bad], [9, 9])
        assert (trader.n_open, trader.spent) == (2, 0)
    with pytest.raises(TypeError, match="budget"):
        rl.Pricer(RANGE, budget=5)


def test_a_store_opens_only_as_what_it_holds(tmp_path):
    rl.Bidder(RANGE, 50, 10, store=(path := tmp_path / "t.db")).top_up(5)
    for bidder in (rl.Tuner.open(path), rl.Bidder.open(path), rl.Bidder(RANGE, store=path)):
        assert (type(bidder), bidder.left) == (rl.Bidder, 55)
    for call in (lambda: rl.Pricer.open(path), lambda: rl.Tuner(RANGE, store=path)):
        with pytest.raises(rl.StoreError, match="holds a Bidder"):
            call()
    with pytest.raises(rl.StoreError, match="budget 50"):
        rl.Bidder(RANGE, 60, store=path)


def test_open_asks_reserve_the_stock_and_a_skipped_ask_needs_no_tell(where):
    pricer = rl.Pricer(RANGE, stock=2.5, horizon=10, **where)
    first, second, *skipped = pricer.ask_many(4)
    assert [(each.id, each.x) for each in skipped] == [(-1, None), (-2, None)]
    pricer.tell(-1, 0), pricer.tell_many([-2, first.id], [0, 0]), pricer.fail(-2)
    for id, units in ((-1, 1), (-3, 0)):
        with pytest.raises(rl.InputError, match=f"id {id}"):
            pricer.tell(id, units)
    pricer.fail(second.id)
    assert (pricer.n_open, pricer.left, pricer.status().n_skipped) == (0, 2.5, 2)
    assert rate(pricer) == 2.5 / 6
    pricer.tell(pricer.ask().id, 4)
    assert (pricer.left, pricer.ask().x) == (-1.5, None)
    assert "short by 1.5" in pricer.status().notices[0]
    pricer.top_up(2.5)
    assert pricer.ask().id == 3


@pytest.mark.parametrize("seed", range(6))
def test_the_account_matches_a_slow_one_and_is_never_passed(seed):
    rng, least = np.random.default_rng(seed), [0, 0.1][seed % 2]
    bidder = rl.Bidder(rl.Interval(least, 1), 7.3, 300, seed=seed, log_scale=seed == 1)
    waiting, paid = [], []
    for _ in range(300):
        left = Fraction(7.3) - sum(map(Fraction, [*paid, *(each.x for each in waiting)]))
        assert bidder.left == float(left) >= 0
        asked = bidder.ask(value=2)
        assert (asked.x is None) == (left < least + 1e-8) or left < 2e-8
        if asked.x is not None:
            assert least <= asked.x <= left
            waiting.append(asked)
        if waiting and rng.random() < 0.8:
            told = waiting.pop(rng.integers(len(waiting)))
            bidder.tell(told.id, won := rng.random() < 0.9)
            paid += [told.x] * won
    assert 6 < sum(paid) <= 7.3
    assert bidder.status().n_skipped > 0 or bidder.left > max(least, 2e-8)


def test_what_is_affordable_limits_the_draw_and_the_propensity_stays_exact():
    bidder, weights = rl.Bidder(RANGE, 3, seed=0), []
    for _ in range(500):
        asked = bidder.ask(value=9)
        bidder.fail(asked.id)
        assert 1 <= asked.x <= 3
        weights.append(1 / asked.propensity)
    assert weights == pytest.approx([2] * 500)
    assert bidder.ask(value=9, low=4).x is None
    assert 1.5 <= bidder.ask(value=9, low=1.5, high=8).x <= 3
    assert rl.Bidder(RANGE, 1).ask(value=9).x == 1


def test_a_deadline_frees_the_reserve_and_a_later_win_is_still_paid(where, clock):
    bidder = rl.Bidder(RANGE, 2, deadline=60, **where)
    first = bidder.ask(value=9, low=2)
    assert bidder.ask(value=9).x is None
    clock[0] += 61
    assert bidder.left == 2
    bidder.tell(bidder.ask(value=9).id, True, x=1.5)
    bidder.tell(first.id, True)
    assert (bidder.left, bidder.ask(value=9).x) == (-1.5, None)


def test_skipped_asks_count_toward_a_deadline_in_asks(where):
    pricer = rl.Pricer(RANGE, stock=1, deadline_asks=3, **where)
    assert [pricer.ask().x is not None for _ in range(9)] == [1, 0, 0, 0, 1, 0, 0, 0, 1]


def test_renewal_by_asks_charges_each_ask_to_its_own_period(where):
    pricer = rl.Pricer(RANGE, stock=2, period_asks=3, **where)
    asked = pricer.ask_many(4)
    assert [each.x is not None for each in asked] == [1, 1, 0, 1]
    pricer.tell(asked[0].id, 1)
    assert (pricer.spent, pricer.reserved, pricer.left) == (0, 1, 1)


def test_renewal_by_time_is_an_event_that_a_replay_repeats(tmp_path, clock):
    pricer = rl.Pricer(RANGE, stock=2, horizon=10, period=300, store=tmp_path / "t.db")
    pricer.top_up(1, asks=2)
    pricer.tell(pricer.ask().id, 2)
    clock[0] = 1199.0
    assert (pricer.left, rate(pricer)) == (1, 1 / 11)
    clock[0] = 1200.0
    assert (pricer.left, rate(pricer)) == (2, 0.2)
    pricer.tell(pricer.ask().id, 1)
    clock[0] = 0.0
    assert rl.Pricer.open(tmp_path / "t.db").left == 1


def test_without_a_horizon_or_past_it_there_is_only_a_cap():
    capped, ended = rl.Pricer(RANGE, stock=9), rl.Pricer(RANGE, stock=9, horizon=2)
    ended.tell_many([each.id for each in ended.ask_many(4)], [1, 0, 0, 0])
    assert rate(capped) is rate(ended) is None
    assert "not paced" in capped.status().notices[0]
    assert "horizon is over" in ended.status().notices[0]
    ended.top_up(2, asks=5)
    assert rate(ended) == 2


def test_open_asks_count_toward_the_pace_at_their_expected_cost():
    pricer = rl.Pricer(RANGE, stock=300, horizon=3000, seed=0)
    asked = pricer.ask_many(200)
    assert rate(pricer) == pytest.approx(0.1)
    pricer.tell_many([each.id for each in asked], np.arange(200) % 10 == 0)
    pricer.ask_many(250)
    assert (pricer.left, rate(pricer)) == (30, pytest.approx(0.1, rel=0.01))


def run_all(work, processes):
    children = [
        multiprocessing.get_context("fork").Process(target=work, args=(k,)) for k in processes
    ]
    for child in children:
        child.start()
    for child in children:
        child.join()
    return [child.exitcode for child in children]


@pytest.mark.slow
@forks
@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.parametrize("bidding", [False, True])
def test_many_processes_and_kill_9_never_pass_a_budget(bidding, killed, tmp_path):
    path, execute = tmp_path / "t.db", SqliteFile.execute
    options = {"horizon": 160, "store": path, "features": ["worker"]}
    (rl.Bidder(RANGE, 60, **options) if bidding else rl.Pricer(RANGE, 0, 60, **options)).close()

    def work(k):
        trader, inserts = rl.Tuner.open(path), iter(range(3 + 2 * k, -1000, -1))

        def fatal(file, statement, *values):
            rows = execute(file, statement, *values)
            if killed and statement.startswith("INSERT INTO rl_events") and not next(inserts):
                os.kill(os.getpid(), signal.SIGKILL)
            return rows

        SqliteFile.execute = fatal
        with (tmp_path / f"paid.{k}").open("w", buffering=1) as paid:
            for _ in range(40):
                asked = trader.ask({"worker": k}, **({"value": 9} if bidding else {}))
                if asked.x is not None:  # it is paid at once, whether or not it is ever told
                    print(asked.x if bidding else 1, file=paid)
                    trader.tell(asked.id, 1)

    assert run_all(work, range(4)) == [-signal.SIGKILL * killed] * 4
    killed = False
    assert run_all(work, range(4, 6)) == [0, 0]
    paid = sum(float(x) for file in tmp_path.glob("paid.*") for x in file.read_text().split())
    trader, log = rl.Tuner.open(path), read_log(path)
    assert 59 <= paid <= 60
    assert trader.spent + trader.reserved == pytest.approx(paid)
    assert trader.spent == pytest.approx(log.xs.sum() if bidding else len(log.xs))
