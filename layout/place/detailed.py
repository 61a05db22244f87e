"""Detailed placement: simulated annealing from a low temperature, into legal sites."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modpla.layout.geometry import Box
from modpla.layout.physical import Site
from modpla.layout.place import Placement, anneal
from modpla.layout.place.demand import price_congestion
from modpla.layout.place.estimate import net_weights
from modpla.layout.place.tables import tabulate

# A temperature is a length of wire, in microns.
HOTTEST = 8.0
FROZEN = 0.25
TEMPERATURES = 40
SWEEPS = 3  # at each temperature
REPRICING = 3  # temperatures from one pricing of congestion to the next
MANY_CELLS = 4000  # past this, each gets fewer moves, as each move takes longer
SPREAD = 0.8  # the share of the empty columns that is kept evenly spread
OVERFLOW_PRICE = 3.0  # of a column, at the last temperature
STIFFNESS = 0.025  # for each micron of temperature
PRESSURE_RATE = 0.3
LEGALISING_SWEEPS, LEGALISING_MOVES = 60, 10


class Schedule(NamedTuple):
    hot: float  # the first temperature, as a share of the floor's side
    moves_per_cell: float


def place_in_detail(placement: Placement, schedule: Schedule, effort: int) -> Placement:
    """The result has no `sites` if the cells could not be packed into the rows."""
    floor, state = placement.floor, tabulate(placement, net_weights(placement))
    count = len(state.cells)
    hot = np.clip(schedule.hot * floor.core_microns.prod() ** 0.5, FROZEN, HOTTEST)
    empty = floor.sites - int(state.cells["width"].sum())
    spare = max(SPREAD * empty / len(state.segments), 1.0)
    moves = effort * schedule.moves_per_cell * min(count, (count * MANY_CELLS) ** 0.5)
    for step, temperature in enumerate(np.geomspace(hot, FROZEN, TEMPERATURES).tolist()):
        if step % REPRICING == 0:
            price_congestion(state)
        annealing = anneal.Annealing(
            temperature,
            reach=4 * temperature + 2,
            stiffness=STIFFNESS * (temperature + 1),
            overflow_price=OVERFLOW_PRICE * (step / TEMPERATURES) ** 2,
            spare=spare,
        )
        for sweep in range(step * SWEEPS, (step + 1) * SWEEPS):
            anneal.sweep(state, int(moves / TEMPERATURES / SWEEPS) + 1, annealing, sweep)
            _adjust_pressures(state.segments, annealing.stiffness, spare)
    return _read_back(placement, state, _legalise(state, annealing))


def _legalise(state: anneal.State, annealing: anneal.Annealing) -> bool:
    """Makes overflow ever dearer, and moves ever longer, until no segment is overfull."""
    for step in range(LEGALISING_SWEEPS):
        if _overflows(state.segments).max() <= 0:
            return True
        price = (OVERFLOW_PRICE + 1) * 1.1**step
        annealing = annealing._replace(reach=4.0 + step, overflow_price=price)
        anneal.sweep(state, LEGALISING_MOVES * len(state.cells), annealing, step)
        _adjust_pressures(state.segments, price / 4, 1.0)
    return False


def _overflows(segments: np.ndarray) -> np.ndarray:
    return segments["fill"] - (segments["end"] - segments["start"])


def _adjust_pressures(segments: np.ndarray, stiffness: float, spare: float) -> None:
    rise = PRESSURE_RATE * stiffness * (_overflows(segments) + spare)
    segments["pressure"] = np.maximum(segments["pressure"] + rise, 0)


def _read_back(placement: Placement, state: anneal.State, is_legal: bool) -> Placement:
    floor, frame, cells = placement.floor, placement.floor.frame, state.cells
    rows = state.segments["row"][cells["segment"]]
    centres = floor.x(cells["column"] + cells["width"] / 2), floor.row_centres[rows]
    places = zip(rows.tolist(), cells[["column", "width", "mirrored"]].tolist(), strict=True)
    sites = tuple(
        Site(
            floor.in_row(row, column, Box(0, 0, width * frame.pitch, frame.height)),
            bool(mirrored),
            row % 2 == 1,
        )
        for row, (column, width, mirrored) in places
    )
    return replace(
        placement,
        netlist=placement.pins.connected(placement.netlist, state.pins["net"]),
        spots=np.column_stack(floor.in_core(*centres)),
        sites=sites if is_legal else None,
    )
