import numpy as np
import pytest

from hmmgraph.features import rhythm
from hmmgraph.features.spectrum import RATE


def pulsing(rate, *, pitch=1000, seconds=6):
    time = np.arange(int(seconds * RATE)) / RATE
    return (0.3 * (1 + 0.9 * np.sin(2 * np.pi * rate * time)) * np.sin(2 * np.pi * pitch * time)).astype(np.float32)


@pytest.mark.parametrize("rate", [2, 4, 7.5])
def test_histograms_peak_at_the_rate_of_the_pulse(rate):
    fine, coarse = rhythm.thesis_histogram(pulsing(rate)), rhythm.rhythm_histogram(pulsing(rate))
    assert fine.shape == (120,) and coarse.shape == (60,)
    assert (fine.argmax() + 1) * rhythm.MODULATIONS[0] / 2 == pytest.approx(rate, abs=0.05)
    assert rhythm.MODULATIONS[coarse.argmax()] == pytest.approx(rate, abs=0.3)


def test_the_pattern_puts_a_pulse_in_its_critical_band():
    pattern = rhythm.rhythm_pattern(pulsing(4, pitch=2500))
    assert pattern.shape == (24, 60)
    assert rhythm.BARK_EDGES[pattern.max(axis=1).argmax()] == 2320


def test_the_median_ignores_one_odd_segment():
    song = np.concatenate([pulsing(2), pulsing(7), pulsing(2)])
    assert rhythm.rhythm_histogram(song) == pytest.approx(rhythm.rhythm_histogram(pulsing(2)))


def test_loudness_scales_meet_their_definitions():
    phons = rhythm.phons(np.full((1, 24), 60.0))[0]
    assert phons[8] == pytest.approx(60, abs=0.1)  # the band around 1 kHz
    assert phons[0] < 30 < 60 < phons[16]
    assert rhythm.sones(np.array([0, 40, 50, 60])) == pytest.approx([0, 1, 2, 4])


def test_masking_reaches_further_up_than_down():
    spread = rhythm.spread_masking(np.eye(24)[[10]])[0]
    assert spread[10] == pytest.approx(1, abs=0.01)
    assert spread[12] > 10 * spread[8]


def test_fluctuation_is_strongest_at_4_hz():
    assert rhythm.MODULATIONS[rhythm.weight_fluctuation(np.ones(60)).argmax()] == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize("describe", [rhythm.thesis_histogram, rhythm.rhythm_histogram, rhythm.rhythm_pattern])
def test_gain_does_not_matter_and_silence_or_scraps_are_finite(describe):
    sound = pulsing(3) + np.random.default_rng(0).normal(0, 0.01, 6 * RATE).astype(np.float32)
    assert describe(sound / 50) == pytest.approx(describe(sound), rel=1e-2, abs=1e-4)
    assert describe(np.zeros(6 * RATE)) == pytest.approx(0, abs=1e-9)
    for length in (0, 100, RATE):
        assert np.isfinite(describe(sound[:length])).all()
