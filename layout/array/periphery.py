"""What lies over the array and is placed and routed: the lines' drivers, and the readout."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from modpla.chip.circuit import CLOCK, Region
from modpla.chip.synthesis.array import CARRIES, SUMS
from modpla.layout.array.blocks import Blocks, evaluate_net, line_net
from modpla.layout.geometry import Box, Shape, centred
from modpla.layout.netlist import Instance, Netlist
from modpla.layout.physical import Pin

# The rows that one finger of an inverter drives. Lines have all the high phase to settle in.
ROWS_PER_LINE_FINGER, ROWS_PER_CLOCK_FINGER = 64, 16


def with_line_drivers(netlist: Netlist, blocks: Blocks, x: Sequence[str]) -> Netlist:
    """Adds drivers that suit any weights. `x` names the nets that carry the inputs."""
    inverters, size = blocks.process.library.inverters, blocks.array.size

    def driver(source: str, net: str, fingers: float = 1) -> Instance:
        drive = min((drive for drive in inverters if drive >= fingers), default=max(inverters))
        # Placing would size those of the drivers' region afresh, for the loads that it can see.
        return Instance(inverters[drive], (source, net), Region.PLANE)

    added, sources = [], []
    for net in x:
        sources.append(net)
        if size.complements:
            sources.append(f"array_inverse{len(sources)}")
            added.append(driver(net, sources[-1]))
    lines = [*map(line_net, range(len(sources)))]
    clocks = [*map(evaluate_net, range(len(blocks.strips)))]
    fingers = size.terms / ROWS_PER_LINE_FINGER
    added += [driver(source, line, fingers) for source, line in zip(sources, lines, strict=True)]
    added += [driver(CLOCK, net, size.terms / ROWS_PER_CLOCK_FINGER) for net in clocks]

    instances = sorted([*netlist.instances, *added], key=lambda i: i.region == Region.DRIVERS)
    inputs = (p for p in netlist.inputs if p in blocks.exits or not p.startswith((SUMS, CARRIES)))
    outputs = (*(port for port in netlist.outputs if port not in x), *lines, *clocks)
    return replace(netlist, inputs=tuple(inputs), outputs=outputs, instances=tuple(instances))


def array_pins(blocks: Blocks) -> list[Pin]:
    """Where the array's wires enter the periphery, along its bottom edge.

    Only the sums have no gates in the array: a carry also drives its own adder's second stage.
    """
    wire = blocks.process.stack[blocks.process.stack.column_level]
    return [
        Pin(net, wire.layer, centred(x, wire.pad.height // 2, *wire.pad), not net.startswith(SUMS))
        for net, x in blocks.exits.items()
    ]


def spare_row(blocks: Blocks) -> Iterator[tuple[str, Shape]]:
    """The wires across the row between the two, and an antenna diode on each line and carry.

    The router cannot see how much of their wire lies in the array.
    """
    frame, stack, floor = blocks.process.frame, blocks.process.stack, blocks.floor
    wire = stack[stack.column_level]
    bottom = floor.row_bottoms[-1]
    for net, x in blocks.exits.items():
        half = wire.width // 2
        yield net, (wire.layer, Box(x - half, bottom, x + half, bottom + frame.height))
    carries = (net for net in blocks.exits if net.startswith(CARRIES))
    for number, net in enumerate([*map(line_net, range(blocks.array.line_count)), *carries]):
        for layer, box in blocks.library.line_diode(floor.rows - 1, number):
            yield net, (layer, box.moved(blocks.exits[net], bottom))
