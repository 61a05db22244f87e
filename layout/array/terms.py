"""Which term each cell of a programmable chip serves, and where it belongs along that term."""

from graphlib import TopologicalSorter
from math import isnan
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modpla.chip.circuit import Circuit, Region
from modpla.chip.hdl.image import ArraySize
from modpla.layout.netlist import Netlist

SHARED = -1  # in place of a term
NUDGE = 1e-3  # of an order, to put a cell just before or after another


class Flow(NamedTuple):
    """Which instances drive which."""

    sources: list[list[int]]
    readers: list[list[int]]
    downstream: list[int]  # each after its sources

    @staticmethod
    def of(netlist: Netlist) -> "Flow":
        instances = netlist.instances
        driver = {net: k for k, i in enumerate(instances) for net in i.nets[len(i.cell.inputs) :]}
        inputs = (instance.nets[: len(instance.cell.inputs)] for instance in instances)
        sources = [[driver[net] for net in nets if net in driver] for nets in inputs]
        readers: list[list[int]] = [[] for _ in instances]
        for reader, own in enumerate(sources):
            for source in own:
                readers[source].append(reader)
        return Flow(sources, readers, [*TopologicalSorter(dict(enumerate(sources))).static_order()])


class Terms(NamedTuple):
    """The last three have an entry for each instance."""

    flow: Flow
    masks: NDArray[np.int64]  # the latches of the input block, by term
    term: NDArray[np.int64]
    order: NDArray[np.float64]  # counted in the term's stored bits
    unit: NDArray[np.float64]  # the cells of a unit stay together in one row

    @staticmethod
    def of(circuit: Circuit, netlist: Netlist, size: ArraySize) -> "Terms":
        number = {instance.nets[-1]: k for k, instance in enumerate(netlist.instances)}
        planes, adders = (
            [number[f"n{latch.output}"] for latch in circuit.latches if latch.region == region]
            for region in (Region.PLANE, Region.ADDERS)
        )
        masks = np.reshape(planes, (size.terms, -1))
        # The carry-pass bits come before the weights.
        weights = np.reshape(adders[-size.terms * size.output_bits :], (size.terms, -1))
        flow = Flow.of(netlist)
        term, order = _spread(netlist, flow, np.hstack([masks, weights]))
        # Two input cells share the gate between them, and an output cell's gates follow its latch.
        in_pair = np.isin(order % 2, (0, 0.5, 1))
        unit = np.where(in_pair, order // 2 * 2, order)
        return Terms(flow, masks, term, order, np.where(order < masks.shape[1], unit, order // 1))

    def with_shared(self, spots: NDArray) -> NDArray:
        """Moves each shared cell amid the cells that read it, or else amid those that it reads."""
        spots, is_placed = spots.astype(float), self.term != SHARED
        middle, flow = spots[is_placed].mean(axis=0), self.flow
        for cells, others in (flow.downstream[::-1], flow.readers), (flow.downstream, flow.sources):
            for cell in cells:
                if not is_placed[cell] and (near := [k for k in others[cell] if is_placed[k]]):
                    spots[cell], is_placed[cell] = spots[near].mean(axis=0), True
        return np.where(is_placed[:, None], spots, middle)

    def units(self, term: int) -> list[list[int]]:
        """From left to right."""
        cells = np.flatnonzero(self.term == term)
        cells = cells[np.argsort(self.order[cells], kind="stable")]
        return [u.tolist() for u in np.split(cells, np.flatnonzero(np.diff(self.unit[cells])) + 1)]


def _spread(netlist: Netlist, flow: Flow, stored: NDArray[np.int64]) -> tuple[NDArray, NDArray]:
    """The term and the order of each instance, from those of the stored bits.

    A cell of a block goes with the last term that it reads, and any other with the term it serves.
    """
    instances, ports = netlist.instances, set(netlist.outputs)
    sources, readers, downstream = flow
    term, order = [SHARED] * len(instances), [np.nan] * len(instances)
    for (row, place), latch in np.ndenumerate(stored):
        term[latch], order[latch] = row, float(place)

    for k in downstream:
        cell, nets, region = instances[k]
        # Only the last term has inverters for the outputs, which would make its rows the longest.
        is_output = len(cell.inputs) == 1 and nets[-1] in ports
        if (
            isnan(order[k])
            and region in (Region.PLANE, Region.ADDERS, Region.DRIVERS)
            and not is_output
        ):
            term[k] = max((term[source] for source in sources[k]), default=SHARED)
            if before := [order[s] for s in sources[k] if term[s] == term[k] != SHARED]:
                order[k] = fmean(before) if region == Region.PLANE else max(before) + NUDGE
    for k in reversed(downstream):
        served = {term[reader] for reader in readers[k]}
        if term[k] == SHARED and len(served) == 1 and SHARED not in served:
            term[k], order[k] = min(served), fmean(order[r] for r in readers[k]) - NUDGE
    return np.array(term), np.nan_to_num(order)
