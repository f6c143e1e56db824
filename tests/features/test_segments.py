import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from hmmgraph.audio.decode import Recording
from hmmgraph.features.segments import find_boundaries
from hmmgraph.features.spectrum import RATE

DATA = Path(os.environ.get("HMMGRAPH_DATA", Path(__file__).parents[3] / "shared" / "data"))


def hiss(seconds, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, int(seconds * RATE)).astype(np.float32)


def hum(seconds, pitch=220):
    return (0.2 * np.sin(2 * np.pi * pitch / RATE * np.arange(int(seconds * RATE)))).astype(np.float32)


def test_changes_are_found_however_the_audio_is_cut_into_blocks():
    track = np.concatenate([hum(13.2), hiss(7.4), hum(17, 880)])
    found = find_boundaries([track])
    assert found == pytest.approx([13.2, 20.6], abs=0.6)
    cuts = np.sort(np.random.default_rng(0).integers(len(track), size=200))
    assert find_boundaries(np.split(track, cuts)) == found


def test_a_uniform_or_very_short_sound_has_no_boundary():
    beats = hiss(40) * (np.arange(40 * RATE) % 14_000 < 2000)
    for track in (hiss(40), hum(40), beats, np.zeros(40 * RATE), np.concatenate([hum(3), hiss(3)]), hiss(0)):
        assert find_boundaries([track]) == []
    assert find_boundaries([]) == []


def test_a_long_mix_is_not_held_in_memory():
    parts = [hiss(20), hum(20)]
    tracemalloc.start()
    found = find_boundaries(parts[index % 2] for index in range(18))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == list(range(20, 360, 20))
    assert peak < 5 * parts[0].nbytes


@pytest.mark.skipif(not (DATA / "moods").is_dir(), reason="the evaluation data is absent")
def test_most_joins_of_real_clips_are_found_and_little_else():
    rng = np.random.default_rng(7)
    files = rng.permutation(sorted((DATA / "moods" / "audio").iterdir()))[:31]
    clips = [Recording(file).read(1, rng.uniform(12, 28)) for file in files]
    joins = np.cumsum([len(clip) for clip in clips[:-1]]) / RATE
    near = np.abs(np.array(find_boundaries(clips))[:, None] - joins) <= 3
    assert near.any(axis=0).mean() >= 0.8
    assert near.any(axis=1).mean() >= 0.7
