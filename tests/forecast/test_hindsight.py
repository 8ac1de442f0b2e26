import itertools

import numpy as np
import pytest
from scipy.optimize import linprog

import regretless as rl
from regretless._forecast.mixing import convex
from regretless._tables.table import read_table

LOSSES = {
    "square": lambda x, y: (x - y) ** 2,
    "brier": lambda x, y: (x - y) ** 2,
    "absolute": lambda x, y: abs(x - y),
    "percentage": lambda x, y: abs(x - y) / abs(y),
    "pinball": lambda x, y: np.maximum(0.8 * (y - x), 0.2 * (x - y)),
    "log": lambda x, y: -y * np.log(x) - (1 - y) * np.log(1 - x),
    "gains": lambda x, y: -x,
    "losses": lambda x, y: x,
}
GRID = np.array([(a, b, 200 - a - b) for a in range(201) for b in range(201 - a)]).T / 200


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", LOSSES)
def test_against_brute_force(name, seed):
    rng = np.random.default_rng(seed)
    table, outcomes = rng.uniform(0.05, 0.95, (7, 3)), rng.uniform(0.1, 0.9, 7)
    if name == "log" and seed < 2:
        outcomes = outcomes.round()
    if seed % 2:
        table[[0, 1, 4], [2, 2, 0]] = np.nan
    given = None if name in ("gains", "losses") else outcomes
    mixture = rl.mix(table, given, loss=name, quantile=0.8 if name == "pinball" else None)
    found, loss = mixture.hindsight(switches=2), LOSSES[name]

    filled = np.where(np.isnan(table), mixture.predictions[:, None], table)
    own, cells = loss(mixture.predictions, outcomes), loss(filled, outcomes[:, None])
    while_awake = np.nansum(own[:, None] - loss(table, outcomes[:, None]), axis=0)
    assert found.regrets == pytest.approx(while_awake)
    assert found.best_index == while_awake.argmax()
    assert found.best_expert.regret == pytest.approx(while_awake.max())
    assert [each.regret for each in found.quantiles] == pytest.approx(-np.sort(-while_awake)[:2])
    assert found.mean.loss == pytest.approx(loss(np.nanmean(table, axis=1), outcomes).sum())

    paths = [p for p in itertools.product(range(3), repeat=7) if np.count_nonzero(np.diff(p)) <= 2]
    assert found.best_switching.loss == pytest.approx(cells[range(7), paths].sum(axis=1).min())
    assert mixture.hindsight(0).best_switching.loss == pytest.approx(found.best_expert.loss)
    assert mixture.hindsight(10**12).best_switching.loss == pytest.approx(cells.min(axis=1).sum())

    on_grid = loss(filled @ GRID, outcomes[:, None]).sum(axis=0).min()
    assert on_grid - 0.02 <= found.best_convex.loss <= on_grid + found.convex_error + 1e-12
    assert found.convex_error <= 1e-6 * abs(on_grid)
    assert found.convex_weights.min() >= 0
    assert found.convex_weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("work", [1e8, 1.0])
def test_the_certificate_brackets_a_linear_program(monkeypatch, work):
    monkeypatch.setattr(convex, "_WORK", work)
    errors = np.random.default_rng(0).normal(size=(120, 90))
    found = rl.mix(errors, np.zeros(120), loss="absolute").hindsight()
    equations = np.block([[errors, np.eye(120), -np.eye(120)], [np.ones(90), np.zeros(240)]])
    least = linprog([0] * 90 + [1] * 240, A_eq=equations, b_eq=[0] * 120 + [1]).fun
    assert found.best_convex.loss - found.convex_error - 1e-7 <= least
    assert least <= found.best_convex.loss + 1e-7
    assert (found.convex_error < 1e-6 * least) == (work > 1)


@pytest.mark.parametrize("loss", ["square", "absolute"])
@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e6)])
def test_units_do_not_matter(loss, scale, shift):
    data = np.random.default_rng(1).normal(size=(60, 5))
    one, other = (
        rl.mix(each[:, 1:], each[:, 0], loss=loss).hindsight().convex_weights
        for each in (data, data * scale + shift)
    )
    assert one == pytest.approx(other, abs=1e-5)


@pytest.mark.parametrize("loss", ["square", "absolute", "log"])
@pytest.mark.parametrize(
    "table", [[[1], [0]], [[1, 1], [0, 0]], [[1, 0], [0, 1]], [[0, 0], [1, 1]], [[0, 1], [0, 1]]]
)
def test_degenerate_tables(loss, table):
    found = rl.mix(table, [1, 0], loss=loss).hindsight()
    assert found.best_convex.loss <= min(found.best_expert.loss, found.mean.loss) + 1e-6
    assert found.convex_error <= 1e-5


def test_only_rows_with_outcomes_and_experts_awake_in_them_count():
    found = rl.mix([[0, 4, None], [0, 4, 9]], [2, None]).hindsight()
    assert (found.rounds, found.best_expert.loss, found.awake.tolist()) == (1, 4, [1, 1, 0])
    with pytest.raises(rl.InputError, match="no row has an outcome"):
        rl.mix([[0, 4]], [None]).hindsight()


def test_bounds_appear_only_where_proved():
    table = np.random.default_rng(2).uniform(size=(300, 40)) + np.linspace(0, 1, 40)
    proved = rl.mix(table, loss="losses", learner="quantile").hindsight().quantiles
    assert [each.rank for each in proved] == [1, 2, 4, 10, 20]
    assert all(each.regret <= each.bound for each in proved)
    late = rl.mix(table, loss="losses", learner="quantile", delay=2).hindsight().quantiles
    assert {each.bound for each in late} == {None}


@pytest.mark.parametrize(
    ("name", "mean", "best"), [("weekly_load", 1560.2, 1479.8), ("regional_load", 1773.6, 1476.4)]
)
def test_known_figures(shared_data, name, mean, best):
    table = read_table(shared_data / "forecasts" / f"{name}.csv", ["load"], keep_all=True)
    experts = {col: table.numbers(col) for col in table.columns if col not in ("load", "date")}
    found = rl.mix(experts, table.numbers("load")).hindsight()
    assert (round(found.mean.rmse, 1), round(found.best_expert.rmse, 1)) == (mean, best)
