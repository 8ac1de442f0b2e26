"""Weight rules for experts: regrets and time in, probabilities ``p`` out.

``regrets[i]`` is expert i's summed gain less the player's. Every rule is finite for any finite
regrets and any time from 0 up. A caller whose experts can sleep passes only those awake.
"""

import math

from regretless._kernels.exponential import exp
from regretless._kernels.jit import kernel, vector_kernel
from regretless._kernels.special import scaled_erfi, scaled_fall
from regretless._types import Floats

HEDGE, ERFI, QUANTILE, TWO_EXPERTS = range(4)

GAMMA = 1.306929727719281  # lambda(0)
_KAPPA = GAMMA * math.exp(-(GAMMA**2) / 2) / 2  # 1 / (sqrt(2 pi) erfi(gamma / sqrt 2))
_INSTANT = 1e-300  # stands for time 0, where the rules' limit is to follow the leaders


@vector_kernel
def _largest(values: Floats) -> float:
    top: float = values[0]
    for i in range(len(values)):
        top = values[i] if values[i] > top else top
    return top


@vector_kernel
def _normalise(p: Floats) -> None:
    """Scale to sum 1; uniform if every weight vanishes."""
    total = 0.0
    for i in range(len(p)):
        total += p[i]
    for i in range(len(p)):
        p[i] = p[i] / total if total > 1e-300 else 1 / len(p)


@vector_kernel
def hedge_weights(regrets: Floats, time: float, p: Floats) -> None:
    """exp(R sqrt(ln n / time)). A known horizon T is the constant time T / 2."""
    rate, top = math.sqrt(math.log(len(p)) / max(time, _INSTANT)), _largest(regrets)
    for i in range(len(p)):
        p[i] = exp(rate * (regrets[i] - top))
    _normalise(p)


@kernel
def erfi_weights(regrets: Floats, time: float, p: Floats) -> None:
    """erfi([R]+ / sqrt(2 time)): time t for independent experts, and 4 t for any others."""
    scale = 1 / math.sqrt(2 * max(time, _INSTANT))
    top = _largest(regrets) * scale
    for i in range(len(p)):
        p[i] = scaled_erfi(regrets[i] * scale, top) if regrets[i] > 0 else 0.0
    _normalise(p)


@kernel
def quantile_weights(regrets: Floats, time: float, p: Floats) -> None:
    """phi(time, R - 1) - phi(time, R + 1), in round ``time`` >= 1 of losses in [0, 1]."""
    scale = 1 / math.sqrt(2 * max(time, 1.0))
    top = max(_largest(regrets) + 1, 0.0) * scale
    floor = exp(-top * top)
    for i in range(len(p)):
        above = scaled_fall((regrets[i] + 1) * scale, top, floor)
        p[i] = max(above - scaled_fall((regrets[i] - 1) * scale, top, floor), 0.0)
    _normalise(p)


@kernel
def two_expert_potential(time: float, gap: float) -> float:
    """F(time, gap) for gap >= -1. Below 0 the formula goes on, which keeps F concave."""
    root = math.sqrt(time)
    if gap >= GAMMA * root:
        return GAMMA * root / 2
    return gap / 2 + _KAPPA * root * (1 - scaled_fall(abs(gap) / math.sqrt(2 * time), 0.0, 1.0))


@kernel
def two_expert_weights(regrets: Floats, time: float, p: Floats) -> None:
    """The trailing expert gets (F(time, gap + 1) - F(time, gap - 1)) / 2, in round ``time``."""
    gap, time = abs(regrets[0] - regrets[1]), max(time, 1.0)
    rise = two_expert_potential(time, gap + 1) - two_expert_potential(time, gap - 1)
    trailing = 0 if regrets[0] < regrets[1] else 1
    p[trailing] = max(rise / 2, 0.0) if gap > 0 else 0.5
    p[1 - trailing] = 1 - p[trailing]


@kernel
def weigh(rule: int, regrets: Floats, time: float, p: Floats) -> None:
    """Apply the rule with this number."""
    if rule == HEDGE:
        hedge_weights(regrets, time, p)
    elif rule == ERFI:
        erfi_weights(regrets, time, p)
    elif rule == QUANTILE:
        quantile_weights(regrets, time, p)
    else:
        two_expert_weights(regrets, time, p)


@vector_kernel
def settle(p: Floats, gains: Floats, regrets: Floats) -> float:
    """Add one step's ``gains`` to ``regrets``, and return what ``p`` earned."""
    earned = 0.0
    for i in range(len(p)):
        earned += p[i] * gains[i]
    for i in range(len(p)):
        regrets[i] += gains[i] - earned
    return earned


@kernel
def play_rule(rule: int, times: Floats, gains: Floats, regrets: Floats, plays: Floats) -> None:
    """Play every row of ``gains``, each at its own time, and keep ``regrets`` up to date."""
    for t in range(len(gains)):
        weigh(rule, regrets, times[t], plays[t])
        settle(plays[t], gains[t], regrets)
