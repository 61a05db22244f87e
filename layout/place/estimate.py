"""The wires that a placement will need, and what its netlist's timing then is."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from modpla.chip.circuit import Region
from modpla.layout.cells import Cell
from modpla.layout.netlist import Instance, Netlist
from modpla.layout.place import Placement
from modpla.layout.place.demand import measure_demand
from modpla.layout.place.lines import Lines
from modpla.layout.place.trees import Ports, Stops, Trees
from modpla.layout.process import Process
from modpla.layout.route.bins import BIN, PIN_TRACKS
from modpla.layout.timing.criticality import criticality
from modpla.layout.timing.graph import TimingGraph
from modpla.layout.timing.parasitics import (
    Parasitics,
    cell_wiring,
    gate_wiring,
    sum_by,
    wire_capacitance,
)
from modpla.layout.timing.rc_tree import RcTrees
from modpla.layout.timing.stages import Stage, read_stages
from modpla.layout.timing.table import LOADS, SLEWS, load_table
from modpla.layout.verify.transistors import flatten

DELAY_PRICE = 0.4  # what a share of the delay is worth, in shares of the area
# The share by which the area grows with a share more of wire, by how full of cells the floor is.
FILLS, AREA_BY_WIRE = (0.4, 0.75, 0.93), (1.8, 1.2, 0.5)
DELICATE_WEIGHT = 5.0
MOST_WEIGHT = 6.0
# The wires that the spanning trees put across and along the floor, for each track that they need.
WIRES_PER_TRACK = 0.89
# A net pays this many microns of wire for each ohm and fF, to hold its own against crosstalk.
HOLDING_PRICE = 3e-5
CLOCK_PRICE = 0.03  # for an ohm in a clock, which must also stay sharp and on time
MEMORY = 0.5  # how much of a pin's urgency stays when it is timed again
VIA_FACTOR = 4  # a route's resistance over that of its metal alone
SLEW_DELAY = 0.3  # the delay that a ns more of slew adds to the next stage


def estimate_wires(placement: Placement) -> Trees:
    pins, netlist = placement.pins, placement.netlist
    stops = Stops.of(pins.net, pins.is_output, pins.are_named((*netlist.inputs, *netlist.outputs)))
    return trees_through(placement, stops)


def trees_through(placement: Placement, stops: Stops) -> Trees:
    points = placement.spots[placement.pins.cell[stops.pin]]
    return Trees(stops, Ports.of(placement.floor, placement.pins.names).located(stops, points))


def track_needs(placement: Placement) -> np.ndarray:
    """Across and along."""
    pins, netlist = placement.pins, placement.netlist
    stops = Lines.of(netlist, pins).stops(pins, (*netlist.inputs, *netlist.outputs))
    trees = (
        trees_through(placement, stops) if placement.urgency is None else estimate_wires(placement)
    )
    points = trees.points / placement.floor.core_microns
    demand = measure_demand(points, points[trees.parents], np.ones(len(points)))
    at_pins = np.multiply(PIN_TRACKS, len(pins.net)) * BIN / 1000 / placement.floor.core_microns
    return np.array([demand.across, demand.along]) / WIRES_PER_TRACK + at_pins


class Prices(NamedTuple):
    """In microns of wire."""

    area: float  # of the whole floor, at the margin
    column: float

    @staticmethod
    def of(placement: Placement, trees: Trees) -> "Prices":
        floor = placement.floor
        columns = sum(instance.cell.columns for instance in placement.netlist.instances)
        fill = columns * floor.frame.pitch * floor.frame.height / floor.routed_area
        by_wire = np.interp(fill, FILLS, AREA_BY_WIRE)
        area = float(trees.lengths.sum() / by_wire)
        return Prices(area, area * (1 - by_wire / 2) / columns)


def net_weights(placement: Placement) -> np.ndarray:
    """What a micron of each net costs, with the delay that it adds."""
    netlist = placement.netlist
    delays = wire_capacitance(netlist.process) * load_slopes(placement)
    weights = np.minimum(1 + placement.net_urgency * delays, MOST_WEIGHT)
    return np.where(placement.pins.are_named(netlist.delicate), DELICATE_WEIGHT, weights)


def ohm_prices(placement: Placement) -> dict[str, float]:
    """What an ohm in each net's route costs, in microns of wire."""
    pins, netlist, trees = placement.pins, placement.netlist, estimate_wires(placement)
    loads = sum_by(pins.net, pin_loads(netlist))
    loads += wire_capacitance(netlist.process) * np.bincount(trees.stops.net, trees.lengths)
    prices = loads * (HOLDING_PRICE + placement.net_urgency / 2e6)
    is_clock = Lines.of(netlist, pins).clocks(netlist, pins)
    prices += CLOCK_PRICE * (is_clock | pins.are_named(netlist.delicate))
    return dict(zip(pins.names, prices.tolist(), strict=True))


def wire_ohms(process: Process) -> float:
    """For a micron."""
    routing = process.stack[process.stack.column_level]
    return VIA_FACTOR * process.conductors[routing.layer].sheet_ohms * 1000 / routing.width


def pin_loads(netlist: Netlist) -> np.ndarray:
    """In fF."""
    cells = (instance.cell for instance in netlist.instances)
    return np.concatenate([cell_loads(netlist.process, cell) for cell in cells])


@cache
def cell_loads(process: Process, cell: Cell) -> np.ndarray:
    loads, by_area = np.zeros(len(cell.pins)), load_table(process)["gate"][0] / 1e6
    for t in cell.transistors:
        if t.gate in cell.inputs:
            loads[cell.inputs.index(t.gate)] += by_area * t.width * t.length + gate_wiring(process)
    return loads


def timed(placement: Placement) -> Placement:
    """The placement with the urgency of each pin, from timing it with the wires' RC trees."""
    netlist, pins, trees = placement.netlist, placement.pins, estimate_wires(placement)
    process, stops, lengths = netlist.process, trees.stops, trees.lengths
    chip = flatten(netlist)
    numbers = {name: net for net, name in enumerate(chip.nets)}
    net_of = np.array([numbers.get(name, 0) for name in pins.names])
    wire = wire_capacitance(process) * lengths
    loads = np.append(pin_loads(netlist), 0)[stops.pin]
    rc_trees = RcTrees(
        net_of[stops.net],
        trees.parents,
        wire_ohms(process) * lengths,
        loads + (wire + np.bincount(trees.parents, wire, len(wire))) / 2,
    )
    grounded = sum_by(rc_trees.net, wire, len(chip.nets)) + cell_wiring(chip)
    graph = TimingGraph(chip, Parasitics.lumped(grounded, rc_trees.ohms_by_net(len(chip.nets))))
    shares, delay = criticality(graph)

    # An arc belongs to the pin of its stage's instance that has its source's net.
    sizes = np.cumsum([len(instance.cell.transistors) for instance in netlist.instances])
    owners = sizes.searchsorted([stage.transistors[0] for stage in graph.stages], "right")
    keys = owners.astype(int)[graph.stage_of] * len(chip.nets) + graph.source
    distinct, of_key = np.unique(
        np.concatenate([pins.cell * len(chip.nets) + net_of[pins.net], keys]), return_inverse=True
    )
    by_key = sum_by(of_key[len(pins.net) :], shares, len(distinct))
    urgency = by_key[of_key[: len(pins.net)]] * ~pins.is_output
    urgency *= DELAY_PRICE / max(delay, 1) * Prices.of(placement, trees).area
    if placement.urgency is not None:
        urgency += MEMORY * (placement.urgency - urgency)
    return replace(placement, urgency=urgency)


def load_slopes(placement: Placement) -> np.ndarray:
    """For each net, the ns that a fF more adds to the paths through it."""
    pins, netlist = placement.pins, placement.netlist
    slopes = np.full(len(pins.names), cell_slopes(netlist.process, strongest(netlist.process))[0])
    outputs = [cell_slopes(netlist.process, instance.cell) for instance in netlist.instances]
    slopes[pins.net[pins.is_output]] = np.concatenate(outputs)
    return slopes


def strongest(process: Process) -> Cell:
    """The inverter that also stands for whatever drives a port."""
    return process.library.inverters[max(process.library.inverters)]


@cache
def cell_slopes(process: Process, cell: Cell) -> np.ndarray:
    """For each output, the ns that a fF more adds to a path: in this stage and the next."""
    chip = flatten(
        Netlist("cell", (), (), (Instance(cell, cell.pins, Region.DRIVERS),), process=process)
    )
    stages = {chip.nets[stage.output]: stage for stage in read_stages(chip)}
    return np.array([_slope(process, stages[pin]) if pin in stages else 0 for pin in cell.outputs])


def _slope(process: Process, stage: Stage) -> float:
    entry = load_table(process)["shapes"][stage.shape.name]
    tables = [(edge["delay"], edge["slew"]) for arc in entry["arcs"].values() for edge in arc]
    delay, slew = np.mean(tables, axis=0)[:, 0, len(SLEWS) // 2]  # typical, at a middling slew
    rise = np.diff(delay[-2:] + SLEW_DELAY * slew[-2:]) / np.diff(LOADS[-2:])
    return float(rise[0] / entry["drive"])
