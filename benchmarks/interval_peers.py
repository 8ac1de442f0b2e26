"""Peers of `intervals`. MAPIE is the library; the others are our own rewrites of published methods.

A rewrite gives the upper quantile, at miss rate alpha, of each row's score. Row t's score is first
used in row t + delay + 1. `band` runs it on absolute errors, or once for each side.
"""

import itertools
import warnings

import numpy as np
from numba import njit


@njit(cache=True)
def _slide(ordered, size, scores, s, window):
    """Add score s to the sorted window, and return its new size."""
    if size == window:
        for i in range(np.searchsorted(ordered[:size], scores[s - window]), size - 1):
            ordered[i] = ordered[i + 1]
        size -= 1
    i = size
    while i > 0 and ordered[i - 1] > scores[s]:
        ordered[i] = ordered[i - 1]
        i -= 1
    ordered[i] = scores[s]
    return size + 1


@njit(cache=True)
def _quantile(ordered, size, alpha):
    """Held to the scores seen, so that no band is infinite."""
    return ordered[min(max(int(np.ceil((1 - alpha) * (size + 1))) - 1, 0), max(size - 1, 0))]


@njit(cache=True)
def agaci(scores, alpha, delay, window, fastest):
    """Zaffran and others: ACI at 12 rates, aggregated by BOA on the linearised pinball loss."""
    n, gammas = len(scores), fastest * 0.5 ** np.arange(12)
    alphas, weights = np.full(12, alpha), np.full(12, 1 / 12)
    regrets, squares, widest = np.zeros(12), np.full(12, 1e-30), np.full(12, 1e-30)
    advice, out, ordered, size = np.zeros((n, 12)), np.zeros(n), np.zeros(window), 0
    for t in range(n):
        for k in range(12):
            advice[t, k] = _quantile(ordered, size, alphas[k])
        out[t] = (weights * advice[t]).sum()
        s = t - delay
        if s < 0:
            continue
        alphas += gammas * (alpha - (scores[s] > advice[s]))
        regret = (alpha - (scores[s] > out[s])) * (out[s] - advice[s])
        squares += regret**2
        widest = np.maximum(widest, np.abs(regret))
        rates = np.minimum(0.5 / widest, np.sqrt(np.log(12) / squares))
        regrets += regret - rates * regret**2
        logs = np.log(rates) + rates * regrets
        weights = np.exp(logs - logs.max())
        weights /= weights.sum()
        size = _slide(ordered, size, scores, s, window)
    return out


@njit(cache=True)
def dtaci(scores, alpha, delay, window, span):
    """Gibbs and Candes: ACI at 8 rates, whose levels are averaged by fixed share."""
    n, gammas = len(scores), 0.001 * 2.0 ** np.arange(8)
    eta = np.sqrt(3 / span * (np.log(8 * span) + 2)) / (alpha * (1 - alpha))
    alphas, weights = np.full(8, alpha), np.full(8, 1 / 8)
    used, betas = np.zeros((n, 8)), np.zeros(n)
    out, ordered, size = np.zeros(n), np.zeros(window), 0
    for t in range(n):
        used[t], out[t] = alphas, _quantile(ordered, size, (weights * alphas).sum())
        betas[t] = 1 - np.searchsorted(ordered[:size], scores[t]) / (size + 1)  # read when known
        s = t - delay
        if s < 0:
            continue
        gaps = betas[s] - used[s]
        weights *= np.exp(-eta * (alpha * gaps - np.minimum(gaps, 0)))
        weights = (1 - 0.5 / span) * weights / weights.sum() + 0.5 / span / 8
        alphas += gammas * (alpha - (gaps < 0))
        size = _slide(ordered, size, scores, s, window)
    return out


@njit(cache=True)
def pid(scores, alpha, delay, window, rate, scorecast):
    """Angelopoulos, Candes and Tibshirani: a quantile tracker, an integrator and a scorecaster.

    The scorecaster, if any, is a regression on the latest known score.
    """
    n = len(scores)
    out, ordered, size = np.zeros(n), np.zeros(window), 0
    tracked = integral = debt = cast = cross = 0.0
    power = 1e-300
    for t in range(n):
        out[t] = tracked + integral + cast
        s = t - delay
        if s < 0:
            continue
        size = _slide(ordered, size, scores, s, window)
        reach, miss = ordered[size - 1] - ordered[0], (scores[s] > out[s]) - alpha
        tracked, debt = tracked + rate * reach * miss, debt + miss
        integral = reach * np.tan(min(max(debt * np.log(s + 1) / (5 * (s + 1)), -1.5), 1.5))
        if scorecast and s > delay:
            cross += scores[s] * scores[s - delay - 1]
            power += scores[s - delay - 1] ** 2
            cast = min(max(cross / power, -1), 1) * scores[s]
    return out


def _grid(*values):
    return list(itertools.product(*values))


# Each method, its one setting for all workloads, and its grid. A setting starts with "signed".
REWRITES = {
    "AgACI": (agaci, (True, 500, 0.1), _grid((False, True), (100, 500, 2000), (0.02, 0.1))),
    "DtACI": (dtaci, (True, 500, 500), _grid((False, True), (100, 500, 2000), (100, 500))),
    "PID": (
        pid,
        (True, 100, 0.1, False),
        _grid((False, True), (30, 100, 500), (0.001, 0.003, 0.01, 0.03, 0.1, 0.3), (False, True)),
    ),
}


def band(method, setting, forecasts, outcomes, alpha, delay):
    (signed, *rest), errors = setting, outcomes - forecasts
    if signed:
        below, above = (method(side * errors, alpha / 2, delay, *rest) for side in (-1, 1))
    else:
        below = above = method(np.abs(errors), alpha, delay, *rest)
    return np.sort([forecasts - below, forecasts + above], axis=0)


def mapie(forecasts, outcomes, alpha, delay, gamma=0.005, first=50):
    """MAPIE's ACI, calibrated on the first rows and updated with each outcome."""
    from mapie.regression import TimeSeriesRegressor
    from sklearn.base import BaseEstimator, RegressorMixin

    class Given(RegressorMixin, BaseEstimator):
        def fit(self, x, y):
            self.fitted_, self.n_features_in_ = True, 1
            return self

        def predict(self, x):
            return x[:, 0]

    x, ends = forecasts[:, None], np.array([forecasts, forecasts])
    options = {"confidence_level": 1 - alpha}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = TimeSeriesRegressor(Given().fit(x, outcomes), method="aci", cv="prefit")
        model.fit(x[:first], outcomes[:first])
        for t in range(first, len(x)):
            ends[:, t] = model.predict(x[[t]], allow_infinite_bounds=True, **options)[1][0, :, 0]
            if (s := t - delay) >= first:
                model.adapt_conformal_inference(x[[s]], outcomes[[s]], gamma, **options)
                model.update(x[[s]], outcomes[[s]])
    return ends
