"""pandas and Polars columns give what arrays give, and a missing value is named."""

from decimal import Decimal

import numpy as np
import pytest

import regretless as rl
from regretless import problems

pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")


def pandas_column(dtype):
    def make(values):
        if "pyarrow" in dtype:
            pytest.importorskip("pyarrow")
        # An index in another order, which must count for nothing.
        return pd.Series(values, range(len(values), 0, -1), dtype)

    return make


def decimals(values):
    return pl.Series([None if value is None else Decimal(value) for value in values])


KINDS = ["float64", "Float64", "Int64", "object", "category", "int64[pyarrow]", "double[pyarrow]"]
COLUMNS = {
    **{f"pandas {kind}": pandas_column(kind) for kind in KINDS},
    "polars": pl.Series,
    "polars float": lambda values: pl.Series(values, dtype=pl.Float32),
    "polars decimal": decimals,
    "polars categorical": lambda values: pl.Series(values).cast(pl.String).cast(pl.Categorical),
}
each_column = pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)


def every_problem(column):
    amounts, other = column([4, 9, 7, 2]), column([5, 8, 9, 3])
    yield problems.posted_price(amounts)
    yield problems.reserve_price(column([1, 1, 1, 2]), amounts, column([1, None, None, 1]))
    yield problems.first_price_bid(amounts, other)
    yield problems.threshold(amounts, column([0, 1, 1, 0]))
    yield problems.knapsack(amounts, other, 12)


@each_column
def test_a_column_is_as_good_as_a_list(column):
    for found, expected in zip(every_problem(column), every_problem(list), strict=True):
        assert rl.tune(found).to_dict() == rl.tune(expected).to_dict()


@each_column
def test_a_missing_value_is_named(column):
    with pytest.raises(rl.InputError, match=r"values\[1\] .* missing"):
        problems.posted_price(column([4, None, 7]))
    with pytest.raises(rl.InputError, match=r"auctions\[1\] is missing"):
        problems.reserve_price(column([4, None, 7]), [1, 2, 3])


@pytest.mark.parametrize(
    "column", [pandas_column("boolean"), pandas_column("bool[pyarrow]"), pl.Series]
)
def test_labels_may_be_booleans(column):
    assert rl.tune(problems.threshold([1, 2], column([False, True]))).best_fixed.total == 0
    assert rl.tune(problems.threshold([1, 2], column([False, None]))).rates.pending == 1


def test_a_missing_duration_is_no_number():
    with pytest.raises(rl.InputError, match=r"values\[1\] .* missing"):
        problems.posted_price(pd.Series(pd.to_timedelta([3, None], "s")))


@pytest.mark.parametrize("frame", [lambda data: pd.DataFrame(data).convert_dtypes(), pl.DataFrame])
def test_a_frame_is_a_table(frame):
    losses = {"a": [1, 0], "b": [0.5, 2.5]}
    expected = rl.measure(np.eye(2), np.column_stack([*losses.values()]))
    assert rl.measure(np.eye(2), frame(losses)).regret == expected.regret
    with pytest.raises(rl.InputError, match=r"\[1, 0\] .* missing"):
        rl.measure(np.eye(2), frame({**losses, "a": [1, None]}))
