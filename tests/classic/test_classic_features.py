import numpy as np
import pytest
from scipy.signal import lfilter

from hmmgraph.classic import auditory, integration, tzanetakis
from hmmgraph.classic.sets import FEATURE_SETS
from hmmgraph.features.spectrum import RATE
from tests.sounds import melody, silence, tone


def named(name, samples):
    features = FEATURE_SETS[name]
    return dict(zip(features.columns, features.extract(samples)[0], strict=True))


def noise(seconds):
    return np.random.default_rng(0).normal(0, 0.1, int(seconds * RATE)).astype(np.float32)


def clicks(bpm, seconds=9):
    return noise(seconds) * (np.arange(seconds * RATE) % (RATE * 60 / bpm) < 200)


def modulated(rate, hertz=2000):
    return tone(4, hertz) * (1 + 1.8 * tone(4, rate))


@pytest.mark.parametrize("samples", [melody(7), melody(0.01), silence(4)], ids=["melody", "scrap", "silence"])
def test_every_set_is_a_finite_table_with_named_columns(samples):
    for features in FEATURE_SETS.values():
        table = features.extract(samples)
        assert table.dtype == np.float32 and table.shape[1:] == (len(set(features.columns)),), features.name
        assert len(table) and np.isfinite(table).all(), features.name


def test_sets_have_the_sizes_of_the_papers():
    sizes = {"tc02": 30, "lol03": 35, "gammatone-dynamic": 72, "rhythm-pattern": 1440, "rhythm-histogram": 60}
    assert {name: len(FEATURE_SETS[name].columns) for name in sizes} == sizes


def test_gain_does_not_matter():
    sound = melody(4) + noise(4) / 10
    assert named("tc02", sound / 64) == pytest.approx(named("tc02", sound))


@pytest.mark.parametrize("bpm", [75, 120, 170])
def test_a_click_track_gives_its_tempo(bpm):
    numbers = named("tc02", clicks(bpm))
    assert numbers["beat1_bpm"] == pytest.approx(bpm, abs=1)
    assert numbers["beat1_share"] > 0.8 and numbers["low_energy"] > 0.8
    assert numbers["beat_total"] > 50 * named("tc02", noise(9))["beat_total"]


def test_a_440_hz_tone_is_an_a():
    numbers = named("tc02", tone())
    assert numbers["centroid_mean"] == pytest.approx(440, abs=10)
    assert numbers["rolloff_mean"] == pytest.approx(440, abs=45)
    assert numbers["zero_crossings_mean"] == pytest.approx(880, abs=2)
    assert numbers["flux_mean"] == pytest.approx(0, abs=1e-6)
    assert (numbers["unfolded_note"], numbers["folded_class"]) == (69, 3)  # C, G, D, A
    low_level = named("low-level-static", tone())
    assert low_level["pitch_mean"] == pytest.approx(440, abs=5) and low_level["pitch_strength_mean"] > 0.9
    assert low_level["rms_mean"] == pytest.approx(0.1, rel=0.01) and low_level["low_band_ratio_mean"] > 0.99


def test_a_fifth_is_one_step_in_the_folded_histogram():
    assert tzanetakis.pitch_features(np.concatenate([tone(2, 220), tone(1, 329.6)]))[1:4].tolist() == [57, 3, 1]


@pytest.mark.parametrize(("hertz", "level"), [(8000, 1), (2000, 3), (440, 5), (120, 7)])
def test_a_tone_falls_in_its_wavelet_octave(hertz, level):
    numbers = named("lol03", tone(3, hertz))
    assert max((1, 3, 5, 7), key=lambda other: numbers[f"level{other}_energy"]) == level
    assert numbers[f"level{level}_variance"] == pytest.approx(0.01 * 2**level, rel=0.1)  # all of the tone's energy


def test_a_gammatone_filter_passes_its_centre_unchanged():
    levels = np.median(auditory.gammatone_envelopes(tone(3, auditory.CENTRES[8])), axis=1)
    assert levels[8] == pytest.approx(0.5, rel=0.01)
    assert np.delete(levels, 8).max() < 0.05


def test_modulation_at_70_hz_is_rough_and_high_sounds_are_sharp():
    roughness = {rate: named("psychoacoustic-static", modulated(rate))["roughness_mean"] for rate in (4, 70, 300)}
    assert roughness[70] > 0.4 and max(roughness[4], roughness[300]) < 0.05
    low, high = (auditory.psychoacoustic(tone(3, hertz)).mean(axis=0) for hertz in (200, 5000))
    assert high[2] > 5 * low[2]
    assert auditory.psychoacoustic(tone(3, 200) * 10**0.5).mean(axis=0)[1] == pytest.approx(2 * low[1], rel=0.01)


@pytest.mark.parametrize(("rate", "band"), [(1.4, "1-2hz"), (8, "3-15hz"), (30, "20-43hz")])
def test_dynamic_features_put_a_modulation_in_its_band(rate, band):
    numbers = named("gammatone-dynamic", modulated(rate))
    assert max(("1-2hz", "3-15hz", "20-43hz"), key=lambda name: numbers[f"{auditory.GAMMATONE[12]}_{name}"]) == band


def test_autoregression_recovers_a_known_process():
    series = 3 + lfilter([1], [1, -0.9, 0.5], np.random.default_rng(0).normal(0, 10, 20_000))
    mean, *coefficients, residual = integration.AUTOREGRESSION(series[:, None], len(series))[0]
    assert coefficients == pytest.approx([0.9, -0.5, 0, 0, 0], abs=0.03)
    assert (mean, residual) == pytest.approx((3, 20), abs=0.3)


def test_early_fusion_summarises_half_overlapping_windows():
    series = np.array([[0, 5], [2, 5], [6, 5]])
    assert integration.MEAN_VARIANCE(series, 2).tolist() == [[1, 1, 5, 0], [4, 4, 5, 0]]


def test_sets_have_a_row_for_each_window_or_region():
    track = np.concatenate([tone(8), noise(13)])
    rows = {"ar-medium": 55, "mv-long": 3, "regions-whole": 1, "regions-fixed": 7, "regions-auto": 2}
    assert {name: len(FEATURE_SETS[name].extract(track)) for name in rows} == rows
