"""Peers of `calibrate`. Row t's label is first used in row t + delay + 1.

The windowed ones are scikit-learn's estimators. The online ones are our own rewrites.
"""

import itertools

import numpy as np
from numba import njit
from scipy.special import logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression


def _logits(probabilities, margin=1e-6):
    return logit(np.clip(probabilities, margin, 1 - margin))


def _refitted(fit):
    def peer(probabilities, labels, delay, window):
        answers, every = probabilities.copy(), max(250, len(labels) // 80)
        for now in range(every, len(labels), every):
            known = slice(max(now - delay - window, 0), now - delay)
            if 0 < labels[known].mean() < 1:
                coming = slice(now, now + every)
                answers[coming] = fit(probabilities[known], labels[known], probabilities[coming])
        return answers

    return peer


@_refitted
def sigmoid(known, labels, coming):
    model = LogisticRegression(C=100).fit(_logits(known)[:, None], labels)
    return model.predict_proba(_logits(coming)[:, None])[:, 1]


@_refitted
def isotonic(known, labels, coming):
    """Held off 0 and 1, which would ruin its log loss."""
    margin = 0.1 * min(labels.mean(), 1 - labels.mean(), 0.1)
    model = IsotonicRegression(y_min=margin, y_max=1 - margin, out_of_bounds="clip")
    return model.fit(known, labels).predict(coming)


@njit(cache=True)
def _platt(logits, labels, delay, rate, ridge):
    """Online Newton steps or, with no ridge, gradient steps on a slope and an offset."""
    answers, slope, offset = np.empty(len(labels)), 1.0, 0.0
    aa, ab, bb = ridge, 0.0, ridge
    for t in range(len(labels)):
        answers[t] = 1 / (1 + np.exp(-slope * logits[t] - offset))
        s = t - delay
        if s >= 0:
            b = 1 / (1 + np.exp(-slope * logits[s] - offset)) - labels[s]
            a = b * logits[s]
            if ridge:
                aa, ab, bb = aa + a * a, ab + a * b, bb + b * b
                a, b = (bb * a - ab * b) / (aa * bb - ab**2), (aa * b - ab * a) / (aa * bb - ab**2)
            slope, offset = slope - rate * a, offset - rate * b
    return answers


def platt(probabilities, labels, delay, margin, rate, ridge=0.0):
    """With a ridge, this is online Platt scaling (Gupta and Ramdas)."""
    return _platt(_logits(probabilities, margin), labels, delay, rate, ridge)


_WINDOWS, _MARGINS = [(500,), (5000,), (20_000,)], (1e-6, 0.01)
# Each method, its one setting for all workloads, and its grid, which holds that setting.
PEERS = {
    "sigmoid": (sigmoid, (5000,), _WINDOWS),
    "isotonic": (isotonic, (5000,), _WINDOWS),
    "online Platt": (
        platt,
        (1e-6, 10.0, 100.0),
        list(itertools.product(_MARGINS, (1.0, 3.0, 10.0, 30.0, 100.0), (10.0, 100.0, 1000.0))),
    ),
    "gradient Platt": (
        platt,
        (1e-6, 0.003),
        list(itertools.product(_MARGINS, (1e-4, 3e-4, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0))),
    ),
}
