"""``Calibrator``: ``calibrate`` one row at a time."""

from regretless._errors import InputError
from regretless._forecast.calibration import repair
from regretless._forecast.stream import Stream, scalar

PROBABILITY_RULE = "a probability must lie in [0, 1]"
LABEL_RULE = "labels must be 0 or 1, or else all -1 or 1"


class Calibrator(Stream):
    """``predict`` a row, and ``update`` when its label comes. The numbers are ``calibrate``'s.

    Any number of rows may be open, and their labels may come in any order. If at most k are open
    at once, total log loss is never more than k ln 2 above that of the probabilities given.

    >>> calibrator = Calibrator()
    >>> for label in [1, 0, 0, 0] * 250:
    ...     probability = calibrator.predict(0.9)
    ...     calibrator.update(label)
    >>> round(calibrator.peek(0.9), 2)
    0.25
    """

    def __init__(self) -> None:
        super().__init__(repair.start(), repair.NOTE_SIZE)
        self._negative: float | None = None  # 0 or -1, once one has been seen

    def predict(self, probability: float) -> float:
        """Open a row, and return its calibrated probability, which is never 0 or 1.

        Args:
            probability: The classifier's probability that the label is 1.
        """
        given = _read(probability)
        return repair.predict(self._state, given, self._begin())

    def peek(self, probability: float) -> float:
        """What ``predict`` would return. No row is opened, and nothing changes.

        Args:
            probability: The classifier's probability that the label is 1.
        """
        return repair.predict(self._state.copy(), _read(probability), self._blank.copy())

    def update(self, label: float | None, row: int | None = None) -> None:
        """Close a row, and learn from it.

        Args:
            label: 0 or 1, False or True, or -1 or 1. None or NaN says that none will come.
            row: The row's number. By default, the oldest that is open.
        """
        value, negative = scalar(label, "label"), self._negative
        if value != 1 and value == value:
            if value != negative and (negative is not None or value not in (0, -1)):
                raise InputError(f"the label is {value:g}; {LABEL_RULE}")
            value, negative = 0.0, value
        repair.learn(self._state, self._close(row), value)
        self._negative = negative


def _read(probability: float) -> float:
    given = scalar(probability, "probability")
    if not 0 <= given <= 1:
        raise InputError(f"{PROBABILITY_RULE}, not {given!r}")
    return given
