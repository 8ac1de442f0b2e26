import runpy
from pathlib import Path

import numpy as np
import pytest

import regretless as rl
from regretless.problems import knapsack, multi_knapsack

ROOT = Path(__file__).resolve().parents[2]


def greedy(values, weights, capacities, exponents):
    scores = values / (weights**exponents).prod(axis=1)
    room, packed = np.array(capacities, float), 0.0
    for item in np.argsort(-scores, kind="stable"):
        if (weights[item] <= room).all():
            room, packed = room - weights[item], packed + values[item]
    return packed


@pytest.mark.parametrize("resources", [1, 2, 3])
def test_it_packs_as_the_plain_rule_does(resources):
    rng = np.random.default_rng(resources)
    for _ in range(20):
        instance = (
            rng.random(12),
            rng.uniform(0.1, 5, (12, resources)),
            rng.uniform(2, 9, resources),
        )
        exponents = rng.uniform(0, 3, (15, resources))
        wanted = [-greedy(*instance, each) for each in exponents]
        np.testing.assert_allclose(multi_knapsack([instance])[0](exponents), wanted)


def test_one_resource_is_the_exact_knapsack():
    rng = np.random.default_rng(0)
    values, weights, rhos = rng.random(15), rng.uniform(1, 5, 15), rng.uniform(0, 3, 200)
    found = multi_knapsack([(values, weights[:, None], [11])])[0](rhos[:, None])
    np.testing.assert_allclose(found, knapsack([(values, weights, 11)])[0](rhos))


def test_free_worthless_and_oversized_items():
    problem = multi_knapsack(
        [([1, 0, 9, 2], [[0, 0], [1, 1], [3, 0], [1, 1]], [1, 1]), ([5], [[2, 2]], [1, 1])]
    )
    assert [loss([[0, 0], [3, 3]]).tolist() for loss in problem] == [[-3, -3], [0, 0]]
    assert problem[1:].space == rl.Box([0, 0], [3, 3])


@pytest.mark.parametrize(
    ("instances", "cause"),
    [
        ([], "no instances"),
        ([([1], [[1, 1]])], r"instances\[0\]: an instance must be"),
        ([([1], [1], [1])], "weights"),
        ([([], np.empty((0, 2)), [1, 1])], r"instances\[0\]"),
        ([([1, 2], [[1, 1]], [1, 1])], "values"),
        ([([1], [[1, 1]], [1])], "capacities"),
        ([([1], [[1, -1]], [1, 1])], r"weights\[0, 1\] is -1"),
        ([([1], [[1, 1]], [1, 0])], "above 0"),
        ([([np.nan], [[1, 1]], [1, 1])], "values"),
        ([([1], [[1, 1]], [1, 1]), ([1], [[1]], [1])], "same number of resources"),
    ],
)
def test_bad_input(instances, cause):
    with pytest.raises(rl.InputError, match=cause):
        multi_knapsack(instances)


@pytest.mark.slow
def test_the_examples_two_exponents_beat_the_usual_rules_on_new_instances():
    example = runpy.run_path(str(ROOT / "examples" / "pack_jobs.py"))
    for seed in range(3):
        packed = example["compare"](nights=80, seed=seed)
        assert packed.pop("learnt")[1] > max(value for _, value in packed.values())
