"""One layer's polygons, both as KLayout and as NumPy sees them."""

from functools import cached_property
from typing import Any

import klayout.db as db
import numpy as np
from numpy.typing import NDArray

from modpla.layout.geometry import Box
from modpla.layout.verify.rectangles import Rectangles, meeting, sizes
from modpla.layout.verify.transistors import Indices, connected_groups

_PUNCTUATION = str.maketrans("(),;", "    ")


def box_of(thing: Any) -> Box:
    """The bounding box of any of KLayout's objects."""
    box = thing.bbox()
    return Box(box.left, box.bottom, box.right, box.top)


class Shapes:
    """Merged polygons, and the same polygons cut into rectangles that do not overlap."""

    def __init__(self, region: db.Region) -> None:
        self.region = region

    @cached_property
    def boxes(self) -> Rectangles:
        slabs = self.region.decompose_trapezoids_to_region()
        # As text, the corners reach NumPy four times as fast as through a Python object each.
        text = slabs.to_s(slabs.count() + 1).translate(_PUNCTUATION)
        corners = np.fromstring(text, np.int64, sep=" ").reshape(-1, 4, 2)
        return np.hstack([corners[:, 0], corners[:, 2]])

    @cached_property
    def _seams(self) -> tuple[NDArray, NDArray, NDArray]:
        one, other, x, y = meeting(self.boxes, self.boxes)
        seams = (one < other) & (x + y > 0)
        return one[seams], other[seams], (x + y)[seams]

    @cached_property
    def polygon(self) -> Indices:
        """The polygon that each rectangle is part of."""
        return connected_groups(len(self.boxes), *self._seams[:2])

    def __len__(self) -> int:
        return int(self.polygon.max(initial=-1)) + 1

    def areas(self) -> NDArray:
        return np.bincount(self.polygon, sizes(self.boxes).prod(axis=1))

    def perimeters(self) -> NDArray:
        one, _, lengths = self._seams
        inner = np.bincount(self.polygon[one], lengths, len(self))
        return 2 * (np.bincount(self.polygon, sizes(self.boxes).sum(axis=1)) - inner)
