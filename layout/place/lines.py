"""A *line* is a signal with the inverters that drive it and its complement to their loads."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from modpla.chip.circuit import CLOCK, Region
from modpla.layout.netlist import Netlist
from modpla.layout.place.pins import Pins
from modpla.layout.place.trees import NO_PIN, Stops


class Lines(NamedTuple):
    is_driver: np.ndarray  # for each instance
    root: np.ndarray  # for each net, the one at its line's source
    is_inverted: np.ndarray  # for each net

    @staticmethod
    def of(netlist: Netlist, pins: Pins) -> "Lines":
        is_driver = np.array([instance.region == Region.DRIVERS for instance in netlist.instances])
        first_pins = pins.starts[:-1][is_driver]
        inputs, outputs = pins.net[first_pins], pins.net[first_pins + 1]
        root, is_inverted = np.arange(len(pins.names)), np.zeros(len(pins.names), bool)
        root[outputs], is_inverted[outputs] = inputs, True
        while (root[root] != root).any():
            root, is_inverted = root[root], is_inverted ^ is_inverted[root]
        return Lines(is_driver, root, is_inverted)

    def stops(self, pins: Pins, ports: Iterable[str]) -> Stops:
        """Those of whole lines, under the numbers of their roots."""
        kept = np.flatnonzero(~self.is_driver[pins.cell])
        roots = self.root[pins.net[kept]]
        is_used = np.bincount(roots, minlength=len(pins.names)) > 0
        stops = Stops.of(roots, pins.is_output[kept], pins.are_named(ports) & is_used)
        return stops._replace(pin=np.append(kept, NO_PIN)[stops.pin])

    def clocks(self, netlist: Netlist, pins: Pins) -> np.ndarray:
        """For each net, whether it is part of a clock's tree."""
        is_clock = pins.are_named({CLOCK, *netlist.storage_clocks()})
        is_clock[pins.net[pins.clocks(netlist)]] = True
        return np.isin(self.root, self.root[is_clock])
