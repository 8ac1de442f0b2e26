"""Joint actions that no correlated equilibrium plays."""

import numpy as np

from regretless._kernels.jit import kernel
from regretless._types import Bools, Floats, Ints

ROUNDING = 2e-15  # a smaller loss, on payoffs of range 1, is a tie
CLEAR_GAIN = 1e-9


@kernel
def strike_dominated(payoffs: Floats, cells: Ints, live: Bools, seen: Ints, first: int) -> int:
    """Strike from ``live`` the cells that a deviation improves, if it loses on no live cell.

    ``payoffs`` is (others' choices, own actions). Row k of ``cells`` belongs to the recommended
    action ``first + k``, and ``seen[k]`` is how many of them were live when it was last examined.
    Returns how many cells were struck.
    """
    choices, actions = payoffs.shape
    faced = np.empty(choices, np.int64)
    struck = 0
    for k in range(len(cells)):
        source, count = first + k, 0
        for choice in range(choices):
            if live[cells[k, choice]]:
                faced[count] = choice
                count += 1
        if count == seen[k]:
            continue
        seen[k] = count
        at = 0  # The choice that refuted one target is likely to refute the next.
        for target in range(actions):
            passed = 0
            while passed < count:
                if payoffs[faced[at], target] < payoffs[faced[at], source] - ROUNDING:
                    break
                passed += 1
                at = at + 1 if at + 1 < count else 0
            if passed < count:
                continue
            at = count = 0
            for place in range(passed):
                choice = faced[place]
                if payoffs[choice, target] > payoffs[choice, source] + CLEAR_GAIN:
                    live[cells[k, choice]] = False
                    struck += 1
                else:
                    faced[count] = choice
                    count += 1
    return struck
