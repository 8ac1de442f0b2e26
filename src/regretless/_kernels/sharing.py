"""Fixed share: exponential weights that hand a little of every weight back to all."""

import math

import numpy as np

from regretless._kernels.exponential import exp, softmax
from regretless._kernels.jit import vector_kernel
from regretless._types import Floats


@vector_kernel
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
    kept, scratch = np.empty(n), np.empty(n)
    for t in range(len(losses)):
        rate, share, loss, play = rates[t + 1], shares[t], losses[t], plays[t]
        cooling = rate / rates[t]
        for i in range(n):
            play[i] = exp(log_p[i])
            log_p[i] *= cooling
        if not known:
            log_sums[t] = softmax(log_p, loss, rate, scratch)
        log_sum = log_sums[t]
        for i in range(n):
            log_p[i] -= rate * loss[i] + log_sum
            kept[i] = (1 - share) * exp(log_p[i]) + share / actions
        if share / actions > 0:  # otherwise a weight may be too small for anything but its log
            for i in range(n):
                log_p[i] = math.log(kept[i])
