"""The annealing schedule."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from modpla.chip.circuit import Circuit, GatePin
from modpla.layout.design import Netlist, Pin
from modpla.layout.floor import Floor
from modpla.layout.place import anneal
from modpla.layout.place.demand import Demand
from modpla.layout.place.prices import Prices
from modpla.layout.place.tables import tabulate

import os

E = lambda k, v: float(os.environ.get(k, v))
PARTS = 3
TEMPERATURES = 60
CROWDED = 6.0  # microns of wire in a square micron
TOLL = float(os.environ.get("TOLL", 0.6))  # on a cell's wires where it is that crowded
LEGALISING_SWEEPS = 40


@dataclass(frozen=True)
class Placement:
    circuit: Circuit  # this and the netlist have the inputs that the placer swapped
    netlist: Netlist
    rows: np.ndarray  # of each instance
    columns: np.ndarray
    mirrored: np.ndarray
    spots: np.ndarray  # the centre of each instance, in microns
    demand: Demand
    is_legal: bool


def place(
    circuit: Circuit,
    netlist: Netlist,
    floor: Floor,
    spots: np.ndarray,
    fixed_pins: Mapping[str, Pin],
    heat: tuple[float, float],
    moves_per_cell: float,
    legalise: bool = False,
    lines: Mapping[str, str] = {},
) -> Placement:
    """Anneals from `spots`, between two temperatures that are given in microns of wire."""
    state, names = tabulate(circuit, netlist, floor, spots, fixed_pins, lines)
    prices = Prices(state)
    moves = int(moves_per_cell * len(state.cells) / TEMPERATURES / PARTS) + 1
    for step, temperature in enumerate(np.geomspace(*heat, TEMPERATURES).tolist()):
        if step % 2 == 0:
            prices.revise()
        overflow_price = E("OP", 3.0) * legalise * (step / TEMPERATURES) ** 2
        stiffness = E("ST", 0.03) * temperature + E("S0", 0.03)
        climate = anneal.Climate(
            temperature, E("RE", 4) * temperature + 2, stiffness, overflow_price
        )
        for part in range(PARTS):
            anneal.sweep(state, moves, climate, step * PARTS + part)
            _adjust_pressures(state.segments, stiffness)
    for step in range(LEGALISING_SWEEPS * legalise):
        if _is_legal(state):
            break
        climate = climate._replace(reach=4.0 + step, overflow_price=4.0 * 1.15**step)
        anneal.sweep(state, 10 * len(state.cells), climate, step)
        _adjust_pressures(state.segments, climate.overflow_price / 4)

    cells = state.cells
    rows = state.segments["row"][cells["segment"]]
    x = floor.x(cells["column"] + cells["width"] / 2)
    return Placement(
        *_rewired(circuit, netlist, state, names),
        rows,
        cells["column"],
        cells["mirrored"].astype(bool),
        np.column_stack([x, floor.row_centres[rows]]) / 1000,
        prices.demand(),
        _is_legal(state),
    )


def _adjust_pressures(segments: np.ndarray, stiffness: float) -> None:
    excess = segments["fill"] - (segments["end"] - segments["start"]) + anneal.SPARE
    segments["pressure"] = np.maximum(segments["pressure"] + E("ETA", 0.3) * stiffness * excess, 0)


def _is_legal(state: anneal.State) -> bool:
    segments = state.segments
    return bool(np.all(segments["fill"] <= segments["end"] - segments["start"]))


def _rewired(
    circuit: Circuit, netlist: Netlist, state: anneal.State, names: list[str]
) -> tuple[Circuit, Netlist]:
    signals, first_pins = state.pins["signal"].tolist(), state.cells["first_pin"].tolist()
    swapped = {pin: signals[first_pins[pin.gate] + pin.position] for pins in circuit.swaps for pin in pins}
    nets = [names[net] for net in state.pins["net"].tolist()]
    connections = (nets[first:end] for first, end in state.cells[["first_pin", "end_pin"]].tolist())
    return circuit.rewired(swapped), netlist.reconnected(connections)
