"""The measurements that rules are made of. Each returns the rectangles that fall short."""

from collections.abc import Iterator

import klayout.db as db
import numpy as np

from modpla.layout.process.rules import Enclosure
from modpla.layout.verify.rectangles import Rectangles, closer_than, covered, grown
from modpla.layout.verify.shapes import box_of

Findings = Iterator[tuple[str, Rectangles]]  # each rule, with where it is broken


def places(markers: db.Region | db.EdgePairs | db.Edges) -> Rectangles:
    return np.array([box_of(marker) for marker in markers.each()], np.int64).reshape(-1, 4)


def outline(region: db.Region) -> db.Edges:
    """Spaces are measured between edges: between polygons, a comb takes a hundred times as long."""
    edges = region.edges()
    edges.merged_semantics = False
    return edges


def too_close(boxes: Rectangles, others: Rectangles, distance: int) -> Rectangles:
    return boxes[closer_than(boxes, others, distance)[0]]


def exposed(boxes: Rectangles, cover: Rectangles, margin: int) -> Rectangles:
    return boxes[~covered(grown(boxes, margin, margin), cover)]


def badly_enclosed(cuts: Rectangles, cover: Rectangles, enclosure: Enclosure) -> Rectangles:
    around, ends = enclosure
    upright = cuts[~covered(grown(cuts, ends, around), cover)]
    return upright[~covered(grown(upright, around, ends), cover)]
