"""Repair: times the finished routes, and reroutes the nets that break an electrical limit."""

from dataclasses import replace

import numpy as np

from modpla.layout.physical import Wires
from modpla.layout.route.detailed import Routes, rerouted
from modpla.layout.route.grid import TERMINAL, UNIT
from modpla.layout.route.terminals import AT_DIODE
from modpla.layout.timing.graph import TimingGraph
from modpla.layout.timing.limits import limit_faults
from modpla.layout.timing.parasitics import Parasitics, cell_wiring, wire_capacitances
from modpla.layout.timing.rc_tree import RcTrees
from modpla.layout.timing.table import load_table
from modpla.layout.verify.transistors import Extracted, flatten

ROUNDS = 3
DEARER = 10  # how much more a faulty net then pays for an ohm
RESISTIVE = 1000.0  # ohms, under which another route would not help
MARGIN = 1.1  # on the parasitics, for what the routes couple to inside the cells
LATCH_MARGIN = 1.12  # on the crosstalk, as a stored net passes its own cell's clocks and feedback


def repair(routes: Routes, patience: float) -> tuple[Routes, set[str]]:
    """Also returns the nets that no route mends, which need stronger drivers."""
    for done in range(ROUNDS + 1):
        graph = time_routes(routes)
        faulty = {net for fault in limit_faults(graph, LATCH_MARGIN) for net in fault.nets}
        names = graph.extracted.nets
        resistive = {names[net] for net in faulty if graph.parasitics.ohms[net] > RESISTIVE}
        if done == ROUNDS or not resistive:
            break
        if not (mended := rerouted(routes, resistive, DEARER, patience)):
            break
        routes = mended
    return routes, {names[net] for net in faulty}


def time_routes(routes: Routes) -> TimingGraph:
    """The netlist with the parasitics of its routes."""
    chip = flatten(routes.netlist)
    numbers = {name: net for net, name in enumerate(chip.nets)}
    net_of = np.array([numbers[name] for name in routes.drawing.names])
    wires = {}
    for layer in chip.process.conductors:
        table = np.vstack([np.empty((0, 5), int), *routes.drawing.boxes.get(layer, ())])
        wires[layer] = Wires(table[:, :4].astype(np.int32), net_of[table[:, 4]].astype(np.int32))
    grounded, pairs, coupling, _ = bare = wire_capacitances(replace(chip, wires=wires))
    ohms = _rc_trees(routes, chip, net_of, bare.total()).ohms_by_net(len(chip.nets))
    grounded = MARGIN * grounded + cell_wiring(chip)
    return TimingGraph(chip, Parasitics(grounded, pairs, MARGIN * coupling, MARGIN * ohms))


def _rc_trees(routes: Routes, chip: Extracted, net_of: np.ndarray, totals: np.ndarray) -> RcTrees:
    process, graph = chip.process, routes.graph
    used, ends = np.unique(np.concatenate(routes.edges), return_inverse=True)
    ends, nodes = ends.reshape(-1, 2), graph.nodes[used]
    net = np.empty(len(used), int)
    net[ends.T] = np.repeat(net_of[: len(routes.edges)], [len(edges) for edges in routes.edges])

    one, two = nodes[ends[:, 0]], nodes[ends[:, 1]]
    is_wire = one["level"] == two["level"]
    lengths = UNIT * is_wire * sum(np.abs(one[axis].astype(int) - two[axis]) for axis in "xy")
    by_length = [process.conductors[r.layer].sheet_ohms / r.width for r in process.stack.layers]
    by_via = [*(process.cuts[via.cut].ohms for via in process.stack.vias), 0]
    is_via = ~is_wire & (two["level"] != TERMINAL)
    ohms = lengths * np.take(by_length, one["level"]) + is_via * np.take(by_via, one["level"])

    wire = np.bincount(ends.ravel(), lengths.repeat(2), len(used))
    femtofarads = totals[net] * wire / np.bincount(net, wire)[net].clip(1)
    at_terminals = np.flatnonzero(used >= graph.first_terminal)
    terminals = graph.terminals[used[at_terminals] - graph.first_terminal]
    femtofarads[at_terminals] += load_table(process)["gate"][0] * terminals["gate_area"]
    is_input = np.isin(net[at_terminals], [chip.ports[port] for port in routes.netlist.inputs])
    is_outside = (terminals["instance"] < 0) & (terminals["kind"] != AT_DIODE)
    is_source = np.where(terminals["instance"] < 0, is_outside & is_input, terminals["is_drained"])
    return RcTrees.of(net, ends, ohms, femtofarads, at_terminals[is_source])
