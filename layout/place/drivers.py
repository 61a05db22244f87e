"""Input drivers, the clock tree and buffers, sized and sited once their loads are placed."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from modpla.chip.circuit import Region
from modpla.layout.cells import Cell
from modpla.layout.netlist import Instance, Netlist

GATE_LOAD = 9e-6  # fF for a square nanometre of gate, with its overlaps
WIRE_LOAD = 0.18  # fF for a micron
# The load in fF on one inverter finger. The clock's edges are kept the sharper.
LINE_LOAD, CLOCK_LOAD = 45.0, 22.0
PORT_LOAD = 200.0  # the most that an input pin presents
LONG_WIRE_LOAD = 105.0  # past which a source gets a buffer beside it
GATE_OUTPUT_LOAD = 70.0  # the most that a gate or a strip drives without a buffer


class Sink(NamedTuple):
    instance: int
    pin: int


def without_drivers(netlist: Netlist) -> tuple[Netlist, dict[str, str]]:
    """Also returns the line that each complement was made from. Drivers come last in a netlist."""
    lines = {i.nets[1]: i.nets[0] for i in netlist.instances if i.region == Region.DRIVERS}
    kept = tuple(instance for instance in netlist.instances if instance.region != Region.DRIVERS)
    return replace(netlist, instances=kept), lines


def with_drivers(
    netlist: Netlist, lines: Mapping[str, str], spots: np.ndarray, apart: float
) -> tuple[Netlist, np.ndarray]:
    """Adds inverter trees, and their spots.

    Loads that lie more than `apart` microns from each other each invert their line for themselves,
    so that the complement does not run all the way beside it.
    """
    builder = _Builder(netlist, spots)
    sinks: dict[str, list[Sink]] = defaultdict(list)
    sources: dict[str, int] = {}
    for i, instance in enumerate(netlist.instances):
        for pin, net in enumerate(instance.nets):
            if pin < len(instance.cell.inputs):
                sinks[net].append(Sink(i, pin))
            else:
                sources[net] = i
    inverted = {line: sinks.pop(complement) for complement, line in lines.items()}
    delicate = set(netlist.delicate)
    for net in sinks | inverted:
        if net not in delicate:
            builder.drive(net, sources.get(net), sinks[net], inverted.get(net, []), apart)
    instances = (
        instance._replace(nets=tuple(nets))
        for instance, nets in zip(builder.instances, builder.nets, strict=True)
    )
    driven = replace(netlist, instances=tuple(instances), delicate=tuple(builder.delicate))
    return driven, np.array(builder.spots)


class _Builder:
    def __init__(self, netlist: Netlist, spots: np.ndarray) -> None:
        self.instances, self.delicate = list(netlist.instances), list(netlist.delicate)
        self.inverters = netlist.process.library.inverters
        self.nets = [list(instance.nets) for instance in netlist.instances]
        self.spots: list[list[float]] = spots.tolist()

    def drive(
        self, net: str, source: int | None, direct: list[Sink], inverted: list[Sink], apart: float
    ) -> None:
        is_clock = any(s.pin in self.instances[s.instance].cell.clocks for s in inverted)
        per_finger = CLOCK_LOAD if is_clock else LINE_LOAD
        groups = self._islands(inverted, apart) if direct and not is_clock else [inverted]
        for group in groups:
            direct += self._invert(net, group, per_finger)
        limit = PORT_LOAD if source is None else GATE_OUTPUT_LOAD
        while len(direct) > 1 and self._load(direct, source) > limit:
            buffered = self._invert(net, self._invert(net, direct, per_finger), per_finger)
            if len(buffered) >= len(direct):
                break
            direct = buffered
        if source is not None and direct and self._load(direct, source) > LONG_WIRE_LOAD:
            self._repeat(net, source, direct)

    def _repeat(self, net: str, source: int, sinks: list[Sink]) -> None:
        """Puts a buffer beside a source whose wire alone is too much for it."""
        first = len(self.instances)
        between, line = f"line{first}", f"line{first + 1}"
        for sink in sinks:
            self.nets[sink.instance][sink.pin] = line
        for fingers, nets in ((1, [net, between]), (4, [between, line])):
            self.instances.append(Instance(self.inverters[fingers], (), Region.DRIVERS))
            self.nets.append(nets)
            self.spots.append(self.spots[source])
        self.delicate += [net, between]

    def _invert(self, net: str, sinks: list[Sink], per_finger: float) -> list[Sink]:
        """Drives the sinks through as few inverters as will do, and returns their inputs."""
        if not sinks:
            return []
        load, spots = self._load(sinks), self._spots(sinks)
        if len(sinks) > 1 and load > per_finger * max(self.inverters):
            order = np.argsort(spots[:, np.argmax(np.ptp(spots, axis=0))], kind="stable")
            halves = ([sinks[i] for i in half] for half in np.array_split(order, 2))
            return [sink for half in halves for sink in self._invert(net, half, per_finger)]
        fingers = next(count for count in self.inverters if load <= count * per_finger)
        inverter = len(self.instances)
        for sink in sinks:
            self.nets[sink.instance][sink.pin] = f"line{inverter}"
        self.instances.append(Instance(self.inverters[fingers], (), Region.DRIVERS))
        self.nets.append([net, f"line{inverter}"])
        self.spots.append(spots[np.abs(spots - spots.mean(axis=0)).sum(axis=1).argmin()].tolist())
        return [Sink(inverter, 0)]

    def _islands(self, sinks: list[Sink], apart: float) -> list[list[Sink]]:
        islands: list[list[Sink]] = []
        spots, left = self._spots(sinks), np.ones(len(sinks), bool)
        for seed in range(len(sinks)):
            if left[seed]:
                island, left[seed] = [seed], False
                for member in island:
                    near = left & (np.abs(spots - spots[member]).sum(axis=1) <= apart)
                    island += np.flatnonzero(near).tolist()
                    left &= ~near
                islands.append([sinks[member] for member in island])
        return islands

    def _spots(self, sinks: list[Sink]) -> np.ndarray:
        return np.array([self.spots[sink.instance] for sink in sinks])

    def _load(self, sinks: list[Sink], source: int | None = None) -> float:
        spots = [self.spots[sink.instance] for sink in sinks]
        xs, ys = zip(*spots, *([] if source is None else [self.spots[source]]), strict=True)
        width, height = max(xs) - min(xs), max(ys) - min(ys)
        length = max(width + height, 0.85 * (len(xs) * width * height) ** 0.5)
        gates = sum(_pin_load(self.instances[sink.instance].cell, sink.pin) for sink in sinks)
        return gates + WIRE_LOAD * length


@cache
def _pin_load(cell: Cell, pin: int) -> float:
    return GATE_LOAD * cell.gate_area(pin)
