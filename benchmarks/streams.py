"""Generated buyers' values in [0, 1], for the posted-price workloads."""

import numpy as np


def price(rng, rounds):
    return rng.beta(2, 3, rounds)


def drift(rng, rounds):
    return np.append(rng.beta(2, 6, rounds // 2), rng.beta(6, 2, rounds - rounds // 2))


def cliff(rng, rounds):
    common = 0.6137 + 0.0005 * rng.random(rounds)
    return np.where(rng.random(rounds) < 0.7, common, rng.beta(2, 5, rounds))


def cycle(rng, rounds):
    season = 0.5 + 0.35 * np.sin(10 * np.pi * np.arange(rounds) / rounds)
    return (season + 0.03 * rng.standard_normal(rounds)).clip(0, 1)
