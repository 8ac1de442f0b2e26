"""Fixed share: exponential weights that hand a little of every weight back to all."""

import math
from typing import NamedTuple

import numpy as np

from regretless._kernels.exponential import exp, softmax
from regretless._kernels.jit import kernel, vector_kernel
from regretless._types import Floats


class ShareRounds(NamedTuple):
    """Each round's rate, share and log normaliser, which is written unless it is ``known``.

    ``rates`` ends with that of the round after the last.
    """

    rates: Floats
    shares: Floats
    log_sums: Floats
    known: bool


@vector_kernel
def _exponentiate(values: Floats) -> None:
    # In place: between two arrays, their addresses would pick the code path, and so the last bit.
    for i in range(len(values)):
        values[i] = exp(values[i])


@kernel
def share_weights(
    log_p: Floats, actions: int, rounds: ShareRounds, losses: Floats, plays: Floats
) -> None:
    """Play every row of ``losses`` from the log probabilities ``log_p``, which move on.

    If the normalisers are ``known``, the columns may be any few of the ``actions``: nothing else
    ties one weight to another.
    """
    rates, shares, log_sums, known = rounds
    n = len(log_p)
    scratch = np.empty(n)
    for t in range(len(losses)):
        rate, share, loss, play = rates[t + 1], shares[t], losses[t], plays[t]
        cooling = rate / rates[t]
        for i in range(n):
            play[i] = log_p[i]
            log_p[i] *= cooling
        _exponentiate(play)
        if not known:
            log_sums[t] = softmax(log_p, loss, rate, scratch)
        for i in range(n):
            log_p[i] -= rate * loss[i] + log_sums[t]
        if share / actions > 0:  # otherwise a weight may be too small for anything but its log
            _exponentiate(log_p)
            for i in range(n):
                log_p[i] = math.log((1 - share) * log_p[i] + share / actions)
