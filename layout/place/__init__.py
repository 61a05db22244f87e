"""Placement: global, then buffering, then detailed. Each step maps one `Placement` to the next."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from modpla.layout.floorplan.floor import Floor
from modpla.layout.netlist import Netlist
from modpla.layout.physical import Site
from modpla.layout.place.pins import Pins
from modpla.layout.place.rows import deal


@dataclass(frozen=True)
class Placement:
    netlist: Netlist
    floor: Floor
    spots: np.ndarray  # the centre of each instance, in microns from the corner of the rows
    sites: tuple[Site, ...] | None = None  # once every instance has a place of its own
    # For each pin, the microns of wire that one ns less of delay to it is worth.
    urgency: np.ndarray | None = None
    # By net, how many times their estimate its loads count, since routing left it too weak.
    derating: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def pins(self) -> Pins:
        return Pins.of(self.netlist)

    @property
    def net_urgency(self) -> np.ndarray:
        pins = self.pins
        return (
            np.zeros(len(pins.names))
            if self.urgency is None
            else np.bincount(pins.net, self.urgency)
        )

    def on(self, floor: Floor) -> "Placement":
        """Spread over the rows of another floor."""
        widths = np.array([instance.cell.columns for instance in self.netlist.instances])
        rows, columns = deal(self.spots, widths, floor)
        spots = np.column_stack(floor.in_core(floor.x(columns), floor.row_centres[rows]))
        return replace(self, floor=floor, spots=spots, sites=None)
