"""A classifier's cut-off."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.batches import PiecewiseBatch
from regretless._errors import InputError
from regretless._validation import count, number, numbers
from regretless.problems._cases import Cases
from regretless.problems._problem import VARIES, Problem, Terms, costs_of, same_length


def threshold(
    scores: ArrayLike,
    labels: ArrayLike,
    fp_cost: ArrayLike = 1.0,
    fn_cost: ArrayLike = 1.0,
    *,
    min_precision: float | None = None,
    min_recall: float | None = None,
    max_flagged: float | None = None,
    delay: int = 0,
) -> Problem:
    """A case is called positive if its score reaches the threshold. The loss is the error's cost.

    The range ends just above the top score, where no case is positive. ``tune`` recommends the
    cheapest threshold that should keep the limits on new cases.

    Args:
        scores: The classifier's score for each case.
        labels: The truth: 0 and 1, -1 and 1, or False and True. A missing one is pending.
        fp_cost: The cost of a false positive: one number, or one a case.
        fn_cost: The cost of a false negative, such as each case's amount at stake.
        min_precision: The least share of flagged cases that are positive.
        min_recall: The least share of positive cases that are flagged.
        max_flagged: The largest share of cases that are flagged.
        delay: How many cases later each label arrived. ``tune`` replays them that late.

    >>> threshold([0.7], [1], fn_cost=5)[0]([0.7, 0.71]).tolist()
    [0.0, 5.0]
    """
    score = numbers(scores, "scores", ndim=1)
    label = numbers(labels, "labels", ndim=1, allow_missing=True)
    same_length(scores=score, labels=label)
    fp, one_fp = costs_of(fp_cost, "fp_cost", len(score))
    fn, one_fn = costs_of(fn_cost, "fn_cost", len(score))
    negative = 0 if (label == 0).any() else -1  # beside 0, a label of -1 often means "unknown"
    odd = np.flatnonzero((label != negative) & (label != 1) & ~np.isnan(label))
    if len(odd):
        raise InputError(
            f"labels[{odd[0]}] is {label[odd[0]]:g}; labels must be 0 or 1, or else all -1 or 1"
        )
    # Where limits clash the earlier wins: a team cannot review more than it can.
    given = {"max_flagged": max_flagged, "min_precision": min_precision, "min_recall": min_recall}
    limits = {name: _share(value, name) for name, value in given.items() if value is not None}
    errors = np.column_stack([(label == negative) * fp, (label == 1) * fn])
    losses = PiecewiseBatch._regular(score[:, None], errors, np.zeros(2), "right")
    low, top = float(score.min()), float(score.max())
    high = top + 1e-6 * (top - low or abs(top) or 1.0)
    told = ["its own amount" if cost == VARIES else f"{cost:g}" for cost in (one_fp, one_fn)]
    rule = (
        "A case is called positive if its score reaches the threshold. A false positive costs "
        f"{told[0]}, and a false negative {told[1]}."
    )
    if delay := count(delay, "delay", 0):
        rule += f" Learning online sees each label {delay:,} cases late."
    terms = Terms("threshold", "cost", "case", False, rule, (one_fp, one_fn))
    problem = Problem(losses, terms, low, max(high, _above(top)), (True, True))
    problem._cases = Cases(score, np.maximum(label, 0), limits, delay)
    return problem


def _share(value: float, name: str) -> float:
    if not 0 < (share := number(value, name)) <= 1:
        raise InputError(f"{name} must be above 0 and at most 1, such as 0.9 for 90%: {share:g}")
    return share


def _above(top: float) -> float:
    """The next number after ``top``, in single precision if it may have come from that."""
    with np.errstate(over="ignore"):
        single = np.float32(top)
    if top in (float(single), float(str(single))):
        return float(np.nextafter(single, np.float32(np.inf)))
    return float(np.nextafter(top, np.inf))
