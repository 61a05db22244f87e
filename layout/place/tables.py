"""Turns a netlist on a floor into the annealer's arrays."""

from functools import cache

import numpy as np

from modpla.layout.cells import Cell
from modpla.layout.floorplan.floor import Floor
from modpla.layout.place import Placement, anneal, tours
from modpla.layout.place.estimate import estimate_wires
from modpla.layout.place.rows import deal
from modpla.layout.place.trees import NO_PIN, Trees

LONGEST_TOUR = 24  # stops; a move takes time in proportion, so a larger net is toured in clusters


def tabulate(placement: Placement, weights: np.ndarray) -> anneal.State:
    """`weights` are what a micron of each net costs."""
    netlist, floor, table = placement.netlist, placement.floor, placement.pins
    instances, frame = netlist.instances, floor.frame
    cells = np.zeros(len(instances), anneal.CELL)
    cells["width"] = [instance.cell.columns for instance in instances]
    cells["first_pin"], cells["end_pin"] = table.starts[:-1], table.starts[1:]
    pins = np.zeros(len(table.net), anneal.PIN)
    pins["cell"], pins["net"] = table.cell, table.net
    pins["offset"] = [offset for i in instances for offset in _offsets(i.cell, frame.pitch)]

    stops, nets = _tours(placement, weights)
    pins["stop"][stops["pin"][stops["pin"] >= 0]] = np.flatnonzero(stops["pin"] >= 0)
    segments, members, segment_of_column = _fill_segments(cells, floor, placement.spots)
    xs, ys = floor.in_core(
        floor.x(0) + frame.pitch * np.arange(floor.columns + 1), floor.row_centres
    )
    state = anneal.State(
        *(cells, pins, stops, nets, table.swaps(netlist), segments, members, segment_of_column),
        *(xs.astype(np.float32), np.append(ys, floor.core_microns[1]).astype(np.float32)),
        np.zeros((floor.rows, floor.columns), np.float32),
    )
    anneal.settle(state, 3)
    return state


@cache
def _offsets(cell: Cell, pitch: int) -> list[int]:
    """The router chooses among symmetric pins, so they all count as lying in their midst."""
    peers = {pin: group for group in cell.symmetric for pin in group}
    return [
        round(np.mean([a.x for peer in peers.get(pin, [pin]) for a in cell.access[peer]]) / pitch)
        for pin in range(len(cell.pins))
    ]


def _tours(placement: Placement, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stops and the tours. A tour that must reach a free port is drawn to the edge."""
    trees = estimate_wires(placement)
    is_fixed = placement.pins.are_named(pin.name for pin in placement.floor.fixed_pins)
    is_port = trees.stops.pin == NO_PIN
    cluster = _clusters(trees)
    kept = np.flatnonzero(~is_port | is_fixed[trees.stops.net])
    kept = kept[np.argsort(cluster[kept], kind="stable")]
    stops = np.zeros(len(kept), tours.STOP)
    stops["net"], stops["pin"] = cluster[kept], trees.stops.pin[kept]
    stops["x"], stops["y"] = stops["home_x"], stops["home_y"] = trees.points[kept].T

    sizes = np.bincount(stops["net"], minlength=cluster.max() + 1)
    nets = np.zeros(len(sizes), tours.NET)
    nets["end"] = np.cumsum(sizes)
    nets["start"] = nets["end"] - sizes
    nets["weight"][cluster] = weights[trees.stops.net]
    leaving = is_port & ~is_fixed[trees.stops.net]
    nets["port"][cluster[leaving]] = weights[trees.stops.net[leaving]]
    nets["weight"] *= tours.tour_weights(sizes)
    start, size = nets["start"][stops["net"]], sizes[stops["net"]]
    for link, step in (("next", 1), ("previous", -1)):
        stops[link] = start + (np.arange(len(stops)) - start + step) % size
    return stops, nets


def _clusters(trees: Trees) -> np.ndarray:
    """Numbers each stop's tour, halving large nets across their longer sides."""
    cluster = trees.stops.net.copy()
    while (sizes := np.bincount(cluster)).max() > LONGEST_TOUR:
        large = np.flatnonzero(sizes[cluster] > LONGEST_TOUR)
        large = large[np.argsort(cluster[large], kind="stable")]
        starts = np.flatnonzero(np.diff(cluster[large], prepend=-1))
        for number, members in enumerate(np.split(large, starts[1:]), len(sizes)):
            points = trees.points[members]
            order = np.argsort(points[:, np.argmax(np.ptp(points, axis=0))], kind="stable")
            cluster[members[order[len(order) // 2 :]]] = number
    return cluster


def _fill_segments(
    cells: np.ndarray, floor: Floor, spots: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The segments, the cells in each, and the segment of each column within a row."""
    bounds = floor.segments
    segments = np.zeros(floor.rows * len(bounds), anneal.SEGMENT)
    segments["start"], segments["end"] = np.tile(bounds, (floor.rows, 1)).T
    segments["row"] = np.arange(len(segments)) // len(bounds)
    members = np.zeros((len(segments), floor.frame.tap_columns), np.int32)
    segment_of_column = np.searchsorted(floor.taps[1:-1], np.arange(floor.columns))

    rows, centres = deal(spots, cells["width"], floor)
    cells["column"] = centres.astype(int) - cells["width"] // 2
    cells["segment"] = rows * len(bounds) + segment_of_column[centres.astype(int)]
    order = np.lexsort((centres, cells["segment"]))
    segment = cells["segment"][order]
    members[segment, np.arange(len(order)) - segment.searchsorted(segment)] = order
    segments["count"] = np.bincount(segment, minlength=len(segments))
    segments["fill"] = np.bincount(cells["segment"], cells["width"], len(segments))
    return segments, members, segment_of_column
