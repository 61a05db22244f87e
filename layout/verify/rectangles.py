"""Bulk questions about rectangles, held as rows of (left, bottom, right, top)."""

import numpy as np
from numpy.typing import NDArray

from modpla.chip.compiled import compiled

Rectangles = NDArray[np.int64]

SMALLEST_BIN = 500


def grown(boxes: Rectangles, x: int, y: int) -> Rectangles:
    return boxes + np.array([-x, -y, x, y])


def sizes(boxes: Rectangles) -> NDArray[np.int64]:
    return boxes[:, 2:] - boxes[:, :2]


def middles(boxes: Rectangles) -> NDArray[np.int64]:
    return (boxes[:, :2] + boxes[:, 2:]) // 2


def meeting(first: Rectangles, second: Rectangles, reach: int = 0) -> tuple[NDArray, ...]:
    """The pairs that lie at most `reach` apart in x and in y.

    Returns their indices, and their overlaps in x and y, which are negative across a gap.
    """
    pairs = np.empty((0, 4), np.int64)
    if len(first) and len(second):
        pairs = _join(np.ascontiguousarray(first), np.ascontiguousarray(second), reach)
    return tuple(pairs.T)


def closer_than(first: Rectangles, second: Rectangles, distance: int) -> tuple[NDArray, NDArray]:
    """The pairs that overlap, or lie less than `distance` apart as the crow flies."""
    one, other, x, y = meeting(first, second, distance)
    close = (np.minimum(x, 0) ** 2 + np.minimum(y, 0) ** 2 < distance**2) | (x > 0) & (y > 0)
    return one[close], other[close]


def covered(probes: Rectangles, disjoint: Rectangles) -> NDArray[np.bool_]:
    """Whether each probe lies wholly under rectangles that do not overlap each other."""
    probe, _, x, y = meeting(probes, disjoint)
    return np.bincount(probe, x * y, len(probes)) >= sizes(probes).prod(axis=1)


def locate(points: NDArray[np.int64], boxes: Rectangles) -> NDArray[np.int64]:
    """For each point, a rectangle that holds it, or -1."""
    found = np.full(len(points), -1)
    point, box, _, _ = meeting(np.hstack([points, points]), boxes)
    found[point] = box
    return found


@compiled
def _join(first: Rectangles, second: Rectangles, reach: int) -> NDArray[np.int64]:
    """Sorts `second` into square bins, and looks up each of `first` there."""
    left, bottom = second[:, 0].min(), second[:, 1].min()
    width, height = second[:, 2].max() - left, second[:, 3].max() - bottom
    side = max(SMALLEST_BIN, int((float(width) * height / len(second)) ** 0.5))
    columns, rows = width // side + 1, height // side + 1

    # The first pass counts each bin's members, and the second files them from the back.
    starts = np.zeros(columns * rows + 1, np.int64)
    members = np.empty(0, np.int64)
    for filing in range(2):
        for index in range(len(second)):
            box = second[index]
            for row in range((box[1] - bottom) // side, (box[3] - bottom) // side + 1):
                for column in range((box[0] - left) // side, (box[2] - left) // side + 1):
                    starts[row * columns + column] += -1 if filing else 1
                    if filing:
                        members[starts[row * columns + column]] = index
        if not filing:
            for place in range(columns * rows):
                starts[place + 1] += starts[place]
            members = np.empty(starts[-1], np.int64)

    pairs = np.empty((0, 4), np.int64)
    for filing in range(2):
        count = 0
        for index in range(len(first)):
            box = first[index]
            x0, y0 = max(box[0] - reach - left, 0), max(box[1] - reach - bottom, 0)
            x1, y1 = min(box[2] + reach - left, width), min(box[3] + reach - bottom, height)
            for row in range(y0 // side, y1 // side + 1):
                for column in range(x0 // side, x1 // side + 1):
                    place = row * columns + column
                    for member in range(starts[place], starts[place + 1]):
                        other = second[members[member]]
                        x = min(box[2], other[2]) - max(box[0], other[0])
                        y = min(box[3], other[3]) - max(box[1], other[1])
                        # A pair may share many bins: it counts in the lowest, leftmost one.
                        if (
                            min(x, y) >= -reach
                            and max(x0, other[0] - left) >= column * side
                            and max(y0, other[1] - bottom) >= row * side
                        ):
                            if filing:
                                pair = pairs[count]
                                pair[0], pair[1], pair[2], pair[3] = index, members[member], x, y
                            count += 1
        if not filing:
            pairs = np.empty((count, 4), np.int64)
    return pairs
