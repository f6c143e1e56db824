import subprocess
import sys

import numpy as np
import pytest
from scipy.linalg import logm

from hmmgraph.features.harmony import describe_chords, describe_intervals
from hmmgraph.features.spectrum import RATE
from hmmgraph.features.summaries import log_covariance, running_mean
from hmmgraph.features.wide import WIDE_BLOCKS, describe_wide
from tests.features.sounds import AWKWARD, song, through_mp3, tone


def block(samples, name):
    parts = np.split(describe_wide(samples), np.cumsum(list(WIDE_BLOCKS.values())))
    return parts[list(WIDE_BLOCKS).index(name)]


@pytest.fixture(scope="module")
def library():
    return np.array([describe_wide(song(seed)) for seed in range(8)])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_audio_gives_a_finite_vector(name):
    vector = describe_wide(AWKWARD[name]().astype(np.float32))
    assert vector.shape == (sum(WIDE_BLOCKS.values()),)
    assert vector.dtype == np.float32
    assert np.abs(vector).max() < 1000


def test_the_same_samples_give_the_same_bytes_and_are_left_alone(library):
    samples = song(0)
    samples.flags.writeable = False
    assert describe_wide(samples).tobytes() == library[0].tobytes()


def test_level_changes_nothing(library):
    np.testing.assert_allclose(describe_wide(song(1) * 0.251), library[1], atol=5e-3)


def test_an_mp3_copy_is_far_nearer_than_any_other_song(library, tmp_path):
    copy = describe_wide(through_mp3(song(2), tmp_path / "copy.mp3"))
    distances = np.linalg.norm((library - copy) / (library.std(axis=0) + 1e-6), axis=1)
    assert distances[2] < np.delete(distances, 2).min() / 4


def test_modulation_peaks_at_a_higher_rate_for_a_faster_tremolo():
    noise = np.random.default_rng(0).normal(size=4 * RATE)
    spectra = [block(noise * (1.2 + tone(rate)), "modulation")[:220].reshape(20, 11).mean(axis=0) for rate in (2, 9)]
    assert [spectrum.argmax() for spectrum in spectra] == [4, 8]


def test_vibrato_shows_as_glides():
    def flow_energy(depth):
        phase = 2 * np.pi * np.cumsum(220 * (1 + depth * tone(3))) / RATE
        return block(sum(np.sin(n * phase) / n for n in range(1, 36)), "glides")[:9].mean()

    assert flow_energy(0.01) > flow_energy(0) + 1


def test_major_and_minor_are_told_apart_in_any_key():
    for transpose in (0, 1, 6):
        major, minor = (block(song(3, third=third, transpose=transpose), "chords") for third in (4, 3))
        assert major[0] > major[1]
        assert minor[0] < minor[1]


@pytest.mark.parametrize("describe", [describe_intervals, describe_chords])
def test_harmony_is_the_same_after_transposition(describe):
    chroma = np.random.default_rng(0).gamma(0.5, size=(12, 100)).astype(np.float32)
    for part, moved in zip(describe(chroma), describe(np.roll(chroma, 5, axis=0)), strict=True):
        np.testing.assert_allclose(part, moved, atol=1e-4)


def test_log_covariance_is_the_matrix_logarithm():
    series = np.random.default_rng(0).normal(size=(5, 50)).cumsum(axis=0)
    expected = logm(np.cov(series, bias=True) + 1e-3 * np.eye(5))
    np.testing.assert_allclose(log_covariance(series), expected[np.triu_indices(5)], atol=1e-9)


def test_running_mean():
    assert running_mean(np.array([[1.0, 3, 5, 11]]), 2).tolist() == [[2, 4, 8]]


def test_describing_a_clip_imports_nothing_heavy():
    script = (
        "import sys, numpy, hmmgraph.weights, hmmgraph.features.wide as wide; wide.describe_wide(numpy.ones(9));"
        "print(sorted({'scipy', 'librosa', 'pooch', 'unearth'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
