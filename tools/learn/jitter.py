"""Slightly changed copies of the samples, which teach a network to carry over to their likes."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from modpla.chip.compiled import compiled
from modpla.tools.data.encoding import Encoding
from modpla.tools.learn.bits import pack_rows

# Gives packed rows for freshly distorted copies of the samples at these indices.
Jitter = Callable[[np.ndarray, np.random.Generator], np.ndarray]

# Standard deviations: of the linear map, of the shift as a share of the side, of the log contrast.
STRETCH, SHEAR, SHIFT, CONTRAST = 0.05, 0.065, 0.02, 0.16
NOISE = 0.12  # and of a number, once its column has been ranked onto a standard normal curve
VALUES_AT_ONCE = 2**19


def image_jitter(images: np.ndarray, encoding: Encoding) -> Jitter:
    """Each image under a small random affine map and change of contrast."""
    images = images.reshape(*images.shape[:3], -1)
    low = np.float32(images.min())
    cuts = np.array([test.above for test in encoding.inputs if test.column == 0], np.float32) - low

    def bits(chosen: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return jittered_images(images[chosen].astype(np.float32) - low, random)[..., None] > cuts

    return _packed(bits, len(encoding.inputs))


def jittered_images(
    images: np.ndarray, random: np.random.Generator, strength: float = 1.0
) -> np.ndarray:
    """The images are float32, by rows, columns and channels, and black is 0."""
    count, height, width, _ = images.shape
    spread = [STRETCH, SHEAR, SHIFT * height, SHEAR, STRETCH, SHIFT * width, CONTRAST]
    maps = (strength * random.normal(0, spread, (count, 7))).astype(np.float32)
    return _warp(np.ascontiguousarray(images), maps)


def table_jitter(vectors: np.ndarray, encoding: Encoding) -> Jitter | None:
    """Noise on each column of numbers, by rank, so that neither units nor outliers matter."""
    tests = encoding.inputs
    thermometers: dict[int, list[int]] = {}
    for index, test in enumerate(tests):
        if test.above is not None:
            thermometers.setdefault(test.column, []).append(index)
    thermometers = {column: run for column, run in thermometers.items() if len(run) > 2}
    if not thermometers:
        return None
    gaps = {test.column: vectors[:, i] == 1 for i, test in enumerate(tests) if test.missing}
    ranks, cuts = [], []
    for column, run in thermometers.items():
        levels = vectors[:, run].sum(axis=1, dtype=np.intp)
        is_absent = gaps.get(column, np.zeros(len(levels), bool))
        shares = np.bincount(levels[~is_absent], minlength=len(run) + 1) / np.sum(~is_absent)
        below = np.cumsum(shares)
        ranks.append(np.where(is_absent, -np.inf, ndtri(below - shares / 2)[levels]))
        cuts.append(ndtri(below[:-1]).astype(np.float32))
    table = np.column_stack(ranks).astype(np.float32)

    def bits(chosen: np.ndarray, random: np.random.Generator) -> np.ndarray:
        copies, values = vectors[chosen], table[chosen]
        values += NOISE * random.standard_normal(values.shape, np.float32)
        for run, column, cut in zip(thermometers.values(), values.T, cuts, strict=True):
            copies[:, run[0] : run[-1] + 1] = column[:, None] > cut
        return copies

    return _packed(bits, len(tests))


def _packed(bits: Jitter, inputs: int) -> Jitter:
    def rows(chosen: np.ndarray, random: np.random.Generator) -> np.ndarray:
        parts = np.array_split(chosen, 1 + len(chosen) * inputs // VALUES_AT_ONCE)
        return np.vstack([pack_rows(bits(part, random).reshape(-1, inputs)) for part in parts])

    return rows


@compiled(fastmath=True)
def _warp(images: np.ndarray, maps: np.ndarray) -> np.ndarray:
    count, height, width, channels = images.shape
    warped = np.empty_like(images)
    rows, columns = np.divmod(np.arange(height * width), width)
    rows, columns = rows.astype(np.float64), columns.astype(np.float64)
    corners, downs, acrosses = np.empty(len(rows), np.int32), rows.copy(), rows.copy()
    for index in range(count):
        yy, yx, y0, xy, xx, x0, contrast = maps[index]
        # Finding where each pixel comes from is a loop of its own, so that it can be vectorised.
        for pixel in range(len(rows)):
            row, column = rows[pixel], columns[pixel]
            y, x = row - (height - 1) / 2, column - (width - 1) / 2
            y, x = row + yy * y + yx * x + y0, column + xy * y + xx * x + x0
            y, x = min(max(y, 0), height - 1.0001), min(max(x, 0), width - 1.0001)
            top, left = np.int32(y), np.int32(x)
            corners[pixel], downs[pixel], acrosses[pixel] = top * width + left, y - top, x - left
        image, copy = images[index].reshape(-1, channels), warped[index].reshape(-1, channels)
        gain = np.exp(contrast)
        for k in range(channels):
            for pixel in range(len(rows)):
                above, below = np.uint32(corners[pixel]), np.uint32(corners[pixel] + width)
                y, x = downs[pixel], acrosses[pixel]
                upper = image[above, k] * (1 - x) + image[np.uint32(above + 1), k] * x
                lower = image[below, k] * (1 - x) + image[np.uint32(below + 1), k] * x
                copy[pixel, k] = gain * (upper * (1 - y) + lower * y)
    return warped
