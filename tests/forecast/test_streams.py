"""What holds for ``calibrate`` and ``intervals`` alike, and for their streaming forms.

Running this file writes any frozen sample that is missing.
"""

import copy
import csv
import html
import json
import lzma
import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import regretless as rl
from regretless._storage.state import dumps

FROZEN = Path(__file__).with_name("frozen")
ROWS = np.arange(300)
VALUES = 0.5 + 0.45 * np.sin(ROWS * 0.7)
LABELS = 1.0 * (np.sin(ROWS**2) < VALUES - 0.3)
AMOUNTS = VALUES + 1 + np.sin(ROWS**2) / 2 + np.sin(ROWS / 20) / 2


class Job:
    def __init__(self, name, batch, stream, outcomes, **shape):
        self.name, self.outcomes = name, outcomes
        self.batch, self.stream = partial(batch, **shape), partial(stream, **shape)

    def answers(self, *arguments, **options):
        found = self.batch(*arguments, **options)
        if isinstance(found, rl.Calibration):
            return found.probabilities
        return np.column_stack([found.low, found.centre, found.high])

    def play(self, stream, rows, delay):
        answers = []
        for t in rows:
            answers.append(stream.predict(VALUES[t]))
            if t >= delay:
                stream.update(self.outcomes[t - delay])
        return answers


JOBS = [
    Job("calibrator", rl.calibrate, rl.Calibrator, LABELS),
    Job("band", rl.intervals, rl.IntervalTracker, AMOUNTS, level=0.8, below=0.05, low=0),
    Job("upper", rl.intervals, rl.IntervalTracker, AMOUNTS, side="upper"),
]
pytestmark = pytest.mark.parametrize("job", JOBS, ids=lambda job: job.name)


@pytest.mark.parametrize("delay", [0, 3, 10**30])
def test_the_loop_gives_the_batch_s_bits_and_peeking_changes_nothing(job, delay):
    outcomes, stream, found = np.where(ROWS % 11 == 3, None, job.outcomes), job.stream(), []
    for t in range(300):
        found.append(stream.peek(VALUES[t]))
        assert stream.predict(VALUES[t]) == found[-1]
        if t >= delay:
            stream.update(outcomes[t - delay])
    np.testing.assert_array_equal(found, job.answers(VALUES, outcomes, delay=delay))


def test_rows_of_one_time_are_all_forecast_before_any_is_learned(job):
    stream, found = job.stream(), []
    for rows in ROWS.reshape(-1, 4):
        found += [stream.predict(VALUES[t]) for t in rows]
        for t in rows:
            stream.update(job.outcomes[t], t)
    for times in ROWS // 4, np.datetime64("2024-01-01") + ROWS // 4:
        np.testing.assert_array_equal(found, job.answers(VALUES, job.outcomes, times=times))
    with pytest.raises(rl.InputError, match="row 1: times must be sorted"):
        job.batch(VALUES, job.outcomes, times=-ROWS)


@pytest.mark.parametrize("delay", [0, 24])
@pytest.mark.parametrize("row", [0, 40, 200])
def test_a_later_outcome_changes_no_earlier_answer(job, delay, row):
    usual, first = job.answers(VALUES, job.outcomes, delay=delay), row + delay + 1
    for other in 1.0 * (job.outcomes == 0), np.full(300, np.nan):
        found = job.answers(VALUES, np.where(row > ROWS, job.outcomes, other), delay=delay)
        np.testing.assert_array_equal(found[:first], usual[:first])
        assert (found[first] != usual[first]).any()
    alone = job.answers(VALUES[:first], job.outcomes[:first], delay=delay)
    np.testing.assert_array_equal(alone, usual[:first])


def test_rows_close_in_any_order(job):
    stream = job.stream()
    job.play(stream, range(4), 9)
    stream.update(1, row=2)
    stream.update(None, row=0)
    stream.update(1)
    assert (stream.rows, stream.open) == (4, (3,))


def test_bad_input_changes_nothing(job):
    stream = job.stream()
    with pytest.raises(rl.InputError, match="no row is open"):
        stream.update(1)
    job.play(stream, range(20), 2)
    before = dumps(stream)
    calls = [
        *(partial(stream.predict, value) for value in (np.inf, "high", [0.5], 10**400)),
        *(partial(stream.update, value) for value in (np.inf, "yes", [1])),
        *(partial(stream.update, 1, row) for row in (0, 20, -1, 18.0)),
    ]
    if job.name != "upper":
        calls.append(partial(stream.update, -1))
    if job.name == "calibrator":
        calls += [partial(stream.predict, value) for value in (1.01, -0.1, None)]
        calls.append(partial(stream.update, 0.5))
    for call in calls:
        with pytest.raises(rl.InputError):
            call()
    assert dumps(stream) == before


def test_the_input_is_neither_changed_nor_kept(job):
    values, outcomes = VALUES.copy(), job.outcomes.copy()
    found = job.batch(values, outcomes)
    assert (values.tolist(), outcomes.tolist()) == (VALUES.tolist(), job.outcomes.tolist())
    values[:] = outcomes[:] = 0
    assert found.to_dict() == job.batch(VALUES, job.outcomes).to_dict()


def test_a_saved_or_copied_stream_continues_to_the_last_bit(job, tmp_path):
    stream = job.stream()
    job.play(stream, range(150), 3)
    rl.save(stream, tmp_path / "saved")
    twins = rl.load(tmp_path / "saved"), copy.deepcopy(stream), pickle.loads(pickle.dumps(stream))
    wanted = job.play(stream, range(150, 300), 3)
    assert [job.play(twin, range(150, 300), 3) for twin in twins] == [wanted] * 3


def test_a_frozen_sample_gives_its_continuation(job, tmp_path):
    packed = (FROZEN / f"{job.name}.1.state.xz").read_bytes()
    (tmp_path / "saved").write_bytes(lzma.decompress(packed))
    found = job.play(rl.load(tmp_path / "saved"), range(150, 170), 3)
    wanted = json.loads((FROZEN / f"{job.name}.1.json").read_text())
    np.testing.assert_allclose(found, wanted, rtol=1e-9)


@pytest.mark.parametrize("known", [0, 1, 298])
def test_json_csv_and_page(job, known, tmp_path):
    found = job.batch(VALUES, np.where(known > ROWS, job.outcomes, np.nan))
    pending = json.loads(json.dumps(found.to_dict(), allow_nan=False))["pending"]
    found.to_csv(tmp_path / "out.csv")
    written = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    key = "probability" if job.name == "calibrator" else "high"
    assert [(row["row"], row[key]) for row in pending] == [
        (int(row["row"]), float(row[key])) for row in written[known:]
    ]
    found.report(tmp_path / "page.html", source="<b>", notes=["<i>"])
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert html.escape("<b>") in page
    assert "<i>" not in page
    assert known < 298 or page.count("<svg") == 2


if __name__ == "__main__":
    FROZEN.mkdir(exist_ok=True)
    for job in JOBS:
        if not (path := FROZEN / f"{job.name}.1.state.xz").exists():
            stream = job.stream()
            job.play(stream, range(150), 3)
            path.write_bytes(lzma.compress(dumps(stream)))
            later = job.play(stream, range(150, 170), 3)
            (FROZEN / f"{job.name}.1.json").write_text(json.dumps(later) + "\n")
