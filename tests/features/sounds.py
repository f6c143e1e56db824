"""Synthetic audio for the descriptors' tests."""

import av
import numpy as np
import soxr

from hmmgraph.features.spectrum import RATE


def tone(hertz, seconds=4.0):
    return np.sin(2 * np.pi * hertz * np.arange(int(seconds * RATE)) / RATE).astype(np.float32)


def song(seed, *, seconds=6, third=None, transpose=0):
    """Plucked triads and noise bursts, whose tempo, register, brightness and decay depend on the seed."""
    rng = np.random.default_rng(seed)
    time = np.arange(int(rng.uniform(0.2, 0.6) * RATE)) / RATE
    key, slope, decay, drums = rng.integers(-20, 0), rng.uniform(0.7, 2), rng.uniform(1, 12), rng.uniform(0.05, 1)
    third = third or 3 + seed % 2
    beats = []
    for root in rng.choice([0, 5, 7], 4):
        pitches = 440 * 2 ** ((key + transpose + root + np.array([0, third, 7])) / 12)
        chord = sum(np.sin(2 * np.pi * pitch * n * time) / n**slope for pitch in pitches for n in range(1, 7))
        beats.append(chord * np.exp(-decay * time) + drums * rng.normal(size=len(time)) * np.exp(-20 * time))
    samples = np.resize(np.concatenate(beats), seconds * RATE) + rng.normal(0, 0.01, seconds * RATE)
    return (samples / np.abs(samples).max() / 2).astype(np.float32)


def through_mp3(samples, path):
    """`samples` after a trip to a 128 kbps MP3 file at 48 kHz."""
    frame = av.AudioFrame.from_ndarray(soxr.resample(samples, RATE, 48_000)[None], format="fltp", layout="mono")
    frame.sample_rate = 48_000
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libmp3lame", rate=48_000, layout="mono", bit_rate=128_000)
        file.mux(stream.encode(frame) + stream.encode())
    with av.open(str(path)) as file:
        return soxr.resample(np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=0)]), 48_000, RATE)


def _click():
    samples = np.zeros(4 * RATE, dtype=np.float32)
    samples[RATE] = 1
    return samples


AWKWARD = {
    "tone": lambda: tone(440),
    "tone above the measured bands": lambda: tone(10_500),
    "loop of one hop": lambda: np.resize(np.random.default_rng(0).normal(size=256), 4 * RATE),
    "noise": lambda: np.random.default_rng(0).normal(size=2 * RATE),
    "click": _click,
    "silence": lambda: np.zeros(2 * RATE),
    "offset": lambda: np.full(2 * RATE, 0.3),
    "very quiet": lambda: song(0) * 1e-30,
    "very loud": lambda: song(0) * 1e30,
    "very short": lambda: tone(440, 0.01),
}
