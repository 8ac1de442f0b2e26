"""Simultaneous online dual averaging, written from the method of Bichler, Fichtl and Oberlechner.

Types and bids lie on even grids. Each bidder's chances of the bids, given the type, are the softmax
of the summed gradients of expected utility, the one of step t weighted by rate / t^0.05.
"""

import numpy as np

POINTS, STEPS, LOSS = 64, 1000, 1e-4


class Soda:
    """Builds the utilities once. Bidders who are alike share one strategy."""

    def __init__(self, known):
        game, self.bidders = known.game, len(known.bids)
        self.lead, self.common = known.lead, known.common
        points = POINTS // 2 if known.common else POINTS  # or the table has 16 million entries
        sides = range(1 if len(set(game.types)) == 1 else 2)
        self.types = [np.linspace(game.types[i].lo, game.types[i].hi, points) for i in sides]
        self.bids = np.linspace(0, min(space.hi for space in game.spaces), points)
        self.priors = []
        for types in self.types:
            weights = np.r_[0.5, np.ones(points - 2), 0.5] * (known.density or np.ones_like)(types)
            self.priors.append(weights / weights.sum())
        self.tables = [self._table(game, i) for i in sides]

    def _table(self, game, player):
        """Utility by type, bid and the rivals' case: the leading bid, and how many make it."""
        firsts = self.types[0] if self.common else np.arange(1, self.bidders)
        value, bid, first, leading = (
            each.ravel()
            for each in np.meshgrid(self.types[player], self.bids, firsts, self.bids, indexing="ij")
        )
        if self.common:
            values, bids = [first], [leading]
        else:
            values, last = [value] * (self.bidders - 1), self.bids[:: self.lead][0]
            bids = [np.where(k < first, leading, last) for k in range(self.bidders - 1)]
        values.insert(player, value)
        bids.insert(player, bid)
        return game.payoffs(values, bids)[player].reshape(len(self.bids) ** 2, -1)

    def _cases(self, joint):
        if self.common:
            return joint.ravel()
        level = joint.sum(axis=0)
        behind, rivals = level[:: self.lead].cumsum()[:: self.lead] - level, self.bidders - 1
        tied = np.arange(1, self.bidders)[:, None]
        ways = np.cumprod((rivals + 1 - tied) / tied, axis=0)
        return (ways * level**tied * behind.clip(min=0) ** (rivals - tied)).ravel()

    def solve(self, rate):
        """The bid function: each type's mean bid, and straight between types."""
        size = len(self.bids)
        sums = np.zeros((len(self.tables), size, size))
        for step in range(1, STEPS + 1):
            chances = np.exp((sums - sums.max(axis=2, keepdims=True)).clip(min=-200))
            chances /= chances.sum(axis=2, keepdims=True)
            joints, losses = np.array(self.priors)[..., None] * chances, []
            for i, table in enumerate(self.tables):
                gradient = (table @ self._cases(joints[-1 - i])).reshape(size, size)
                best = self.priors[i] @ gradient.max(axis=1)
                losses.append(1 - (joints[i] * gradient).sum() / best)
                sums[i] += rate / step**0.05 * gradient
            if max(losses) < LOSS:
                break
        means, sides = chances @ self.bids, len(self.tables)
        return lambda i, values: np.interp(values, self.types[i % sides], means[i % sides])
