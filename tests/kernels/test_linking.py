"""Calls from one kernel to another."""

import gc
import pickle

import numpy as np
import pytest

from regretless._kernels.doubles import careful_sum
from regretless._kernels.jit import borrowing_kernel, kernel, vector_kernel


@borrowing_kernel
def scaled(x, factor=2.0):
    if x < 0:
        raise ValueError("negative")
    return x * factor


@kernel
def strict_sum(values):
    total = 0.0
    for value in values:
        total += value
    return total


@kernel
def ramp(n):
    return np.arange(n) * 1.0


@vector_kernel
def caller(values, x):
    return strict_sum(values), scaled(x) + scaled(x, factor=3.0) + scaled(1, 10), ramp(3)


def test_a_callee_keeps_its_own_arithmetic_and_needs_no_code_of_its_own():
    values = np.array([1e16, *[1.0] * 998, -1e16])  # any other order of the sum gives more than 0
    total, sums, made = caller(values, 1.0)
    assert (total, sums, made.tolist()) == (0.0, 15.0, [0.0, 1.0, 2.0])
    assert not scaled.signatures
    assert strict_sum(values) == 0.0  # and Python can still call it


def test_an_error_in_a_callee_reaches_python():
    with pytest.raises(ValueError, match="negative"):
        caller(np.zeros(1), -1.0)


def test_a_kernel_is_sent_to_a_worker_by_name():
    assert pickle.loads(sent := pickle.dumps(careful_sum)) is careful_sum
    assert len(sent) < 100


@pytest.mark.parametrize("was_on", [True, False])
def test_compiling_leaves_the_collector_as_it_was(was_on):
    (gc.enable if was_on else gc.disable)()
    try:
        assert kernel(lambda x: x + 1)(1) == 2
        assert gc.isenabled() == was_on
    finally:
        gc.enable()
