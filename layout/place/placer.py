"""The annealing schedule."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from modpla.layout.floorplan.floor import Floor
from modpla.layout.geometry import Box
from modpla.layout.macro import Pin, Site
from modpla.layout.netlist import Netlist
from modpla.layout.place import anneal
from modpla.layout.place.demand import Demand, measure_demand, price_congestion
from modpla.layout.place.tables import tabulate

TEMPERATURES = 60
SWEEPS = 3  # at each temperature
MANY_CELLS = 5000  # past this, each gets fewer moves, as each move takes longer
FROZEN = 0.25  # microns
SPREAD = 0.8  # the share of the empty columns that is kept evenly spread
LEGALISING_SWEEPS = 60


class Schedule(NamedTuple):
    """Temperatures are lengths of wire, as shares of the floor's side."""

    hot: float
    cold: float | None  # None cools until the cells freeze, and leaves no segment overfull
    moves_per_cell: float


@dataclass(frozen=True)
class Placement:
    netlist: Netlist  # with the inputs that the placer swapped
    floor: Floor
    rows: np.ndarray  # of each instance
    columns: np.ndarray
    mirrored: np.ndarray
    spots: np.ndarray  # the centre of each instance, in microns
    demand: Demand
    is_legal: bool

    @cached_property
    def sites(self) -> tuple[Site, ...]:
        frame = self.floor.frame
        boxes = (
            Box(0, 0, i.cell.columns * frame.pitch, frame.height) for i in self.netlist.instances
        )
        places = (self.rows.tolist(), self.columns.tolist(), self.mirrored.tolist())
        return tuple(
            Site(self.floor.in_row(row, column, box), mirrored, row % 2 == 1)
            for box, row, column, mirrored in zip(boxes, *places, strict=True)
        )


def place(
    netlist: Netlist,
    floor: Floor,
    spots: np.ndarray,
    fixed_pins: Mapping[str, Pin],
    schedule: Schedule,
    lines: Mapping[str, str],
) -> Placement:
    """Anneals from `spots`. A net in `lines` counts as part of the net that it maps to."""
    state, names = tabulate(netlist, floor, spots, fixed_pins, lines)
    side, is_final = float(state.xs[-1] * state.ys[-1]) ** 0.5, schedule.cold is None
    hot, cold = schedule.hot * side, FROZEN if schedule.cold is None else schedule.cold * side
    empty = floor.rows * floor.free_columns - int(state.cells["width"].sum())
    spare = max(SPREAD * empty / len(state.segments), 1.0)
    weight = min(len(state.cells), (len(state.cells) * MANY_CELLS) ** 0.5)
    moves = int(schedule.moves_per_cell * weight / TEMPERATURES / SWEEPS) + 1
    for step, temperature in enumerate(np.geomspace(max(hot, cold), cold, TEMPERATURES).tolist()):
        if step % 2 == 0:
            price_congestion(state)
        overflow_price = 3.0 * is_final * (step / TEMPERATURES) ** 2
        reach, stiffness = 4 * temperature + 2, 0.025 * (temperature + 1)
        annealing = anneal.Annealing(temperature, reach, stiffness, overflow_price, spare)
        for sweep in range(SWEEPS):
            anneal.sweep(state, moves, annealing, step * SWEEPS + sweep)
            _adjust_pressures(state.segments, stiffness, spare)
    for step in range(LEGALISING_SWEEPS * is_final):
        if _is_legal(state):
            break
        annealing = annealing._replace(reach=4.0 + step, overflow_price=4.0 * 1.1**step)
        anneal.sweep(state, 10 * len(state.cells), annealing, step)
        _adjust_pressures(state.segments, annealing.overflow_price / 4, 1.0)

    cells = state.cells
    rows = state.segments["row"][cells["segment"]]
    x = floor.x(cells["column"] + cells["width"] / 2)
    return Placement(
        _rewired(netlist, state, names),
        floor,
        rows,
        cells["column"],
        cells["mirrored"].astype(bool),
        np.column_stack([x, floor.row_centres[rows]]) / 1000,
        measure_demand(state),
        _is_legal(state),
    )


def _adjust_pressures(segments: np.ndarray, stiffness: float, spare: float) -> None:
    excess = segments["fill"] - (segments["end"] - segments["start"]) + spare
    segments["pressure"] = np.maximum(segments["pressure"] + 0.3 * stiffness * excess, 0)


def _is_legal(state: anneal.State) -> bool:
    segments = state.segments
    return bool(np.all(segments["fill"] <= segments["end"] - segments["start"]))


def _rewired(netlist: Netlist, state: anneal.State, names: list[str]) -> Netlist:
    nets = [names[net] for net in state.pins["net"].tolist()]
    connections = (nets[first:end] for first, end in state.cells[["first_pin", "end_pin"]].tolist())
    return netlist.reconnected(connections)
