"""Fixed share: exponential weights that hand a little of every weight back to all."""

import math

import numpy as np

from regretless._kernels.exponential import exp, softmax
from regretless._kernels.jit import kernel, vector_kernel
from regretless._types import Floats


@vector_kernel
def _exponentiate(values: Floats) -> None:
    # In place: between two arrays, their addresses would pick the code path, and so the last bit.
    for i in range(len(values)):
        values[i] = exp(values[i])


@kernel
def share_weights(
    log_p: Floats,
    actions: int,
    rates: Floats,
    shares: Floats,
    losses: Floats,
    log_sums: Floats,
    known: bool,
    plays: Floats,
) -> None:
    """Play every row of ``losses`` from the log probabilities ``log_p``, which move on.

    ``rates`` ends with that of the round after the last. Each round's log normaliser goes into
    ``log_sums``. If those are ``known`` they are read instead, and then the columns may be any few
    of the ``actions``: nothing else ties one weight to another.
    """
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
