import csv
import doctest
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import regretless as rl
from regretless._errors import InputError, LimitError
from regretless._limits import MAX_KNAPSACK_ITEMS
from regretless._tables.options import ReadOptions
from regretless._tune.instances import read_instances
from regretless.problems import _knapsack, knapsack


def fill(order, values, weights, room):
    total = 0
    for i in order:
        if weights[i] <= room:
            room, total = room - weights[i], total + values[i]
    return total


def greedy(values, weights, capacity, rho):
    order = np.lexsort((weights, -values / weights**rho))
    return fill(order.tolist(), values.tolist(), weights.tolist(), capacity)


def exact_curve(values, weights, capacity):
    """Breaks and values for whole numbers, by greedy between crossings found to 60 digits."""
    with localcontext(prec=60):
        logs = {
            i: (Decimal(v).ln(), Decimal(w).ln())
            for i, (v, w) in enumerate(zip(values, weights, strict=True))
            if v and w
        }
        pairs = combinations(logs.values(), 2)
        cuts = sorted({round((a - c) / (b - d), 30) for (a, b), (c, d) in pairs if b != d})
        inside = [(a + b) / 2 for a, b in pairwise(cuts)]
        probes = [cuts[0] - 1, *inside, cuts[-1] + 1] if cuts else [0]
        rest = [i for i in range(len(values)) if i not in logs]
        orders = (sorted(logs, key=lambda i: rho * logs[i][1] - logs[i][0]) for rho in probes)
        packed = [fill(order + rest, values, weights, capacity) for order in orders]
    changes = [k for k in range(len(cuts)) if packed[k] != packed[k + 1]]
    return [float(cuts[k]) for k in changes], [packed[0]] + [packed[k + 1] for k in changes]


@st.composite
def tied(draw):
    pool = draw(st.sampled_from([range(7), (1, 2, 4, 8, 16), (1, 2, 3, 4, 6, 9, 12), range(1, 40)]))
    amount = st.sampled_from(pool)
    values, weights = zip(
        *draw(st.lists(st.tuples(amount, amount), min_size=1, max_size=12)), strict=True
    )
    return values, weights, draw(st.integers(0, sum(weights)))


def test_the_docstring_and_the_known_answer():
    assert doctest.testmod(_knapsack) == (0, 2)
    loss = knapsack([0.99, 0.99, 1.01], [1, 1, 1.01], 2)[0]
    assert loss([0, 2.01005, 2.01006, 10]).tolist() == [-1.01, -1.01, -1.98, -1.98]


@settings(max_examples=150)
@given(tied(), st.sampled_from([1, 0.1, 1e-9, 3e9]), st.sampled_from([1, 0.1, 0.07, 1e-9, 1e9]))
def test_matches_exact_arithmetic_in_any_units(instance, value_unit, weight_unit):
    values, weights, capacity = instance
    breaks, packed = exact_curve(*instance)
    scaled = np.multiply(values, value_unit), np.multiply(weights, weight_unit)
    loss = knapsack(*scaled, capacity * weight_unit)[0]
    assert -loss.values / value_unit == pytest.approx(packed, rel=1e-14)
    assert loss.breaks == pytest.approx(breaks, rel=1e-9, abs=1e-9)


@given(tied(), st.integers(-2, 3))
def test_a_tie_goes_to_the_lighter_item(instance, rho):
    values, weights, capacity = instance
    order = sorted(
        range(len(values)),
        key=lambda i: (-values[i] / Fraction(weights[i] or 1) ** rho, weights[i]),
    )
    assert knapsack(*instance)[0](rho) == -fill(order, values, weights, capacity)


@given(st.lists(tied(), min_size=1, max_size=6))
def test_instances_share_their_common_breakpoints_and_nothing_else(instances):
    problem = knapsack(instances)
    for loss, instance in zip(problem, instances, strict=True):
        assert loss.values.tolist() == knapsack(*instance)[0].values.tolist()
    breaks = np.unique(np.concatenate([loss.breaks for loss in problem]))
    assert (np.diff(breaks) > 1e-9).all()


def test_one_crossing_in_two_instances_leaves_no_sliver_in_their_sum():
    # Both change at ln 3 / ln 2, one up and one down, so a sliver would have both at their best.
    for unit in range(2, 30):
        up, down = (
            ([3, 1, 1, 1, 1], [2, 1, 1, 1, 1], 4),
            ([3 * unit, unit], [2 * unit, unit], 2 * unit),
        )
        first, second = knapsack([up, down])
        assert first.breaks.tolist() == second.breaks.tolist() == pytest.approx([np.log2(3)])


@pytest.mark.parametrize("base", [10**6, 10**9, 10**12])
def test_large_weights_that_differ_little(base):
    weights = [base + k for k in (0, 1, 2, 5, 7, 11)]
    values = [3 * w for w in weights]
    loss = knapsack(values, weights, 3 * base + 9)[0]
    assert (loss.breaks.tolist(), (-loss.values).tolist()) == exact_curve(
        values, weights, 3 * base + 9
    )


def test_twins_that_differ_by_rounding_do_not_blur_the_curve():
    values, weights = [0.3, 0.3, 0.5, 0.9, 0.2, 0.7], [0.3, 0.3, 0.6, 0.8, 0.1, 0.5]
    twin = 0.1 + 0.2
    plain, blurred = knapsack(
        [(values, weights, 1), ([twin, *values[1:]], [twin, *weights[1:]], 1)]
    )
    rhos = np.linspace(-5, 5, 1000)
    assert blurred(rhos) == pytest.approx(plain(rhos))


@pytest.mark.parametrize(
    ("instance", "value"),
    [
        (([5], [2], 2), 5),
        (([5, 6], [3, 4], 2), 0),
        (([1, 2], [0.1, 0.2], 0.3), 3),
        (([1, 1], [10**13, 1], 10**13), 1),
        (([4, 9], [0, 1], 0), 4),
        (([0, 2], [1, 3], 3), 2),
        (([1, 3, 2], [2, 2, 2], 5), 5),
        (([1e100, 1e-300], [1e-300, 1e100], 1e100), 1e100),
    ],
)
def test_flat_curves(instance, value):
    loss = knapsack(*instance)[0]
    assert (loss.breaks.tolist(), loss.values.tolist()) == ([], [-value])


@pytest.mark.parametrize("kind", ["uncorrelated", "correlated", "whole"])
def test_matches_plain_greedy_on_hundreds_of_items(kind):
    rng = np.random.default_rng(0)
    values, weights = rng.random((2, 300)) + 0.01
    if kind == "correlated":
        values = weights + 0.1
    if kind == "whole":
        values, weights = np.ceil(30 * values), np.ceil(30 * weights)
    capacity = weights.sum() // 2
    loss = knapsack(values, weights, capacity)[0]
    rhos = np.append((loss.breaks[1:] + loss.breaks[:-1]) / 2, rng.uniform(-3, 10, 200))
    rhos = rhos[np.abs(rhos) < 100]
    assert -loss(rhos) == pytest.approx([greedy(values, weights, capacity, r) for r in rhos], 1e-12)


def test_pisingers_files(shared_data):
    folder = shared_data / "knapsack"
    rows = list(csv.DictReader((folder / "optima.csv").read_text().splitlines()))
    instances = read_instances([folder / r["instance"] for r in rows], ReadOptions()).groups[None]
    problem = knapsack(instances)
    for loss, instance, row in zip(problem, instances, rows, strict=True):
        assert -loss.values.min() <= float(row["optimum"]) + 1e-4
        rhos = ((loss.breaks[1:] + loss.breaks[:-1]) / 2).clip(-50, 50)
        assert -loss(rhos) == pytest.approx([greedy(*instance, rho) for rho in rhos], 1e-12)
    for low, high in [(None, None), (-5, 0.5), (10, 40)]:
        best = rl.tune(problem, low, high).best_fixed
        assert best.total == pytest.approx(sum(greedy(*i, best.action) for i in instances), 1e-12)


def test_spellings_agree_and_leave_their_input_alone():
    values, weights = np.array([3.0, 1.0]), np.array([2.0, 1.0])
    problems = [
        knapsack(values, weights, 2),
        knapsack(values=values, weights=weights, capacity=2),
        knapsack(instances=[(values, weights, 2)]),
        knapsack(iter([(values, weights, 2)])),
    ]
    assert [p[0].values.tolist() for p in problems] == [[-3, -1]] * 4
    assert (values.tolist(), weights.tolist()) == ([3, 1], [2, 1])
    assert problems[0].space == rl.Interval(0, 10)
    assert knapsack(values, weights, 2, low=-1, high=3).space == rl.Interval(-1, 3)


@pytest.mark.parametrize(
    ("instances", "message"),
    [
        ([], "no instances"),
        ([([], [], 1)], "no values"),
        ([([1], [1], 1), ([1, 2], [1, -2], 1)], r"instances\[1\]: weights\[1\] is -2"),
        ([([-1], [1], 1)], r"values\[0\] is -1"),
        ([([1], [np.nan], 1)], "nan"),
        ([([1], [1], -1)], "capacity is -1"),
        ([([1], [1, 2], 1)], "one length"),
        ([1, 2, 3], r"must be \(values, weights, capacity\)"),
    ],
)
def test_bad_instances(instances, message):
    with pytest.raises(InputError, match=message):
        knapsack(instances)


def test_bad_calls():
    with pytest.raises(TypeError, match="three arguments"):
        knapsack([1], [1])
    with pytest.raises(InputError, match="below high"):
        knapsack([1], [1], 1, low=2, high=2)
    with pytest.raises(LimitError, match="items"):
        knapsack(*np.ones((2, MAX_KNAPSACK_ITEMS + 1)), 5)
