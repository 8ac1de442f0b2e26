"""``evaluate`` and ``audit`` on a store whose distribution differs in every round."""

import json

import numpy as np
import pytest

import regretless as rl
from regretless._cli.main import main
from regretless._evaluate.stores import from_store
from regretless._storage.stores import read_log

COLUMNS = ["--action", "action", "--outcome", "outcome", "--propensity", "propensity"]
BIDS = rl.Interval(0, 8)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path, rng = tmp_path_factory.mktemp("bids") / "t.db", np.random.default_rng(0)
    with rl.Bidder(BIDS, 500, seed=0, store=path, features=["zip", "hour"]) as bidder:
        for _ in range(20):
            zips = rng.choice(["01", "NA"], 20)
            contexts = {"zip": zips, "hour": rng.integers(24, size=20)}
            asked = bidder.ask_many(contexts, rng.uniform(4, 8, 20))
            rivals = np.where(zips == "01", 1, 3) * rng.uniform(0.5, 1.5, 20)
            won = [(each.x or 0) > rival for each, rival in zip(asked, rivals, strict=True)]
            bidder.tell_many([each.id for each in asked], won)
    return path


def run(capsys, *words):
    assert main([*map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_each_rounds_bins_have_the_chances_of_its_own_distribution(store):
    decisions, log = from_store(store, None, 8)
    assert any(limits for _, limits in log.draws)
    for t, play in enumerate(log.distributions()):
        bins = np.minimum(4 * (play.lows + play.highs)[:, 0], 7).astype(int)
        assert decisions.plays[t] == pytest.approx(np.bincount(bins, play.probabilities, 8))
    assert (decisions.chances > 0).all()
    assert decisions.actions.tolist() == log.xs[:, 0].astype(int).tolist()


def test_an_audit_by_a_features_name_is_one_by_its_column(store, capsys):
    wanted = rl.audit(store, by=read_log(store).contexts()["zip"].tolist())
    assert list(wanted.segments) == ["01", "NA"]
    assert rl.audit(store, by="zip") == rl.audit(store, by=["zip"]) == wanted
    assert run(capsys, "audit", store, "--by", "zip") == json.loads(json.dumps(wanted.to_dict()))
    assert "no account of the budget" in " ".join(wanted.caveats)
    with pytest.raises(rl.InputError, match=r"no feature .*town.*zip"):
        rl.audit(store, by="town")


def test_the_segments_of_an_export_have_their_own_names(store, capsys, tmp_path):
    rl.Bidder.open(store).status().export(export := tmp_path / "log.csv")
    found = run(capsys, "audit", export, *COLUMNS, "--continuous", 0, 8, "--by", "zip")
    assert "'NA" in export.read_text()
    assert '"NA"' in json.dumps(found["segments"])


def test_a_stores_contexts_are_the_default_features(store, capsys):
    known, policy = read_log(store).known(), {"choose": 2, "width": 2}
    assert list(known) == ["value", "zip", "hour"]
    found = rl.evaluate(store, **policy)
    assert found == rl.evaluate(store, **policy, features=known)
    assert found.value != rl.evaluate(store, **policy, features={}).value
    shown = run(capsys, "evaluate", store, "--always", 2, "--width", 2, "--features", "zip")
    assert shown["value"] == rl.evaluate(store, **policy, features={"zip": known["zip"]}).value


def test_a_bidder_is_tried_with_the_logs_contexts_and_values(store, capsys, tmp_path):
    bidder, log = rl.Bidder.open(store), read_log(store)
    densities = bidder.propensities(log.xs, log.contexts(), log.worths)
    wanted = rl.evaluate(store, target=densities).value
    assert rl.evaluate(store, target=bidder).value == wanted
    assert run(capsys, "evaluate", store, "--tuner", store)["value"] == wanted
    bidder.status().export(export := tmp_path / "log.csv")
    columns = [*COLUMNS, "--features", "value"]
    assert run(capsys, "evaluate", export, *columns, "--tuner", store)["value"] == pytest.approx(
        wanted
    )
    with pytest.raises(rl.InputError, match="value"):
        rl.evaluate(log.xs[:, 0], log.values, log.propensities, bidder, features=log.contexts())
