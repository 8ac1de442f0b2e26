"""Frozen Mixers: with a screen, one double a time and a plain tuple for state; with quantiles."""

import lzma
from pathlib import Path

import numpy as np
import pytest

import regretless as rl

ROWS = np.arange(60)
Y = 100 + 10 * np.sin(ROWS / 5)
X = Y[:, None] + 3 * np.sin(np.outer(ROWS, [1, 2, 3]))
X[[20, 40], 1] = 99999
TIMES = 1.7e9 + ROWS // 2 * 0.1


@pytest.mark.parametrize("learner", ["default", "continuous-hedge", "swap"])
def test_it_goes_on_from_the_middle_of_a_time(learner):
    mixer, found = rl.load(Path(__file__).with_name(f"screened-{learner}.state")), []
    for t in range(31, 60):  # row 30 is open
        mixer.update(Y[t - 1])
        found.append(mixer.predict(X[t], TIMES[t]))
    whole = rl.mix(X, Y, times=TIMES, learner=learner)
    assert found == pytest.approx(whole.predictions[31:], rel=1e-9)
    assert mixer.wild == whole.wild != ()


def test_a_mixer_of_quantiles_goes_on(tmp_path):
    frozen = Path(__file__).with_name("quantiles.state.xz")
    (tmp_path / "m").write_bytes(lzma.decompress(frozen.read_bytes()))
    mixer, own = rl.load(tmp_path / "m"), X[:, :, None] + [-3, 0, 3]
    whole = rl.mix(own, Y, quantiles=[0.1, 0.5, 0.9])
    for t in range(31, 60):  # row 30 is open
        mixer.update(Y[t - 1])
        assert mixer.predict(own[t]) == pytest.approx(whole.predictions[t], rel=1e-9)
        assert mixer.quantiles == pytest.approx(
            whole.quantiles[t], abs=0.3
        )  # constants may be tuned
