"""What nets must reach: the cells' pins, the ports and, where needed, antenna diodes.

Each is a terminal: a node of its own, joined to the grid by its accesses. Terminals that are
interchangeable, such as the literals of one strip, form a group. A net asks for a group, and
negotiates with the others for one of its terminals.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from modpla.layout import process
from modpla.layout.cells import frame
from modpla.layout.cells.frame import PITCH, TRACKS
from modpla.layout.design import Access, Box, Cell, Instance, Netlist, Pin, Site
from modpla.layout.floorplan.floor import Floor
from modpla.layout.route.grid import MET1, MET2, MET3, MET4, UNIT, Plane

# How a route meets a terminal: on a cell's own metal, through a via that the route adds, at the
# edge, at a pin whose place is given, or at a diode.
ON_METAL, BY_VIA, AT_EDGE, AT_FIXED_PIN, AT_DIODE = range(5)
EDGE_GROUP, DIODE_GROUP = 0, 1

# `extra` is a second node that the access claims, or -1. `next` chains the accesses of one node.
ACCESS_ROW = np.dtype([(n, "i4") for n in ("node", "extra", "terminal", "next", "level", "x", "y")])
TERMINAL_ROW = np.dtype(
    [(name, "i4") for name in ("start", "end", "group", "kind", "instance", "pin", "drains")]
    + [("gate_area", "f4")]
)
GROUP_ROW = np.dtype(
    [(n, "i4") for n in ("start", "end", "level", "left", "bottom", "right", "top")]
)
FAR = 1 << 20
NEAR_EDGE = 1000  # a side with a wider margin than this holds no ports


class Terminals(NamedTuple):
    accesses: np.ndarray  # by terminal
    terminals: np.ndarray  # by group
    groups: np.ndarray
    wanted: dict[str, list[int]]  # each net's groups, the port last


class _Terminal(NamedTuple):
    kind: int
    accesses: Sequence[tuple[int, int, int]]  # level, x, y
    instance: int = -1
    pin: int = -1
    drains: bool = False
    gate_area: float = 0


def list_terminals(
    netlist: Netlist,
    sites: Sequence[Site],
    floor: Floor,
    planes: tuple[Plane, ...],
    fixed_pins: Mapping[str, Pin],
) -> Terminals:
    groups = [list(_edge_terminals(floor, planes)), list(_diode_terminals(sites, floor))]
    wanted: dict[str, list[int]] = defaultdict(list)
    for i, (instance, site) in enumerate(zip(netlist.instances, sites, strict=True)):
        for pins in _pin_groups(instance):
            for pin in pins:
                wanted[instance.nets[pin]].append(len(groups))
            groups.append([_cell_terminal(i, instance.cell, site, pin) for pin in pins])
    for port in (*netlist.inputs, *netlist.outputs):
        if port not in fixed_pins:
            wanted[port].append(EDGE_GROUP)
        elif port in wanted:
            wanted[port].append(len(groups))
            box = fixed_pins[port].box
            groups.append([_Terminal(AT_FIXED_PIN, [(MET4, (box.left + box.right) // 2, box.top)])])
    return Terminals(*_tabulate(groups, floor, planes), dict(wanted))


def _pin_groups(instance: Instance) -> list[tuple[int, ...]]:
    nets = instance.nets
    groups = [g for g in instance.cell.symmetric if len({nets[pin] for pin in g}) == len(g)]
    grouped = {pin for group in groups for pin in group}
    return groups + [(pin,) for pin in range(len(nets)) if pin not in grouped]


def _on_site(site: Site, x: np.ndarray | int, y: np.ndarray | int) -> tuple:
    box = site.box
    return (
        box.right - x if site.mirror_x else box.left + x,
        box.top - y if site.mirror_y else box.bottom + y,
    )


@cache
def _pin_facts(cell: Cell, pin: int) -> tuple[int, int, float]:
    layer = cell.access[pin][0].layer
    kind = BY_VIA if layer == process.VIA1 else ON_METAL
    return kind, MET1 if layer == process.MET1 else MET2, cell.gate_area(pin)


def _cell_terminal(index: int, cell: Cell, site: Site, pin: int) -> _Terminal:
    kind, level, gate_area = _pin_facts(cell, pin)
    accesses: list[tuple] = [(level, *_on_site(site, x, y)) for _, x, y in cell.access[pin]]
    drains = pin >= len(cell.inputs) or pin in cell.drained
    return _Terminal(kind, accesses, index, pin, drains, gate_area)


def _edge_terminals(floor: Floor, planes: tuple[Plane, ...]) -> Iterator[_Terminal]:
    """Met2 at the bottom and the top, met3 at the sides, anticlockwise from the origin."""
    xs, ys = planes[MET2].tracks[1:-1].tolist(), planes[MET3].tracks.tolist()
    margins = floor.margins
    for margin, spots in (
        (margins.bottom, [(MET2, x, 0) for x in xs]),
        (margins.right, [(MET3, floor.width, y) for y in ys]),
        (margins.top, [(MET2, x, floor.height) for x in reversed(xs)]),
        (margins.left, [(MET3, 0, y) for y in reversed(ys)]),
    ):
        if margin < NEAR_EDGE:
            yield from (_Terminal(AT_EDGE, [spot]) for spot in spots)


def _diode_terminals(sites: Sequence[Site], floor: Floor) -> Iterator[_Terminal]:
    is_free = np.ones((floor.rows, floor.columns), bool)
    is_free[:, floor.taps] = False
    row_of = {bottom: row for row, bottom in enumerate(floor.row_bottoms)}
    for box, *_ in sites:
        left, right = ((x - floor.x(0)) // PITCH for x in (box.left, box.right))
        is_free[row_of[box.bottom], left:right] = False
    for row, bottom in enumerate(floor.row_bottoms):
        for start, end in np.flatnonzero(np.diff(is_free[row])).reshape(-1, 2).tolist():
            for middle in range(start + 2, end + 1, frame.DIODE_COLUMNS):
                for y in (bottom + TRACKS[0], bottom + TRACKS[-1]):
                    yield _Terminal(AT_DIODE, [(MET1, floor.x(middle), y)], drains=True)


def _tabulate(
    groups: list[list[_Terminal]], floor: Floor, planes: tuple[Plane, ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    listed = [terminal for group in groups for terminal in group]
    terminals = np.zeros(len(listed), TERMINAL_ROW)
    for field in ("kind", "instance", "pin", "drains", "gate_area"):
        terminals[field] = [getattr(terminal, field) for terminal in listed]
    table = np.zeros(len(groups), GROUP_ROW)
    terminals["group"] = _nest(table, [len(group) for group in groups])
    owners = _nest(terminals, [len(terminal.accesses) for terminal in listed])

    accesses = np.zeros(len(owners), ACCESS_ROW)
    accesses["terminal"], accesses["extra"] = owners, -1
    spots = np.array([access for terminal in listed for access in terminal.accesses])
    accesses["level"], accesses["x"], accesses["y"] = spots.T
    kinds = terminals["kind"][owners]
    for level, plane in enumerate(planes):
        here = np.flatnonzero(accesses["level"] == level)
        _, x, y = spots[here].T
        node = accesses["node"][here] = plane.node(x, y)
        stop = plane.stops[(node - plane.first) % len(plane.stops)]
        side = np.sign((x if plane.is_horizontal else y) - stop)
        side *= np.select([kinds[here] == BY_VIA, kinds[here] == AT_EDGE], [1, -1])
        accesses["extra"][here] = np.where(side != 0, node + side, -1)

    group_of = terminals["group"][owners]
    table["level"][group_of] = accesses["level"]
    table["left"] = table["bottom"] = FAR
    for side, bound, axis in zip(
        Box._fields, (np.minimum,) * 2 + (np.maximum,) * 2, "xyxy", strict=True
    ):
        bound.at(table[side], group_of, accesses[axis] // UNIT)
    for side, margin, outwards in zip(Box._fields, floor.margins, (-1, -1, 1, 1), strict=True):
        table[side][DIODE_GROUP] = outwards * FAR
        if margin >= NEAR_EDGE:
            table[side][EDGE_GROUP] = outwards * FAR
    table["level"][[EDGE_GROUP, DIODE_GROUP]] = MET2, MET1
    return accesses, terminals, table


def _nest(parents: np.ndarray, counts: list[int]) -> np.ndarray:
    """Gives each parent its range of children, and returns each child's parent."""
    parents["end"] = np.cumsum(counts)
    parents["start"] = parents["end"] - counts
    return np.repeat(np.arange(len(counts)), counts)


def nodes_in_cells(netlist: Netlist, sites: Sequence[Site], met1: Plane) -> np.ndarray:
    """The met1 nodes that are too near the cells' own met1, and are not on their pins."""
    spots = [
        _on_site(site, *_covered(instance.cell))
        for instance, site in zip(netlist.instances, sites, strict=True)
    ]
    return met1.node(*map(np.concatenate, zip(*spots, strict=True)))


@cache
def _covered(cell: Cell) -> tuple[np.ndarray, np.ndarray]:
    pins = {access for pin in cell.access for access in pin}
    reach_x, reach_y = (process.MET1.space + s // 2 for s in (frame.PAD_WIDTH, frame.PAD_HEIGHT))
    boxes = [box for layer, box in cell.shapes if layer == process.MET1]
    boxes += [
        frame.centred(x, y, frame.PAD_WIDTH, frame.PAD_HEIGHT)
        for layer, x, y in pins
        if layer == process.VIA1
    ]
    spots = [
        (x, y)
        for x in range(0, (cell.columns + 1) * PITCH, PITCH)
        for y in TRACKS
        if Access(process.MET1, x, y) not in pins
        and any(
            b.left - reach_x < x < b.right + reach_x and b.bottom - reach_y < y < b.top + reach_y
            for b in boxes
        )
    ]
    xs, ys = np.array(spots, int).reshape(-1, 2).T
    return xs, ys
