"""The training frames and jittered copies of them, as bits, and batches of the hard ones."""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from modpla.tools.learn.bits import pack_rows
from modpla.tools.learn.jitter import VALUES_AT_ONCE, jittered_images
from modpla.tools.learn.samples import FORGIVENESS
from modpla.tools.learn.scan.loss import LEAST_CHANCE, Batch
from modpla.tools.learn.scan.window import blocks_of

Planes = np.ndarray  # for each plane, a channel and the sample that it must be above

# Standard deviations for signals: of the shift as a share of the length, of the stretch, of the
# log gain, and of an offset and white noise as shares of the channel's own.
SHIFT, STRETCH, GAIN, OFFSET, NOISE = 0.015, 0.04, 0.08, 0.06, 0.04
EASY_ODDS = 0.004  # of being drawn, for a frame that the model is sure of
MOST_BYTES = 400 << 20


class Pool:
    def __init__(
        self,
        frames: np.ndarray,
        classes: np.ndarray,
        planes: Planes,
        jitter: float,
        size: int,
        random: np.random.Generator,
    ) -> None:
        """About `size` frames: these, and then copies under `jitter` times the usual distortion."""
        bits = frames[0, ..., 0].size * len(planes)
        copies = max(1, round(min(size, 8 * MOST_BYTES // bits) / len(frames)))
        self.sample_count = len(frames)
        self.classes = np.tile(classes, copies).astype(np.uint32)
        self.rows = np.empty((len(self.classes), -(-bits // 64)), np.uint64)
        step = max(1, VALUES_AT_ONCE // bits)
        spread = frames[:1000].std(axis=(0, 1, 2), dtype=np.float32)
        for first in range(0, len(self.rows), step):
            indices = np.arange(first, min(first + step, len(self.rows)))
            values = frames[indices % len(frames)].astype(np.float32)
            if (is_copy := indices >= len(frames)).any():
                values[is_copy] = _jittered(values[is_copy], spread, jitter, random)
            above = values[..., planes[:, 0]] > planes[:, 1].astype(np.float32) + 0.5
            self.rows[indices] = pack_rows(above.reshape(len(indices), -1))

    def batch(
        self, logits_of: Callable, size: int, scored: int, random: np.random.Generator
    ) -> Batch:
        """Of `scored` random frames, the hard ones, and a few that stand for the rest."""
        drawn = np.sort(random.choice(len(self.rows), min(scored, len(self.rows)), replace=False))
        chances, classes = softmax(logits_of(self.rows, drawn), axis=0), self.classes[drawn]
        right = chances[classes, np.arange(len(drawn))].clip(max=1)
        importance = (right + 1e-3) ** FORGIVENESS
        odds = (1 - right) ** 0.6 * np.sqrt(importance) + EASY_ODDS
        for _ in range(5):
            odds = np.minimum(1, odds * size / odds.sum())
        kept = np.flatnonzero(random.random(len(drawn)) < odds)
        weights = (importance / odds)[kept] * self.sample_count / len(drawn)
        return Batch(
            self.rows[drawn[kept]],
            blocks_of(self.rows, drawn[kept]),
            classes[kept],
            weights.astype(np.float32),
            np.ascontiguousarray(chances[:, kept].T).clip(LEAST_CHANCE),
        )


def _jittered(
    frames: np.ndarray, spread: np.ndarray, strength: float, random: np.random.Generator
) -> np.ndarray:
    count, height, length, channels = frames.shape
    if min(height, length) > 1:
        return jittered_images(frames, random, strength)

    def noise(deviation: float | np.ndarray, *shape: int) -> np.ndarray:
        return strength * deviation * random.standard_normal((count, *shape), np.float32)

    length *= height
    signals, times = frames.reshape(count, length, channels), np.arange(length, dtype=np.float32)
    times = times + noise(SHIFT * length, 1) + noise(STRETCH, 1) * (times - length / 2)
    parts, wholes = np.modf(times.clip(0, length - 1)[..., None])
    before, after = (
        np.take_along_axis(signals, np.minimum(wholes.astype(int) + k, length - 1), axis=1)
        for k in (0, 1)
    )
    if np.mean(np.diff(signals, axis=1) ** 2) > signals.var(axis=1).mean():
        parts = parts.round()  # neighbours have little in common, and a blend is like neither
    mean = signals.mean(axis=1, keepdims=True)
    signals = mean + (before + parts * (after - before) - mean) * np.exp(noise(GAIN, 1, channels))
    signals += noise(OFFSET * spread, 1, channels) + noise(NOISE * spread, length, channels)
    return signals.reshape(frames.shape)
