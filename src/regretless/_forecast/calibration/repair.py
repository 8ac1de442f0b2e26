"""One row's repair: mix the filters, take a defensive step, and guard against doing harm.

docs/internals/calibration.md has the method and the proof. A state and a note are flat arrays of
doubles, as in ``quantiles.py``. Labels may come late, in any order, or never.
"""

import math

import numpy as np

from regretless._forecast.calibration.filters import BANK, FILTERS, correct, estimate, start_bank
from regretless._forecast.records import Record, record, record_at
from regretless._kernels.jit import borrowing_kernel
from regretless._types import Floats, Ints

CERTAIN = 1e-6
"""A probability nearer than this to 0 or 1 is scored as if it were this near."""

_EXPERTS = FILTERS + 1  # the last is the input
_HATS, _FIRST_HAT, _SPACING = 29, -7.0, 0.5  # on the logit line
_STIFFNESS = 1.5
_FAR = 11.0  # logits
_ROUNDING = 2.0**-53

# fmt: off
_STATE = record(
    rows=1, learned=1, open=1, most_open=1, slack=1, lateness=1, weights=_EXPERTS,
    excess=_HATS + 1, squares=1, trust=1, bank=BANK,
)
_NOTE = record(
    row=1, learned=1, given=1, logit=1, advice=_EXPERTS, mixed=1, place=1, defended=1,
    answer=1, reserve=1,
)
# fmt: on
NOTE_SIZE = _NOTE.itemsize // 8


def start() -> Floats:
    """A new state."""
    doubles = np.zeros(_STATE.itemsize // 8)
    state = doubles.view(_STATE)[0]
    state["weights"] = [0.5 / FILTERS] * FILTERS + [0.5]
    state["squares"] = state["lateness"] = 1.0
    start_bank(state["bank"])
    return doubles


@borrowing_kernel
def _logistic(logit: float) -> float:
    return 1 / (1 + math.exp(-min(max(logit, -30.0), 30.0)))


@borrowing_kernel
def _away(probability: float, margin: float) -> float:
    """The probability, held this far from 0 and 1."""
    return min(max(probability, margin), 1 - margin)


@borrowing_kernel
def _chance_of(label: float, probability: float) -> float:
    return probability if label > 0 else 1 - probability


@borrowing_kernel
def _tempered_logit(probability: float) -> float:
    """The logit, which past ``_FAR`` grows only as its logarithm: it keeps the order of rows."""
    held = _away(probability, _ROUNDING)
    logit = math.log(held / (1 - held))
    past = abs(logit) - _FAR
    return math.copysign(_FAR + math.log1p(past), logit) if past > 0 else logit


@borrowing_kernel
def _defend(state: Record, note: Record) -> None:
    """Solve x = logit + excess(x) / stiffness, where ``excess`` is linear between the hats."""
    logit, excess = math.log(note.mixed / (1 - note.mixed)), state.excess
    pull = 1 / (_STIFFNESS * np.sqrt(state.squares * state.lateness) * _SPACING)
    origin = (logit - _FIRST_HAT) / _SPACING
    # From the hat below, walk to a neighbouring pair between which the root lies.
    i = int(min(max(origin, 0.0), _HATS - 2.0))
    while i > 0 and origin + pull * excess[i] < i:
        i -= 1
    while i < _HATS - 2 and origin + pull * excess[i + 1] > i + 1:
        i += 1
    left, right = origin + pull * excess[i] - i, origin + pull * excess[i + 1] - (i + 1)
    if left <= 0:  # beyond the end hats the excess is flat
        place = i + left
    elif right >= 0:
        place = i + 1 + right
    else:
        place = i + left / (left - right)
    note.place = min(max(place, 0.0), _HATS - 1.0)
    note.defended = _logistic(_FIRST_HAT + _SPACING * place)


@borrowing_kernel
def _gain(note: Record, label: float) -> float:
    """The log loss that the answer saves on the input's, by the less favourable way of scoring."""
    given, answer = _chance_of(label, note.given), _chance_of(label, note.answer)
    if answer > given:
        given, answer = _away(given, CERTAIN), _away(answer, CERTAIN)
    return math.log(answer / given)


@borrowing_kernel
def predict(doubles: Floats, given: float, notes: Floats) -> float:
    """Open the next row: fill in its note, and return its probability."""
    state, note = record_at(doubles, 0, _STATE), record_at(notes, 0, _NOTE)
    note.row, note.learned, note.given = state.rows, state.learned, given
    state.rows += 1
    state.open += 1
    if state.open > state.most_open:
        state.most_open, state.slack = state.open, state.slack + math.log(2)

    note.logit = _tempered_logit(given)
    estimate(state.bank, note.logit, note.row)
    note.advice[FILTERS] = held = _away(given, CERTAIN)
    mixed = state.weights[FILTERS] * held
    for k in range(FILTERS):
        note.advice[k] = state.bank.chances[k]
        mixed += state.weights[k] * note.advice[k]
    note.mixed = mixed
    _defend(state, note)
    repaired = mixed + _logistic(state.trust) * (note.defended - mixed) if state.learned else held

    # The guard: whatever the label, this answer loses no more than the slack.
    answer = given - math.expm1(-state.slack) * (repaired - given)
    note.answer = answer = _away(answer, _ROUNDING)
    note.reserve = -_gain(note, 1.0 * (answer < given))
    state.slack = max(state.slack - note.reserve, _ROUNDING)
    return answer


@borrowing_kernel
def learn(doubles: Floats, notes: Floats, label: float) -> None:
    """Close the row that ``predict`` made this note for. A label of NaN teaches nothing."""
    state, note = record_at(doubles, 0, _STATE), record_at(notes, 0, _NOTE)
    state.open -= 1
    if np.isnan(label):
        state.slack += note.reserve
        return
    state.slack += note.reserve + _gain(note, label)

    # Rows that were open together were judged on the same knowledge, so each counts for less.
    late = 1 + state.learned - note.learned
    temper, total = 1 / np.sqrt(late), 0.0
    state.learned += 1
    state.lateness += max(0.02, 1 / state.learned) * (late - state.lateness)
    for k in range(_EXPERTS):
        chance = _chance_of(label, note.advice[k])
        state.weights[k] *= chance if temper == 1 else math.exp(temper * math.log(chance))
        total += state.weights[k]
    share = temper / (state.learned + 1)
    for k in range(_EXPERTS):
        prior = 0.5 if k == FILTERS else 0.5 / FILTERS
        state.weights[k] = state.weights[k] * ((1 - share) / total) + share * prior

    state.trust += temper * math.log(
        _chance_of(label, note.defended) / _chance_of(label, note.mixed)
    )
    i, error = int(note.place), label - note.defended
    state.excess[i] += error * (i + 1 - note.place)
    state.excess[i + 1] += error * (note.place - i)
    state.squares += error * error
    correct(state.bank, note.logit, note.row, label)


@borrowing_kernel
def run(
    state: Floats, given: Floats, labels: Floats, steps: Ints, notes: Floats, answers: Floats
) -> None:
    """Take a table's steps, with a ring of notes that has room for all rows open at once."""
    for step in steps:
        if step >= 0:
            answers[step] = predict(state, given[step], notes[step % len(notes)])
        else:
            learn(state, notes[~step % len(notes)], labels[~step])
