"""Buffering: gives each line the inverters that its wires and loads call for, on this floor.

Clocks get balanced trees. Every other line gets the cheapest inverters along its spanning tree,
where area and delay both have a price, and no driver takes more than its limit.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from modpla.chip.circuit import Region
from modpla.layout.netlist import Instance
from modpla.layout.place import Placement
from modpla.layout.place.clock_tree import clock_tree
from modpla.layout.place.estimate import (
    Prices,
    cell_loads,
    cell_slopes,
    load_slopes,
    pin_loads,
    trees_through,
    wire_ohms,
)
from modpla.layout.place.inverters import INVERTER, LINE, SINK, SOURCE, Wire, insert_inverters
from modpla.layout.place.lines import Lines
from modpla.layout.place.trees import NO_PIN, Stops, Trees, spanning_trees
from modpla.layout.process import Process
from modpla.layout.timing.parasitics import wire_capacitance

# The most load on a driver, in inputs of the smallest inverter. That of an inverter is for each
# unit of its drive, and lets it hold a literal against crosstalk. A clock must also be sharp.
INVERTER_FANOUT, GATE_FANOUT, PORT_FANOUT = 28, 50, 120
STORED_SHARE = 0.45  # of that, for a register, whose output is the bit that crosstalk could flip
CLOCK_FANOUT = 14
OWN_LOAD = 3  # of an inverter, in the same unit: its drains, and the slew of its input
PIN_WIRE = 10.0  # microns of track that an inverter takes, to reach its pins and as an obstacle
DIRECTNESS = 0.15  # of a line's tree
LEAST_URGENCY = 0.01  # as a share of the mean, since any path can become the longest
BUFFER_SHARE = 0.4
ANTENNA_SHARE = 0.6  # of the longest wire that a gate with a diode bears, since routes detour


def buffer(placement: Placement) -> Placement:
    """Replaces all drivers."""
    netlist, pins, process = placement.netlist, placement.pins, placement.netlist.process
    lines = Lines.of(netlist, pins)
    trees = trees_through(placement, lines.stops(pins, netlist.inputs))
    inverters = _inverters(placement, Prices.of(placement, trees).column)
    sinks, table = _sinks(placement, lines, trees), _lines(placement, trees, inverters[0])
    wire = _wire(process, inverters[0])
    clocks = np.unique(lines.root[lines.clocks(netlist, pins)])

    # Loads of the two polarities share a wire only where that saves more than an inverter.
    polarities, crossing = sinks["is_inverted"].copy(), float(inverters["cost"][0])
    order = spanning_trees(trees.points, trees.stops.starts, polarities, crossing, DIRECTNESS)
    data_lines = table.copy()
    data_lines["end"][clocks] = 0
    is_plain = ~np.isin(np.arange(len(table)), lines.root[lines.is_inverted])
    # These are short and shielded already, unless routing has shown otherwise.
    data_lines["end"][pins.are_named(netlist.delicate) & is_plain & (table["derating"] == 1)] = 0
    drivers, of_stop = insert_inverters(data_lines, sinks, *order, inverters, wire)
    for root in clocks[np.diff(trees.stops.starts)[clocks] > 1]:
        line = table[root]
        loads, source = slice(line["start"] + 1, line["end"]), trees.points[line["start"]]
        limits = CLOCK_FANOUT * inverters["load"] / line["derating"]
        tree, of_stop[loads] = clock_tree(
            sinks[loads], source, line["limit"], inverters, limits, wire
        )
        tree["line"] = root
        for numbers in (tree["driver"], of_stop[loads]):
            numbers[numbers != SOURCE] += len(drivers)
        drivers = np.concatenate([drivers, tree])
    return _with_drivers(placement, lines, trees.stops, drivers, of_stop)


def derated(placement: Placement, nets: Iterable[str]) -> Placement:
    """So that buffering gives the lines of these nets stronger drivers."""
    pins = placement.pins
    roots = Lines.of(placement.netlist, pins).root[pins.are_named(nets)]
    names = (pins.names[root] for root in roots)
    step = placement.netlist.process.derating
    raised = {name: step * placement.derating.get(name, 1) for name in names}
    return replace(placement, derating={**placement.derating, **raised})


def _wire(process: Process, smallest: np.record) -> Wire:
    rule = process.rules.antennas[process.stack[process.stack.pin_level].layer]
    gate = process.library.inverters[1].gate_area(0)
    microns = gate * rule.limit(process.rules.least_diffusion) / (2 * rule.thickness) / 1000
    if rule.gate_by_area:  # enough diodes then cure any wire
        microns = np.inf
    load = wire_capacitance(process)
    return Wire(load, wire_ohms(process) / 1e6, ANTENNA_SHARE * microns * load / smallest["load"])


def _sinks(placement: Placement, lines: Lines, trees: Trees) -> np.ndarray:
    pins, at = placement.pins, trees.stops.pin
    is_sink = (at != NO_PIN) & ~pins.is_output[at]
    sinks = np.zeros(len(at), SINK)
    sinks["x"], sinks["y"] = trees.points.T
    sinks["load"] = pin_loads(placement.netlist)[at] * is_sink
    sinks["is_inverted"] = lines.is_inverted[pins.net[at]] & is_sink
    if (urgency := placement.urgency) is not None:
        sinks["urgency"] = BUFFER_SHARE * (urgency[at] + LEAST_URGENCY * urgency.mean()) * is_sink
    return sinks


def _lines(placement: Placement, trees: Trees, smallest: np.record) -> np.ndarray:
    pins = placement.pins
    table = np.zeros(len(pins.names), LINE)
    table["start"], table["end"] = trees.stops.starts[:-1], trees.stops.starts[1:]
    table["slope"] = load_slopes(placement)
    # A gate with transistors in series is weaker, and takes less.
    by_strength = GATE_FANOUT * smallest["slope"] / np.maximum(table["slope"], smallest["slope"])
    netlist, library = placement.netlist, placement.netlist.process.library
    stored = (i.nets[-1] for i in netlist.instances if i.cell == library.register)
    by_strength[pins.are_named([*stored])] *= STORED_SHARE
    is_port = pins.are_named(placement.netlist.inputs)
    table["limit"] = smallest["load"] * np.where(is_port, PORT_FANOUT, by_strength)
    table["derating"] = [placement.derating.get(name, 1) for name in pins.names]
    return table


def _inverters(placement: Placement, column_cost: float) -> np.ndarray:
    process = placement.netlist.process
    cells = process.library.inverters.values()
    inverters = np.zeros(len(cells), INVERTER)
    inverters["drive"] = [cell.drive for cell in cells]
    inverters["cost"] = [cell.columns * column_cost + PIN_WIRE for cell in cells]
    inverters["load"] = [cell_loads(process, cell)[0] for cell in cells]
    inverters["slope"] = [cell_slopes(process, cell)[0] for cell in cells]
    inverters["delay"] = OWN_LOAD * inverters["load"] * inverters["slope"]
    inverters["limit"] = INVERTER_FANOUT * inverters["load"]
    return inverters


def _with_drivers(
    placement: Placement, lines: Lines, stops: Stops, drivers: np.ndarray, of_stop: np.ndarray
) -> Placement:
    netlist, pins = placement.netlist, placement.pins
    outputs = [f"line{number}" for number in range(len(drivers))]
    names = [*pins.names, *outputs]

    def net(driver: np.ndarray, line: np.ndarray) -> np.ndarray:
        return np.where(driver == SOURCE, line, len(pins.names) + driver)

    nets, is_pin = pins.net.copy(), stops.pin != NO_PIN
    nets[stops.pin[is_pin]] = net(of_stop, stops.net)[is_pin]
    rewired = pins._replace(names=names).connected(netlist, nets).instances
    kept, cells = np.flatnonzero(~lines.is_driver), [*netlist.process.library.inverters.values()]
    inputs = net(drivers["driver"], drivers["line"]).tolist()
    added = (
        Instance(cells[kind], (names[source], output), Region.DRIVERS)
        for kind, source, output in zip(drivers["kind"].tolist(), inputs, outputs, strict=True)
    )
    renumbered = (np.cumsum(~lines.is_driver) - 1).tolist()
    buffered = replace(
        netlist,
        instances=(*map(rewired.__getitem__, kept.tolist()), *added),
        swaps=tuple(tuple((renumbered[i], pin) for i, pin in group) for group in netlist.swaps),
    )
    spots = np.vstack([placement.spots[kept], np.column_stack([drivers["x"], drivers["y"]])])
    urgency = placement.urgency
    if urgency is not None:
        # An inverter's input is as urgent as all that it drives. The last place is the sources'.
        passed = np.zeros((len(drivers) + 1, 2))
        np.add.at(passed[:, 0], of_stop[is_pin], urgency[stops.pin[is_pin]])
        for number, driver in reversed(list(enumerate(drivers["driver"].tolist()))):
            passed[driver, 0] += passed[number, 0]
        urgency = np.append(urgency[~lines.is_driver[pins.cell]], passed[:-1])
    return replace(placement, netlist=buffered, spots=spots, sites=None, urgency=urgency)
