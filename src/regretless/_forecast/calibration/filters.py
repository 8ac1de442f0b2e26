"""A bank of Kalman logistic filters, each of which corrects the input's logit at its own pace.

A correction is linear in six terms: an offset that fades, a lasting offset, the logit, and three
that bend it. The filters lie along the last axis of every array, so that the loops vectorise.
"""

import math

import numpy as np

from regretless._forecast.records import Record, record
from regretless._kernels.jit import borrowing_kernel
from regretless._types import Floats

# Each lasting term's prior variance. The wide prior is for an input squeezed into a narrow range.
_BENT = (1.0, 0.1, 0.03, 0.3, 0.1)
_STRAIGHT = (1.0, 0.1, 0.0, 0.0, 0.0)
_WIDE = (1000.0, 1000.0, 0.0, 0.0, 0.0)
_TERMS = 1 + len(_BENT)
_LIVES = (8.0, 64.0, 512.0)  # of the fading offset, in rows
# The fading offset's variance, for each life in turn; the other terms' drift a row; their prior.
_FILTERS = (
    *((variance, 1e-5, _BENT) for _ in _LIVES for variance in (0.1, 1.0, 10.0)),
    *((0.0, drift, _BENT) for drift in (0.0, 1e-5, 1e-4, 1e-3)),
    *((0.0, drift, _STRAIGHT) for drift in (0.0, 1e-4)),
    (0.0, 0.0, _WIDE),
)
FILTERS = len(_FILTERS)
_WIDEST = 4.0  # times the prior: drift must not pile up in a direction that no row explores
_FURTHEST = 16.0  # logits

# fmt: off
BANK = record(
    known_row=1, priors=(_TERMS, FILTERS), drifts=(_TERMS, FILTERS),
    means=(_TERMS, FILTERS), covariance=(_TERMS * _TERMS, FILTERS),
    # Workings of the latest call.
    terms=(_TERMS, FILTERS), gains=(_TERMS, FILTERS), logits=FILTERS, shrinks=FILTERS,
    chances=FILTERS,
)
# fmt: on


def start_bank(bank: Record) -> None:
    """Give a zeroed ``BANK`` its priors."""
    for k, (variance, drift, lasting) in enumerate(_FILTERS):
        prior = np.array([variance, *lasting])
        bank["priors"][:, k], bank["drifts"][1:, k] = prior, drift * prior[1:]
        bank["covariance"][:, k] = np.diag(prior).ravel()


@borrowing_kernel
def _fade(terms: Floats, rows: float) -> None:
    """Set the first term to the share of each fading offset that is left after so many rows."""
    for life in range(len(_LIVES)):
        left = math.exp(-min(rows / _LIVES[life], 40.0))
        for k in range(3):
            terms[0, 3 * life + k] = left


@borrowing_kernel
def estimate(bank: Record, logit: float, row: float) -> None:
    """Put each filter's probability for this row in ``chances``."""
    terms, gains, logits, shrinks = bank.terms, bank.gains, bank.logits, bank.shrinks
    _fade(terms, abs(row - bank.known_row))
    middle, tail = math.tanh(logit), logit - min(max(logit, -5.0), 5.0)
    for k in range(FILTERS):
        terms[1, k], terms[2, k], terms[3, k] = 1.0, logit, abs(logit)
        terms[4, k], terms[5, k] = middle, tail
        logits[k], shrinks[k] = logit, bank.priors[0, k] * (1 - terms[0, k] * terms[0, k])
    for i in range(_TERMS):
        for k in range(FILTERS):
            gain = 0.0
            for j in range(_TERMS):
                gain += bank.covariance[i * _TERMS + j, k] * terms[j, k]
            gains[i, k] = gain
            logits[k] += bank.means[i, k] * terms[i, k]
            shrinks[k] += gain * terms[i, k]
    for k in range(FILTERS):  # MacKay's approximation to the mean of a logistic of a normal
        shrinks[k] = 1 / np.sqrt(1 + math.pi / 8 * max(shrinks[k], 0.0))
        logits[k] = min(max(logits[k] * shrinks[k], -_FURTHEST), _FURTHEST)
    for k in range(FILTERS):
        bank.chances[k] = 1 / (1 + math.exp(-logits[k]))


@borrowing_kernel
def _advance(bank: Record, rows: float) -> None:
    """Let the offsets fade and the other terms drift."""
    left, covariance = bank.terms, bank.covariance
    _fade(left, rows)
    for k in range(FILTERS):
        bank.means[0, k] *= left[0, k]
        covariance[0, k] += (bank.priors[0, k] - covariance[0, k]) * (1 - left[0, k] * left[0, k])
    for i in range(1, _TERMS):
        for k in range(FILTERS):
            covariance[i, k] = covariance[i * _TERMS, k] = covariance[i, k] * left[0, k]
            own = covariance[i * _TERMS + i, k]
            covariance[i * _TERMS + i, k] = min(
                own + rows * bank.drifts[i, k], _WIDEST * bank.priors[i, k]
            )


@borrowing_kernel
def correct(bank: Record, logit: float, row: float, label: float) -> None:
    """Learn a row's label. It may be older than the latest that is known."""
    if row > bank.known_row:
        _advance(bank, row - bank.known_row)
        bank.known_row = row
    estimate(bank, logit, row)
    gains, steps, roots = bank.gains, bank.logits, bank.shrinks
    for k in range(FILTERS):
        chance, shrink = bank.chances[k], bank.shrinks[k]
        steps[k], roots[k] = shrink * (label - chance), shrink * np.sqrt(chance * (1 - chance))
    for i in range(_TERMS):
        for k in range(FILTERS):
            bank.means[i, k] += steps[k] * gains[i, k]
            gains[i, k] *= roots[k]
    for i in range(_TERMS):
        for j in range(_TERMS):
            for k in range(FILTERS):
                bank.covariance[i * _TERMS + j, k] -= gains[i, k] * gains[j, k]
