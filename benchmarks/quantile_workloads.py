"""Generated tables for the quantiles of `mix`. Those in HELD_OUT played no part in its design."""

from statistics import NormalDist

import numpy as np

LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
SEEN = "honest", "overconfident", "too wide", "one good", "drifting bias", "growing"
HELD_OUT = "heavy tails", "skewed", "sleeping"


def generated(kind, seed, length, experts):
    """The experts' quantiles at LEVELS, as (length, experts, levels), and the outcomes."""
    rng, t = np.random.default_rng(seed), np.arange(length)
    size = np.exp(0.6 * np.sin(t / 7 + rng.uniform(0, 7)) + 0.3 * rng.normal(size=length))
    if kind == "growing":
        size *= np.exp(3 * np.sin(t / 15))
    noise = rng.standard_t(2, length) if kind == "heavy tails" else rng.normal(size=length)
    blur = rng.uniform(0.3, 1.5, experts)
    if kind == "one good":
        blur[1:] *= 4
    errors = blur * rng.normal(size=(length, experts)) + 0.3 * rng.normal(size=experts)
    if kind == "drifting bias":
        errors += 2 * np.sin(t[:, None] / 40 + rng.uniform(0, 3, experts))
    widths = np.hypot(1, blur) * np.exp(0.3 * rng.normal(size=experts))
    widths *= {"overconfident": 0.3, "too wide": 2.5}.get(kind, 1)
    normal = np.array([*map(NormalDist().inv_cdf, LEVELS)])
    cells = errors[:, :, None] + widths[:, None] * normal
    if kind == "skewed":
        cells, noise = np.exp(cells / 2), np.exp(noise / 2)
    if kind == "sleeping":
        cells[:, 1:][rng.random((length, experts - 1)) < 0.4] = np.nan
    truth = 100 + 10 * np.sin(t / 9)
    return truth[:, None, None] + size[:, None, None] * cells, truth + size * noise
