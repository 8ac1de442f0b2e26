"""Complementary pivoting for two players (Lemke and Howson, 1964).

A *tableau* belongs to one player's payoffs. It has a line for each variable outside the basis, at
first the other player's actions, and a last line for the values of those inside, at first the
slacks of the player's own actions. ``labels`` names the lines, and then the basis.
"""

from regretless._kernels.jit import vector_kernel
from regretless._types import Floats, Ints

_SMALLEST_PIVOT = 1e-11


@vector_kernel
def pivot(tableau: Floats, labels: Ints, entering: int) -> int:
    """Bring a label into the basis. Return the one that leaves, or -1 if rounding leaves none."""
    outside, inside = len(tableau) - 1, tableau.shape[1]
    line = 0
    while labels[line] != entering:
        line += 1
    column, values = tableau[line], tableau[outside]
    place, least = -1, 1e300
    for k in range(inside):
        if column[k] > _SMALLEST_PIVOT and values[k] < least * column[k]:
            place, least = k, values[k] / column[k]
    if place < 0:
        return -1
    size = column[place]
    for j in range(outside + 1):
        other = tableau[j]
        if j != line and other[place] != 0.0:
            step = other[place] / size
            for k in range(inside):
                other[k] -= step * column[k]
            other[place] = step
    for k in range(inside):
        column[k] /= -size
    column[place] = 1 / size
    labels[line], labels[outside + place] = labels[outside + place], entering
    leaving: int = labels[line]
    return leaving


@vector_kernel
def follow(
    tableaux: tuple[Floats, Floats], labels: Ints, missing: int, entering: int, done: int, stop: int
) -> int:
    """Pivot in each tableau by turns until ``missing`` leaves, and return the last label to leave.

    ``done`` pivots have been made, and it pauses at ``stop``.
    """
    for turn in range(done, stop):
        entering = pivot(tableaux[turn % 2], labels[turn % 2], entering)
        if entering == missing or entering < 0:
            break
    return entering
