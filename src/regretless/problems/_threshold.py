"""A classifier's cut-off."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.batches import PiecewiseBatch
from regretless._errors import InputError
from regretless._validation import number, numbers
from regretless.problems._problem import Problem, Terms, same_length


def threshold(
    scores: ArrayLike, labels: ArrayLike, fp_cost: float = 1.0, fn_cost: float = 1.0
) -> Problem:
    """A case is called positive if its score reaches the threshold. The loss is the error's cost.

    The range ends just above the top score, where no case is positive.

    Args:
        scores: The classifier's score for each case.
        labels: The truth: 0 and 1, -1 and 1, or False and True.
        fp_cost: The cost of a false positive.
        fn_cost: The cost of a false negative.

    >>> threshold([0.7], [1], fn_cost=5)[0]([0.7, 0.71]).tolist()
    [0.0, 5.0]
    """
    score, label = numbers(scores, "scores", ndim=1), numbers(labels, "labels", ndim=1)
    same_length(scores=score, labels=label)
    costs = np.array([number(fp_cost, "fp_cost"), number(fn_cost, "fn_cost")])
    if (costs < 0).any():
        raise InputError(f"an error's cost cannot be negative: fp {fp_cost}, fn {fn_cost}")
    negative = 0 if (label == 0).any() else -1  # beside 0, a label of -1 often means "unknown"
    odd = np.flatnonzero((label != negative) & (label != 1))
    if len(odd):
        raise InputError(
            f"labels[{odd[0]}] is {label[odd[0]]:g}; labels must be 0 or 1, or else all -1 or 1"
        )
    errors = np.column_stack([label == negative, label == 1]) * costs
    losses = PiecewiseBatch._regular(score[:, None], errors, np.zeros(2), "right")
    low, top = float(score.min()), float(score.max())
    high = top + 1e-6 * (top - low or abs(top) or 1.0)
    rule = (
        "A case is called positive if its score reaches the threshold. A false positive costs "
        f"{costs[0]:g}, and a false negative {costs[1]:g}."
    )
    terms = Terms("threshold", "cost", "case", False, rule, tuple(costs.tolist()))
    return Problem(losses, terms, low, max(high, _above(top)), (True, True))


def _above(top: float) -> float:
    """The next number after ``top``, in single precision if it may have come from that."""
    with np.errstate(over="ignore"):
        single = np.float32(top)
    if top in (float(single), float(str(single))):
        return float(np.nextafter(single, np.float32(np.inf)))
    return float(np.nextafter(top, np.inf))
