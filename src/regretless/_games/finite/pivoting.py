"""Lemke's complementary pivoting, for z >= 0 and w = q + M z + d z0 >= 0 with z w = 0 and z0 = 0.

For n unknowns, w[k] has the label k, z[k] has n + k and z0 has 2 n. The *tableau* has a line for
each variable outside the basis, with minus its effect on those inside, and a last line with their
values. ``labels`` names the lines, and then the basis.
"""

from regretless._kernels.jit import vector_kernel
from regretless._types import Floats, Ints

_SMALLEST_PIVOT = 1e-10


@vector_kernel
def exchange(tableau: Floats, labels: Ints, line: int, place: int) -> None:
    """Put the variable of this ``line`` into this ``place`` of the basis."""
    n = tableau.shape[1]
    column, size = tableau[line], tableau[line, place]
    for j in range(n + 2):
        other = tableau[j]
        if j != line and other[place] != 0.0:
            step = other[place] / size
            for k in range(n):
                other[k] -= step * column[k]
            other[place] = step
    for k in range(n):
        column[k] /= -size
    column[place] = 1 / size
    labels[line], labels[n + 1 + place] = labels[n + 1 + place], labels[line]


@vector_kernel
def follow(tableau: Floats, labels: Ints, left: int, pivots: int) -> int:
    """Pivot, each time on the partner of the label that ``left``. Return the last to leave.

    The path ends when z0 leaves, or with -1 if rounding has lost it.
    """
    n = tableau.shape[1]
    values = tableau[n + 1]
    for _ in range(pivots):
        line = 0
        while labels[line] != (left + n) % (2 * n):
            line += 1
        column, place, least = tableau[line], -1, 1e200
        for k in range(n):
            if column[k] > _SMALLEST_PIVOT and values[k] < least * column[k]:
                place, least = k, values[k] / column[k]
        if place < 0:
            return -1
        exchange(tableau, labels, line, place)
        left = labels[line]
        if left == 2 * n:
            break
    return left
