import itertools
import os
import signal
import threading

import highspy
import numpy as np
import pytest
from games.plain_program import (
    auction,
    constraint_matrix,
    dense,
    plain_optimum,
    random_table,
    scaled,
)

import regretless as rl
from regretless._games.clock import Clock
from regretless._games.optimize import generation, selection
from regretless._games.optimize.incentives import Incentives, gap_of, live_cells
from regretless._games.optimize.selection import select

CHICKEN = np.array([[[6, 2], [7, 0]], [[6, 7], [2, 0]]], float)


def assert_optimal(table, objective, coarse=False):
    joint, status = select(table, objective, Clock(), coarse=coarse)
    weights = dense(joint, objective.shape)
    assert status == "solved"
    assert joint.weights.min() > 0
    assert weights.sum() == pytest.approx(1, abs=1e-12)
    assert (constraint_matrix(table, coarse) @ weights.ravel()).max() <= 1e-8
    optimum = plain_optimum(table, objective, coarse)
    assert abs((weights * objective).sum() - optimum) <= 1e-6 * np.ptp(objective) + 1e-12


def keep_only(method, monkeypatch):
    if method != "saddle":
        monkeypatch.setattr(selection, "MAX_PRICED_DEVIATIONS", 0)
    if method != "interior":
        monkeypatch.setattr(selection, "_INTERIOR_CELLS", 0)
    if method != "generation":
        monkeypatch.setattr(generation, "generate", lambda *_: iter([]))


@pytest.mark.parametrize(
    ("method", "coarse"),
    [("interior", False), *itertools.product(["generation", "saddle"], [False, True])],
)
@pytest.mark.parametrize("seed", range(12))
def test_each_method_equals_the_plain_program(monkeypatch, seed, method, coarse):
    keep_only(method, monkeypatch)
    monkeypatch.setattr(generation, "_FIRST_CELLS", 2)
    table = random_table(seed)
    assert_optimal(table, table.sum(axis=0), coarse)
    assert_optimal(table, np.random.default_rng(seed).normal(size=table.shape[1:]), coarse)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("table", [auction(11, True), auction(12, True), auction(12)])
def test_the_interior_method_needs_no_interior(monkeypatch, table, sign):
    keep_only("interior", monkeypatch)
    assert_optimal(table, sign * table.sum(axis=0))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize(("size", "all_pay"), [(11, True), (16, True), (21, False), (24, False)])
def test_auctions_equal_the_plain_program(size, all_pay, coarse, sign):
    table = auction(size, all_pay)
    assert_optimal(table, sign * table.sum(axis=0), coarse)


@pytest.mark.parametrize("table", [auction(12), auction(7, True), *map(random_table, range(12))])
def test_no_equilibrium_plays_a_struck_cell(table):
    live = live_cells([Incentives(table, i, False) for i in range(len(table))], Clock())
    assert plain_optimum(table, 1.0 * ~live) < 1e-9


def test_a_first_price_auction_unravels():
    table = auction(51)
    live = live_cells([Incentives(table, i, False) for i in range(2)], Clock())
    assert not live.reshape(51, 51)[:38, :38].any()


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-9, 0), (1e9, 0), (1, -1), (1, 1e6)])
def test_chicken_in_any_units(scale, shift):
    welfare = CHICKEN.sum(axis=0)
    best, worst = (
        dense(select(scaled(CHICKEN), sign * scale * welfare + shift, Clock()).joint, (2, 2))
        for sign in (1, -1)
    )
    assert best.ravel() == pytest.approx([0.5, 0.25, 0.25, 0])
    assert [(best * welfare).sum(), (worst * welfare).sum()] == pytest.approx([10.5, 7.2])


@pytest.mark.parametrize("objective", [np.zeros((300, 300)), np.eye(300)])
def test_a_game_of_zeros(objective):
    joint, status = select(np.zeros((2, 300, 300)), objective, Clock())
    assert status == "solved"
    assert objective[tuple(joint.profiles.T)] @ joint.weights == objective.max()


def test_a_time_limit_gives_an_equilibrium_that_is_not_called_optimal(monkeypatch):
    monkeypatch.setattr(selection, "_FALLBACK_SECONDS", np.inf)
    table = auction(201, all_pay=True)
    clock = Clock(progress=lambda _: setattr(clock, "limit", 0))  # runs out as the search begins
    joint, status = select(table, table.sum(axis=0), clock, gap=1e-2)
    assert status == "time limit"
    assert gap_of(table, joint, False) <= 1e-2


def test_no_time_at_all_still_gives_a_distribution():
    joint, status = select(scaled(CHICKEN), CHICKEN.sum(axis=0), Clock(0))
    assert status == "time limit"
    assert joint.weights.sum() == pytest.approx(1)


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_while_highs_runs(monkeypatch):
    table, run = auction(101, all_pay=True), highspy.Highs.run
    signaller = threading.Timer(0, os.kill, (os.getpid(), signal.SIGINT))

    def run_and_signal(highs):
        if highs.getNumRow() > 200 and signaller.ident is None:
            signaller.start()
        return run(highs)

    monkeypatch.setattr(highspy.Highs, "run", run_and_signal)
    monkeypatch.setattr(selection, "MAX_PRICED_DEVIATIONS", 0)
    monkeypatch.setattr(selection, "_FALLBACK_SECONDS", np.inf)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        joint, status = select(table, table.sum(axis=0), Clock(), gap=1e-2)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert status == "interrupted"
    assert gap_of(table, joint, False) <= 1e-2


def test_a_failure_of_highs_is_covered_or_admitted(monkeypatch):
    failed = highspy.HighsModelStatus.kSolveError
    monkeypatch.setattr(highspy.Highs, "getModelStatus", lambda _: failed)
    table, welfare = scaled(CHICKEN), CHICKEN.sum(axis=0)
    assert_optimal(table, welfare)
    keep_only("generation", monkeypatch)
    joint, status = select(table, welfare, Clock())
    assert status == "stalled"
    assert gap_of(table, joint, False) <= 1e-4


def test_solve_reaches_the_selection():
    best = rl.solve(rl.Game(CHICKEN), objective="welfare")
    assert (best.status, best.value) == ("solved", pytest.approx(10.5))


@pytest.mark.parametrize("gap", [1e-4, 3e-8])
def test_an_optimum_with_a_long_tail_of_small_weights(gap):
    table = scaled(np.random.default_rng(3).random((2, 201, 201)))
    joint, status = select(table, table.sum(axis=0), Clock(30), gap=gap)
    assert status == "solved"
    assert gap_of(table, joint, False) <= min(gap, 1e-6)
