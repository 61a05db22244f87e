"""Turns a netlist on a floor into the annealer's arrays."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from modpla.layout.cells import Cell
from modpla.layout.floorplan.floor import Floor
from modpla.layout.macro import Pin
from modpla.layout.netlist import Netlist
from modpla.layout.place import anneal, tours

DELICATE_WEIGHT = 5
LARGEST_NET = 48  # pins; a larger net runs everywhere, wherever its cells are


def tabulate(
    netlist: Netlist,
    floor: Floor,
    spots: np.ndarray,
    fixed_pins: Mapping[str, Pin],
    lines: Mapping[str, str],
) -> tuple[anneal.State, list[str]]:
    """Returns the state, and the name of each net that it numbers."""
    instances, frame = netlist.instances, floor.frame
    cells = np.zeros(len(instances), anneal.CELL)
    cells["width"] = [instance.cell.columns for instance in instances]
    counts = [len(instance.nets) for instance in instances]
    cells["end_pin"] = np.cumsum(counts)
    cells["first_pin"] = cells["end_pin"] - counts

    numbers: dict[str, int] = {}
    pins = np.zeros(sum(counts), anneal.PIN)
    pins["cell"] = np.repeat(np.arange(len(cells)), counts)
    pins["offset"] = [
        offset for instance in instances for offset in _offsets(instance.cell, frame.pitch)
    ]
    pins["net"] = [numbers.setdefault(net, len(numbers)) for i in instances for net in i.nets]

    tour_of = np.array(
        [numbers.setdefault(lines.get(net, net), len(numbers)) for net in [*numbers]]
    )
    anchors = {numbers[name]: pin for name, pin in fixed_pins.items() if name in numbers}
    stops, nets = _tours(pins, tour_of[pins["net"]], anchors, floor)
    for port in {*netlist.inputs, *netlist.outputs} & numbers.keys() - fixed_pins.keys():
        nets["port"][numbers[port]] = 1

    nets["weight"][[numbers[name] for name in netlist.delicate]] *= DELICATE_WEIGHT

    segments, members, segment_of_column = _fill_segments(cells, floor, spots)
    xs = np.arange(floor.columns + 1) * frame.pitch / 1000
    ys = np.append(floor.row_centres, floor.row_bottoms[-1] + frame.height) - floor.margins.bottom
    state = anneal.State(
        *(cells, pins, stops, nets, _swaps(netlist, cells), segments, members, segment_of_column),
        *(xs.astype(np.float32), (ys / 1000).astype(np.float32)),
        np.zeros((floor.rows, floor.columns), np.float32),
    )
    anneal.settle(state, 3)
    return state, list(numbers)


@cache
def _offsets(cell: Cell, pitch: int) -> list[int]:
    """The router chooses among symmetric pins, so they all count as lying in their midst."""
    peers = {pin: group for group in cell.symmetric for pin in group}
    return [
        round(np.mean([a.x for peer in peers.get(pin, [pin]) for a in cell.access[peer]]) / pitch)
        for pin in range(len(cell.pins))
    ]


def _tours(
    pins: np.ndarray, tour_of_pin: np.ndarray, anchors: Mapping[int, Pin], floor: Floor
) -> tuple[np.ndarray, np.ndarray]:
    kept = np.flatnonzero(np.bincount(tour_of_pin)[tour_of_pin] <= LARGEST_NET)
    stops = np.zeros(len(kept) + len(anchors), tours.STOP)
    stops["net"] = [*tour_of_pin[kept].tolist(), *anchors]
    stops["pin"] = [*kept.tolist(), *[-1] * len(anchors)]
    stops["x"][len(kept) :] = [pin.box.left / 1000 for pin in anchors.values()]
    stops["y"][len(kept) :] = [(p.box.top - floor.margins.bottom) / 1000 for p in anchors.values()]
    stops = stops[np.argsort(stops["net"], kind="stable")]
    pins["stop"] = -1
    pins["stop"][stops["pin"][stops["pin"] >= 0]] = np.flatnonzero(stops["pin"] >= 0)

    sizes = np.bincount(stops["net"], minlength=tour_of_pin.max() + 1)
    nets = np.zeros(len(sizes), tours.NET)
    nets["end"] = np.cumsum(sizes)
    nets["start"] = nets["end"] - sizes
    nets["weight"] = tours.tour_weights(sizes)
    start, size = nets["start"][stops["net"]], sizes[stops["net"]]
    for link, step in (("next", 1), ("previous", -1)):
        stops[link] = start + (np.arange(len(stops)) - start + step) % size
    return stops, nets


def _swaps(netlist: Netlist, cells: np.ndarray) -> np.ndarray:
    swaps: list[tuple[int, int, int]] = []
    for group in netlist.swaps:
        start, end = len(swaps), len(swaps) + len(group)
        swaps += [(cells["first_pin"][gate] + position, start, end) for gate, position in group]
    return np.array(swaps, anneal.SWAP)


def _fill_segments(
    cells: np.ndarray, floor: Floor, spots: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Deals the cells out evenly, in the order of their spots: first to rows, then to segments."""
    bounds = floor.segments
    segments = np.zeros(floor.rows * len(bounds), anneal.SEGMENT)
    segments["start"], segments["end"] = np.tile(bounds, (floor.rows, 1)).T
    segments["row"] = np.arange(len(segments)) // len(bounds)
    members = np.zeros((len(segments), floor.frame.tap_columns), np.int32)
    segment_of_column = np.searchsorted(floor.taps[1:-1], np.arange(floor.columns))

    def shares(order: np.ndarray) -> np.ndarray:
        widths = cells["width"][order]
        return (np.cumsum(widths) - widths / 2) / max(widths.sum(), 1)

    upwards = np.argsort(spots[:, 1], kind="stable")
    rows = (shares(upwards) * floor.rows).astype(int)
    for row, unordered in enumerate(np.split(upwards, np.searchsorted(rows, range(1, floor.rows)))):
        order = unordered[np.argsort(spots[unordered, 0], kind="stable")]
        centres = (shares(order) * floor.columns).astype(int)
        cells["column"][order] = centres - cells["width"][order] // 2
        cells["segment"][order] = row * len(bounds) + segment_of_column[centres]
        for cell, segment in zip(order.tolist(), cells["segment"][order].tolist(), strict=True):
            members[segment, segments["count"][segment]] = cell
            segments["count"][segment] += 1
    segments["fill"] = np.bincount(cells["segment"], cells["width"], len(segments))
    return segments, members, segment_of_column
