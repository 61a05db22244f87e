"""The training samples, with jittered copies if they are images, and a batch for each sweep."""

from collections import deque
from collections.abc import Callable

import numpy as np
from numba import njit

from modpla.tools.learn.loss import Batch, chances_of
from modpla.tools.learn.model import Model

# Gives packed rows for freshly distorted copies of the samples at these indices.
Jitter = Callable[[np.ndarray, np.random.Generator], np.ndarray]

BATCH = 70_000
COPIES = 6
FORGIVENESS = 0.3  # a copy may be distorted past recognition, so hopeless ones count for less
# Standard deviations: of the linear map, of the shift as a share of the side, of the log contrast.
STRETCH, SHEAR, SHIFT, CONTRAST = 0.05, 0.065, 0.02, 0.16


class Samples:
    def __init__(
        self, rows: np.ndarray, classes: np.ndarray, chosen: np.ndarray, jitter: Jitter | None
    ) -> None:
        self.rows, self.classes = rows[chosen], classes[chosen].astype(np.int32)
        self._chosen, self._jitter = chosen, jitter
        self._copies: deque[np.ndarray] = deque(maxlen=COPIES)
        count = len(chosen) * (1 + COPIES * (jitter is not None))
        self.draw_size = 512 * int(np.clip(count // 2048, 2, 8))

    def pool(self) -> np.ndarray:
        return np.vstack([self.rows, *self._copies])

    def batch(self, model: Model, random: np.random.Generator) -> Batch:
        """Nearly all the samples that the model finds hard, and a few that stand for the rest."""
        if self._jitter:
            for _ in range(max(1, 2 - len(self._copies))):
                self._copies.append(self._jitter(self._chosen, random))
        rows, repeats = self.pool(), 1 + len(self._copies)
        classes, scores = np.tile(self.classes, repeats), model.scores(rows)
        right = chances_of(scores)[classes, np.arange(len(rows))].astype(float)
        importance = (right + 1e-3) ** (FORGIVENESS if self._jitter else 0) / repeats
        odds = np.sqrt(1 - right.clip(max=1)) + 0.02
        for _ in range(4):
            odds = np.minimum(1, odds * BATCH / odds.sum())
        if len(rows) <= BATCH:
            odds[:] = 1
        kept = np.flatnonzero(random.random(len(rows)) < odds)
        return Batch(rows[kept], classes[kept], (importance / odds)[kept], scores[:, kept])


def jittered(images: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each of the (count, height, width, channels) images under a small random affine map."""
    count, height, width, _ = images.shape
    spread = [STRETCH, SHEAR, SHIFT * height, SHEAR, STRETCH, SHIFT * width, CONTRAST]
    return _warp(images.astype(np.float32), random.normal(0, spread, (count, 7)).astype(np.float32))


@njit(cache=True, fastmath=True)
def _warp(images: np.ndarray, maps: np.ndarray) -> np.ndarray:
    count, height, width, channels = images.shape
    warped = np.empty_like(images)
    for index in range(count):
        yy, yx, y0, xy, xx, x0, contrast = maps[index]
        image, gain = images[index], np.exp(contrast)
        for row in range(height):
            for column in range(width):
                y, x = row - (height - 1) / 2, column - (width - 1) / 2
                y, x = row + yy * y + yx * x + y0, column + xy * y + xx * x + x0
                y, x = min(max(y, 0), height - 1.0001), min(max(x, 0), width - 1.0001)
                top, left = np.uint32(y), np.uint32(x)
                below, right = np.uint32(top + 1), np.uint32(left + 1)
                y, x = y - top, x - left
                for k in range(channels):
                    upper = image[top, left, k] * (1 - x) + image[top, right, k] * x
                    lower = image[below, left, k] * (1 - x) + image[below, right, k] * x
                    warped[index, row, column, k] = gain * (upper * (1 - y) + lower * y)
    return warped
