"""The softmax loss of a batch of frames, to whose logits a term adds once for each firing."""

from typing import NamedTuple

import numpy as np

from modpla.chip.compiled import compiled
from modpla.tools.learn.loss import _log

LARGEST_EXPONENT, LEAST_CHANCE = 30.0, np.float32(1e-18)  # keep products within float32


class Batch(NamedTuple):
    rows: np.ndarray  # the bits of each frame
    blocks: np.ndarray  # the same, from `blocks_of`
    classes: np.ndarray
    importance: np.ndarray
    chances: np.ndarray  # frames by classes, kept up to date by `shift`


@compiled(fastmath=True)
def odds_by_change(logits: np.ndarray, most: int) -> np.ndarray:
    """The factors on each class's odds, when a count changes by -most to most."""
    odds = np.ones((2 * most + 1, len(logits)), np.float32)
    for output, logit in enumerate(logits):
        for change in range(-most, most + 1 if logit else -most):
            exponent = min(max(logit * change, -LARGEST_EXPONENT), LARGEST_EXPONENT)
            odds[most + change, output] = np.exp(exponent)
    return odds


@compiled(fastmath=True, error_model="numpy", inline="always")
def loss_change(
    batch: Batch, frame: int, logits: np.ndarray, odds: np.ndarray, change: int
) -> np.float32:
    total, row = np.float32(0), np.uint64(len(odds) // 2 + change)
    for output in range(odds.shape[1]):
        total += batch.chances[frame, output] * odds[row, output]
    return batch.importance[frame] * _log(total / odds[row, batch.classes[frame]])


@compiled(fastmath=True)
def loss_of_shift(batch: Batch, logits: np.ndarray, changes: np.ndarray) -> float:
    """How the loss would change under `shift`."""
    odds, loss = odds_by_change(logits, np.abs(changes).max()), 0.0
    for frame in _non_zero(changes):
        loss += loss_change(batch, frame, logits, odds, changes[frame])
    return loss


@compiled(fastmath=True, error_model="numpy")
def shift(batch: Batch, logits: np.ndarray, changes: np.ndarray) -> None:
    """Add the logits to each frame, as many times as its count changes."""
    odds, chances = odds_by_change(logits, np.abs(changes).max()), batch.chances
    for frame in _non_zero(changes):
        total, row = np.float32(0), np.uint64(len(odds) // 2 + changes[frame])
        for output in range(len(logits)):
            chances[frame, output] *= odds[row, output]
            total += chances[frame, output]
        for output in range(len(logits)):
            chances[frame, output] = max(chances[frame, output] / total, LEAST_CHANCE)


@compiled(fastmath=True)
def slopes(batch: Batch, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each class, the loss's slope and curvature in a logit that each firing adds."""
    class_count = batch.chances.shape[1]
    slope, curvature = np.zeros(class_count, np.float32), np.zeros(class_count, np.float32)
    for frame in _non_zero(counts):
        count = np.float32(counts[frame])
        once = batch.importance[frame] * count
        for output in range(class_count):
            chance = batch.chances[frame, output]
            slope[output] += once * chance
            curvature[output] += once * count * (chance - chance * chance)
        slope[batch.classes[frame]] -= once
    return slope, curvature


@compiled
def _non_zero(values: np.ndarray) -> np.ndarray:
    """`np.flatnonzero` without a branch, which would be mispredicted half of the time."""
    indices, found = np.empty(len(values) + 1, np.uint32), np.uint64(0)
    for index in range(len(values)):
        indices[found] = index
        found += np.uint64(values[index] != 0)
    return indices[:found]
