"""The method of docs/internals/calibration.md, a filter and a matrix at a time."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

HATS = np.arange(-7, 7.1, 0.5)
BENT = 1, 0.1, 0.03, 0.3, 0.1


class Filter:
    def __init__(self, life, variance, drift, lasting):
        self.life, self.drift, self.known = life, drift, 0
        self.prior = np.array([variance, *lasting])
        self.mean, self.covariance = np.zeros(6), np.diag(self.prior)

    def chance(self, z, row):
        left = np.exp(-abs(row - self.known) / self.life)
        self.x = np.array([left, 1, z, abs(z), np.tanh(z), z - np.clip(z, -5, 5)])
        variance = self.x @ self.covariance @ self.x + self.prior[0] * (1 - left**2)
        self.shrink = (1 + np.pi / 8 * variance) ** -0.5
        return expit(np.clip(self.shrink * (z + self.mean @ self.x), -16, 16))

    def learn(self, z, row, label):
        if (rows := row - self.known) > 0:
            fade = np.diag([np.exp(-rows / self.life), 1, 1, 1, 1, 1])
            noise = self.prior * np.r_[1 - fade[0, 0] ** 2, [rows * self.drift] * 5]
            self.mean, self.known = fade @ self.mean, row
            self.covariance = fade @ self.covariance @ fade + np.diag(noise)
        chance = self.chance(z, row)
        gain = self.shrink * self.covariance @ self.x
        self.mean = self.mean + (label - chance) * gain
        self.covariance = self.covariance - chance * (1 - chance) * np.outer(gain, gain)


def likelihood(chances, label):
    return chances if label else 1 - chances


def calibrated(given, labels, delay):
    """For probabilities between 1e-4 and 1 - 1e-4, with every label known."""
    filters = [Filter(life, size, 1e-5, BENT) for life in (8, 64, 512) for size in (0.1, 1, 10)]
    filters += [Filter(1, 0, drift, BENT) for drift in (0, 1e-5, 1e-4, 1e-3)]
    filters += [Filter(1, 0, drift, (1, 0.1, 0, 0, 0)) for drift in (0, 1e-4)]
    filters += [Filter(1, 0, 0, (1000, 1000, 0, 0, 0))]
    weights = prior = np.r_[np.full(16, 1 / 32), 1 / 2]
    excess, squares, trust, lateness, rows, answers = np.zeros(29), 1.0, 0.0, 1.0, [], []
    for t, p in enumerate(given):
        advice = np.array([*(each.chance(logit(p), t) for each in filters), p])
        mixed, pull = weights @ advice, excess / (1.5 * np.sqrt(squares * lateness))
        x = brentq(
            lambda x, mixed=mixed, pull=pull: logit(mixed) + np.interp(x, HATS, pull) - x, -40, 40
        )
        repaired = mixed + expit(trust) * (expit(x) - mixed) if t > delay else p
        # Closed rows count as they came out, and open ones as badly as they could.
        slack = min(t + 1, delay + 1) * np.log(2)
        for s, answer in enumerate(answers):
            cases = (0, 1) if s >= t - delay else (labels[s],)
            slack += min(np.log(likelihood(answer, y) / likelihood(given[s], y)) for y in cases)
        answers.append(p + (1 - np.exp(-slack)) * (repaired - p))
        rows.append((advice, mixed, x))
        if (s := t - delay) >= 0:
            (advice, mixed, x), y, late = rows[s], labels[s], min(s, delay) + 1
            lateness += max(0.02, 1 / (s + 1)) * (late - lateness)
            weights, share = weights * likelihood(advice, y) ** late**-0.5, late**-0.5 / (s + 2)
            weights = (1 - share) * weights / weights.sum() + share * prior
            trust += late**-0.5 * np.log(likelihood(expit(x), y) / likelihood(mixed, y))
            excess += (y - expit(x)) * np.maximum(1 - abs(np.clip(x, -7, 7) - HATS) / 0.5, 0)
            squares += (y - expit(x)) ** 2
            for each in filters:
                each.learn(logit(given[s]), s, y)
    return answers
