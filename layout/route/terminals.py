"""What nets must reach: the cells' pins, the ports and, where needed, antenna diodes.

Each is a terminal: a node of its own, joined to the grid by its accesses. Terminals that are
interchangeable, such as the literals of one strip, form a group. A net asks for a group, and
negotiates with the others for one of its terminals.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from modpla.layout.cells import Access, Cell
from modpla.layout.floorplan.floor import Floor
from modpla.layout.geometry import Box, centred
from modpla.layout.netlist import Instance, Netlist
from modpla.layout.physical import Site
from modpla.layout.process import Process
from modpla.layout.route.grid import UNIT, Grids

# How a route meets a terminal: on a cell's own metal, through a via that the route adds, at the
# edge, at a pin whose place is given, or at a diode.
ON_METAL, BY_VIA, AT_EDGE, AT_FIXED_PIN, AT_DIODE = range(5)
EDGE_GROUP, DIODE_GROUP = 0, 1

# `extra` is a second node that the access claims, or -1. `next` chains the accesses of one node.
ACCESS_ROW = np.dtype([(n, "i4") for n in ("node", "extra", "terminal", "next", "level", "x", "y")])
# A terminal with diffusion `is_drained` of an antenna's charge. So is one that `has_well_diode`,
# if its net may use those. It `is_off_contact` if a via on it may lie only partly over a contact.
TERMINAL_ROW = np.dtype(
    [(name, "i4") for name in ("start", "end", "group", "kind", "instance", "pin")]
    + [
        ("gate_area", "f4"),
        *((name, "?") for name in ("is_drained", "has_well_diode", "is_off_contact")),
    ],
    align=True,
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
    gate_area: float = 0  # µm²
    is_drained: bool = False
    has_well_diode: bool = False
    is_off_contact: bool = True


def list_terminals(
    netlist: Netlist,
    sites: Sequence[Site],
    floor: Floor,
    grids: Grids,
) -> Terminals:
    fixed_pins = {pin.name: pin for pin in floor.fixed_pins}
    groups = [list(_edge_terminals(floor, grids)), list(_diode_terminals(sites, floor))]
    wanted: dict[str, list[int]] = defaultdict(list)
    for i, (instance, site) in enumerate(zip(netlist.instances, sites, strict=True)):
        for pins in _pin_groups(instance):
            for pin in pins:
                wanted[instance.nets[pin]].append(len(groups))
            groups.append(
                [_cell_terminal(floor.process, i, instance.cell, site, pin) for pin in pins]
            )
    for port in (*netlist.inputs, *netlist.outputs):
        if port not in fixed_pins:
            wanted[port].append(EDGE_GROUP)
        elif port in wanted:
            wanted[port].append(len(groups))
            _, layer, box, has_gate = fixed_pins[port]
            level = floor.process.stack.level(layer)
            access = level, (box.left + box.right) // 2, max(box.top, grids[level].stops[0])
            gate_area = has_gate * floor.process.library.inverters[1].gate_area(0) / 2e6
            groups.append([_Terminal(AT_FIXED_PIN, [access], -1, -1, gate_area, has_gate)])
    return Terminals(*_tabulate(groups, floor, grids), dict(wanted))


def _pin_groups(instance: Instance) -> list[tuple[int, ...]]:
    nets = instance.nets
    groups = [g for g in instance.cell.symmetric if len({nets[pin] for pin in g}) == len(g)]
    grouped = {pin for group in groups for pin in group}
    return groups + [(pin,) for pin in range(len(nets)) if pin not in grouped]


@cache
def _pin_facts(process: Process, cell: Cell, pin: int) -> tuple[int, int, tuple]:
    """How it is met, on which level, and what it means to an antenna."""
    layer, stack = cell.access[pin][0].layer, process.stack
    kind = BY_VIA if layer in process.layers.vias else ON_METAL
    level = stack.column_level if kind == BY_VIA else stack.level(layer)
    is_output = pin >= len(cell.inputs)
    drains = is_output, pin in dict(cell.well_diodes)
    return kind, level, (cell.gate_area(pin) / 1e6, *drains, _is_off_contact(process, cell, pin))


def _is_off_contact(process: Process, cell: Cell, pin: int) -> bool:
    below, via = (process.layers.contact, *process.layers.vias)[process.stack.pin_level :][:2]
    inner, outer = map(process.rules.enclosed_width, (below, via))
    contacts = [box for layer, box in cell.shapes if layer == below]
    return any(
        outer - inner
        <= max(abs(b.left + b.right - 2 * x), abs(b.bottom + b.top - 2 * y))
        < outer + inner
        for _, x, y in cell.access[pin]
        for b in contacts
    )


def _cell_terminal(process: Process, index: int, cell: Cell, site: Site, pin: int) -> _Terminal:
    kind, level, antenna = _pin_facts(process, cell, pin)
    accesses: list[tuple] = [(level, *site.point(x, y)) for _, x, y in cell.access[pin]]
    return _Terminal(kind, accesses, index, pin, *antenna)


def _edge_terminals(floor: Floor, grids: Grids) -> Iterator[_Terminal]:
    """Anticlockwise from the origin."""
    upright, sideways = floor.process.stack.column_level, floor.process.stack.side_level
    xs, ys = grids[upright].tracks[1:-1].tolist(), grids[sideways].tracks.tolist()
    margins = floor.margins
    for margin, spots in (
        (margins.bottom, [(upright, x, 0) for x in xs]),
        (margins.right, [(sideways, floor.width, y) for y in ys]),
        (margins.top, [(upright, x, floor.height) for x in reversed(xs)]),
        (margins.left, [(sideways, 0, y) for y in reversed(ys)]),
    ):
        if margin < NEAR_EDGE:
            yield from (_Terminal(AT_EDGE, [spot]) for spot in spots)


def _diode_terminals(sites: Sequence[Site], floor: Floor) -> Iterator[_Terminal]:
    frame, level = floor.frame, floor.process.stack.pin_level
    is_free = np.ones((floor.rows, floor.columns), bool)
    is_free[:, floor.taps] = False
    row_of = {bottom: row for row, bottom in enumerate(floor.row_bottoms)}
    for box, *_ in sites:
        left, right = ((x - floor.x(0)) // frame.pitch for x in (box.left, box.right))
        is_free[row_of[box.bottom], left:right] = False
    for row, bottom in enumerate(floor.row_bottoms):
        heights = [bottom + frame.tracks[0], bottom + frame.tracks[-1]]
        if not frame.well_takes_diodes:
            heights = [heights[row % 2]]
        for start, end in np.flatnonzero(np.diff(is_free[row])).reshape(-1, 2).tolist():
            for middle in range(start + 2, end + 1, frame.diode_columns):
                for y in heights:
                    yield _Terminal(AT_DIODE, [(level, floor.x(middle), y)], is_drained=True)


def _tabulate(
    groups: list[list[_Terminal]], floor: Floor, grids: Grids
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    stack = floor.process.stack
    listed = [terminal for group in groups for terminal in group]
    terminals = np.zeros(len(listed), TERMINAL_ROW)
    for field in set(_Terminal._fields) - {"accesses"}:
        terminals[field] = [getattr(terminal, field) for terminal in listed]
    table = np.zeros(len(groups), GROUP_ROW)
    terminals["group"] = _nest(table, [len(group) for group in groups])
    owners = _nest(terminals, [len(terminal.accesses) for terminal in listed])

    accesses = np.zeros(len(owners), ACCESS_ROW)
    accesses["terminal"], accesses["extra"] = owners, -1
    spots = np.array([access for terminal in listed for access in terminal.accesses])
    accesses["level"], accesses["x"], accesses["y"] = spots.T
    kinds = terminals["kind"][owners]
    for level, grid in enumerate(grids):
        here = np.flatnonzero(accesses["level"] == level)
        _, x, y = spots[here].T
        node = accesses["node"][here] = grid.node(x, y)
        stop = grid.stops[(node - grid.first) % len(grid.stops)]
        side = np.sign((x if grid.is_horizontal else y) - stop)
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
    table["level"][[EDGE_GROUP, DIODE_GROUP]] = stack.column_level, stack.pin_level
    return accesses, terminals, table


def _nest(parents: np.ndarray, counts: list[int]) -> np.ndarray:
    """Gives each parent its range of children, and returns each child's parent."""
    parents["end"] = np.cumsum(counts)
    parents["start"] = parents["end"] - counts
    return np.repeat(np.arange(len(counts)), counts)


def nodes_in_cells(netlist: Netlist, sites: Sequence[Site], grids: Grids) -> np.ndarray:
    """The nodes that are too near the cells' metal, and are not on a pin."""
    stack, nodes = netlist.process.stack, []
    for level in (stack.pin_level, stack.column_level):
        spots = [
            site.point(*_covered(netlist.process, instance.cell, level))
            for instance, site in zip(netlist.instances, sites, strict=True)
        ]
        nodes.append(grids[level].node(*map(np.concatenate, zip(*spots, strict=True))))
    return np.concatenate(nodes)


@cache
def _covered(process: Process, cell: Cell, level: int) -> tuple[np.ndarray, np.ndarray]:
    frame, metal = process.frame, process.stack[level].layer
    pins = {access for pin in cell.access for access in pin}
    reach_x, reach_y = (metal.space + side // 2 for side in process.stack[level].pad)
    boxes = [box for layer, box in cell.shapes if layer == metal]
    if level == process.stack.pin_level:
        boxes += [centred(x, y, *frame.pad) for layer, x, y in pins if layer in process.layers.vias]
    spots = [
        (x, y)
        for x in range(0, (cell.columns + 1) * frame.pitch, frame.pitch)
        for y in frame.tracks
        if Access(metal, x, y) not in pins
        and any(
            b.left - reach_x < x < b.right + reach_x and b.bottom - reach_y < y < b.top + reach_y
            for b in boxes
        )
    ]
    xs, ys = np.array(spots, int).reshape(-1, 2).T
    return xs, ys
