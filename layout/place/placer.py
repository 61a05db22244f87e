"""The annealing schedule."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from modpla.chip.circuit import Circuit, GatePin
from modpla.layout.design import Netlist, Pin
from modpla.layout.floor import Floor
from modpla.layout.place import anneal
from modpla.layout.place.demand import BINS, Demand, measure_demand, wire_shares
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
) -> Placement:
    """Anneals from `spots`, between two temperatures that are given in microns of wire."""
    state, names = tabulate(circuit, netlist, floor, spots, fixed_pins)
    moves = int(moves_per_cell * len(state.cells) / TEMPERATURES / PARTS) + 1
    for step, temperature in enumerate(np.geomspace(*heat, TEMPERATURES).tolist()):
        if step % 2 == 0:
            _levy_tolls(state, floor)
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
        measure_demand(state),
        _is_legal(state),
    )


def _adjust_pressures(segments: np.ndarray, stiffness: float) -> None:
    excess = segments["fill"] - (segments["end"] - segments["start"]) + anneal.SPARE
    segments["pressure"] = np.maximum(segments["pressure"] + E("ETA", 0.3) * stiffness * excess, 0)


def _is_legal(state: anneal.State) -> bool:
    segments = state.segments
    return bool(np.all(segments["fill"] <= segments["end"] - segments["start"]))


def _levy_tolls(state: anneal.State, floor: Floor) -> None:
    """Makes cells pay for their wires where wires crowd, which spreads them out."""
    demand = measure_demand(state)
    width, height = floor.width / 1000 / BINS, (state.row_y[0] + state.row_y[-1]) / BINS
    density = demand.horizontal / height + demand.vertical / width
    density /= max(CROWDED, density.mean())
    up, along = _blend(floor.rows), _blend(floor.columns)
    tolls = TOLL * np.einsum("rx,cx->rc", np.einsum("ry,yx->rx", up, density), along) ** 2
    state.toll[:] += 0.4 * (tolls - state.toll)
    state.cells["share"] = wire_shares(state)


def _blend(count: int) -> np.ndarray:
    """The weights that smooth the bins along one side into `count` values."""
    offsets = (np.arange(count)[:, None] + 0.5) * BINS / count - np.arange(BINS) - 0.5
    weights = np.maximum(1.5 - np.abs(offsets), 0)
    return weights / weights.sum(axis=1, keepdims=True)


def _rewired(
    circuit: Circuit, netlist: Netlist, state: anneal.State, names: list[str]
) -> tuple[Circuit, Netlist]:
    swappable = [pin for group in circuit.swaps for pin in group]
    pins = state.pins[state.swaps["pin"]]
    signals: dict[GatePin, int] = dict(zip(swappable, pins["signal"].tolist(), strict=True))
    instances = list(netlist.instances)
    for (gate, position), net in zip(swappable, pins["net"].tolist(), strict=True):
        nets = list(instances[gate].nets)
        nets[position] = names[net]
        instances[gate] = instances[gate]._replace(nets=tuple(nets))
    return circuit.rewired(signals), replace(netlist, instances=tuple(instances))
