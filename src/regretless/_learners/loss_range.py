"""The declared range of the losses, which a named algorithm's rate and bound depend on."""

from __future__ import annotations

from regretless._core.batches import Batch, PiecewiseBatch
from regretless._core.spaces import Space
from regretless._core.support import Support
from regretless._errors import InputError
from regretless._kernels.scans import outer_ends, rescaled
from regretless._types import Floats
from regretless._validation import numbers


class LossRange:
    def __init__(self, ends: tuple[float, float]) -> None:
        pair = numbers(ends, "loss_range", ndim=1)
        if len(pair) != 2 or not pair[0] < pair[1]:
            raise InputError(f"loss_range must be (low, high) with low below high, not {ends}")
        self.low, self.high = float(pair[0]), float(pair[1])
        self.width = self.high - self.low

    def check(self, least: float, most: float) -> None:
        rounding = 1e-12 * max(abs(self.low), abs(self.high))
        if least < self.low - rounding or most > self.high + rounding:
            loss = least if least < self.low - rounding else most
            hint = "a gain is a negative loss, so " if loss < 0 <= self.low else ""
            raise InputError(
                f"a loss of {loss:.15g} is outside loss_range=({self.low:.15g}, {self.high:.15g}); "
                f"{hint}declare a wider range, or use Swap, which needs none"
            )

    def check_pieces(self, space: Space, losses: Batch) -> None:
        """Check piecewise losses on the whole space. Others are checked where they are read."""
        if isinstance(losses, PiecewiseBatch):
            self.check(*outer_ends(*losses._extremes(space)))

    def read(self, space: Space, losses: Batch, support: Support) -> Floats:
        """The checked mean losses on ``support``, mapped to [0, 1]."""
        self.check_pieces(space, losses)
        return self.read_table(losses._over(support))

    def read_table(self, table: Floats) -> Floats:
        """The checked losses, mapped to [0, 1]."""
        scaled, least, most = rescaled(table, self.low, self.width)
        self.check(least, most)
        return scaled

    def scaled(self, losses: Floats) -> Floats:
        """Losses in the user's units, mapped to [0, 1]."""
        return (losses - self.low) / self.width

    def unscaled(self, losses: Floats) -> Floats:
        """Losses in [0, 1], mapped back to the user's units."""
        return self.low + self.width * losses
