"""What every full-feedback learner must do, on every space that it takes."""

import copy
from functools import cached_property

import numpy as np
import oracles
import pytest
from conformance import LEARNERS
from conformance.workloads import ROUNDS, WORKLOADS

import regretless as rl


class Case:
    def __init__(self, make, workload):
        self.space, generate = WORKLOADS[workload]
        self.losses = generate(np.random.default_rng(1))
        self.other_losses = generate(np.random.default_rng(2))
        self.new = lambda ends=(0, 1): make(self.space, ends)

    @cached_property
    def looped(self):
        return oracles.stepwise(self.new(), self.losses)

    @cached_property
    def replayed(self):
        learner = self.new()
        return learner, rl.replay(learner, self.losses)


@pytest.fixture(
    scope="module",
    params=[
        pytest.param((make, workload), id=f"{name}-{workload}")
        for name, make, workloads in LEARNERS
        for workload in workloads
    ],
)
def case(request):
    return Case(*request.param)


def rescaled(loss, factor, shift):
    if isinstance(loss, rl.Piecewise):
        return rl.Piecewise(loss.breaks, loss.values * factor + shift, loss.slopes * factor)
    return (lambda x: loss(x) * factor + shift) if callable(loss) else loss * factor + shift


def test_every_learner_is_listed():
    offered = {name: getattr(rl, name) for name in rl.__all__}
    learners = {k for k, v in offered.items() if isinstance(v, type) and issubclass(v, rl.Learner)}
    assert learners - {"Learner"} == {name for name, _, _ in LEARNERS}


def test_replay_plays_as_the_loop_does(case):
    (strategies, expected), (_, run) = case.looped, case.replayed
    np.testing.assert_allclose(run.round_losses, expected, atol=1e-10)
    assert run.total_loss == pytest.approx(expected.sum())
    for t in (0, 1, 50, ROUNDS - 1):
        assert run.plays[t].expect(case.losses[t]) == pytest.approx(expected[t], abs=1e-10)
        assert strategies[t].expect(case.losses[t]) == pytest.approx(expected[t], abs=1e-10)
    apart = rl.measure(strategies, case.losses).regret
    assert run.regret.external == pytest.approx(apart.external, abs=1e-5)
    # The last loss can cut a cell that no play has cut, and finer sources can only regret more.
    assert apart.swap - 1e-5 <= run.regret.swap <= apart.swap + 1
    assert run.regret.swap >= max(run.regret.internal, run.regret.external)
    assert run.regret.internal >= 0


def test_it_goes_on_from_where_it_was_and_copies_are_independent(case):
    (_, whole), learner = case.replayed, case.new()
    rl.replay(learner, case.losses[:47])
    twin = copy.deepcopy(learner)
    for each in (learner, twin):
        rest = rl.replay(each, case.losses[47:])
        np.testing.assert_allclose(rest.round_losses, whole.round_losses[47:], atol=1e-10)
        assert each.rounds == ROUNDS


@pytest.mark.parametrize(("stop", "end"), [(0, 12), (47, ROUNDS)])
def test_a_loaded_learner_continues_identically(case, stop, end, tmp_path):
    learner = case.new()
    for loss in case.losses[:stop]:
        learner.update(loss)
    rl.save(learner, tmp_path / "learner.state")
    loaded = rl.load(tmp_path / "learner.state")
    first, second = (rl.replay(each, case.losses[stop:end]) for each in (learner, loaded))
    np.testing.assert_array_equal(first.round_losses, second.round_losses)
    assert (loaded.rounds, loaded.bound()) == (end, learner.bound())


def test_it_never_sees_the_future(case):
    changed = [*case.losses[:60], *case.other_losses[60:70]]
    (_, first), second = case.replayed, rl.replay(case.new(), changed)
    for t in (30, 59, 60):
        probe = case.losses[0]
        assert first.plays[t].expect(probe) == pytest.approx(second.plays[t].expect(probe))


@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0), (1e9, 0), (1, -1), (1, 1e6)])
def test_play_does_not_depend_on_units(case, factor, shift):
    _, plain = case.looped
    moved = [rescaled(loss, factor, shift) for loss in case.losses]
    _, other = oracles.stepwise(case.new((shift, shift + factor)), moved)
    np.testing.assert_allclose((other - shift) / factor, plain, atol=1e-6)


def test_a_bad_loss_changes_nothing(case):
    learner, untouched = case.new(), case.new()
    for each in (learner, untouched):
        oracles.stepwise(each, case.losses[:9])
    finite = isinstance(case.space, rl.Finite)
    not_a_number = np.full(case.space.n, np.nan) if finite else lambda x: np.full(len(x), np.nan)
    for bad in (not_a_number, np.zeros(77), lambda x: np.zeros((len(x), 2)), "text", None):
        with pytest.raises(rl.InputError):
            learner.update(bad)
        with pytest.raises(rl.InputError):
            rl.replay(learner, [*case.losses[:5], bad])
    assert learner.rounds == 9
    after, before = (oracles.stepwise(each, case.losses[9:30])[1] for each in (learner, untouched))
    np.testing.assert_array_equal(after, before)


def test_a_loss_outside_a_declared_range_changes_nothing(case):
    learner = case.new()
    if not hasattr(learner, "_range"):
        learner.update(rescaled(case.losses[0], 1, 20_000))
        assert learner.rounds == 1
        return
    bad = rescaled(case.losses[0], 1, 20_000)
    with pytest.raises(rl.InputError, match=r"loss_range=\(0, 1\)"):
        learner.update(bad)
    with pytest.raises(rl.InputError, match=r"loss_range=\(0, 1\)"):
        rl.replay(learner, [*case.losses[:5], bad])
    after, before = (oracles.stepwise(each, case.losses[:20])[1] for each in (learner, case.new()))
    np.testing.assert_array_equal(after, before)


def test_samples_repeat_lie_in_the_space_and_follow_the_strategy(case):
    learner, loss = case.new(), case.losses[0]
    oracles.stepwise(learner, case.losses[:15])
    strategy, rng = learner.strategy(), np.random.default_rng(0)
    assert np.array_equal(strategy.sample(5), strategy.sample(np.random.default_rng(5)))
    actions = np.array([strategy.sample(rng) for _ in range(1500)])
    rl.Strategy.atoms(case.space, actions, np.full(1500, 1 / 1500))  # refuses any outside
    drawn = loss(actions) if callable(loss) else loss[actions]
    assert drawn.mean() == pytest.approx(strategy.expect(loss), abs=drawn.std() / 8 + 2e-3)


def test_inputs_are_neither_changed_nor_kept(case):
    if not isinstance(case.losses, np.ndarray):
        assert rl.replay(case.new(), iter(case.losses[:9])).rounds == 9
        return
    given = case.losses.copy()
    run = rl.replay(case.new(), given)
    np.testing.assert_array_equal(given, case.losses)
    before = oracles.figures(run.until(50))
    given[:] = 0
    assert oracles.figures(run.until(50)) == before


def test_a_reported_bound_holds(case):
    learner, run = case.replayed
    bound = learner.bound()
    if bound is not None and isinstance(case.space, rl.Finite):
        if bound.regret == "shifting":
            assert run.shifting_regret(learner.switches) <= bound.value + 1e-9
        elif bound.regret == "transductive":
            assert rl.transductive_regret(run).value <= bound.value + 1e-9
        else:
            assert getattr(run.regret, bound.regret) <= bound.value + 1e-9
    if case.space == rl.Finite(1):
        assert oracles.figures(run) == (0, 0, 0)
