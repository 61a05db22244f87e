"""How much wire a placement asks for, and where."""

from typing import NamedTuple

import numpy as np

from modpla.layout.place.anneal import State
from modpla.layout.place.tours import tour_weights

BINS = 12  # along each side
CONGESTION_COST = 0.8  # on a micron of wire, where wires are as dense as on average


class Demand(NamedTuple):
    """Each bin's wire, in bin lengths: the number of wires that cross it. Rows run upwards."""

    horizontal: np.ndarray
    vertical: np.ndarray

    @property
    def across(self) -> float:
        """The horizontal wires that the busier vertical cuts meet."""
        return float(np.percentile(self.horizontal.sum(axis=0), 90))

    @property
    def along(self) -> float:
        """The vertical wires that the busier horizontal cuts meet."""
        return float(np.percentile(self.vertical.sum(axis=1), 90))


def measure_demand(starts: np.ndarray, ends: np.ndarray, weights: np.ndarray) -> Demand:
    """Spreads each connection over its bounding box. Points are rows of shares of the sides."""
    starts, ends = starts.T, ends.T
    low = np.clip(np.minimum(starts, ends), 0, 0.999) * BINS
    high = np.maximum(np.clip(np.maximum(starts, ends), 0, 0.999) * BINS, low + 1e-3)
    bins = np.arange(BINS)
    x, y = (np.minimum(high[..., None], bins + 1) - np.maximum(low[..., None], bins)).clip(0)
    spans = high - low
    horizontal = (y * (weights / spans[1])[:, None]).T @ x
    vertical = y.T @ (x * (weights / spans[0])[:, None])
    return Demand(horizontal, vertical)


def _tour_demand(state: State) -> Demand:
    stops = state.stops
    points = np.column_stack([stops["x"] / state.xs[-1], stops["y"] / state.ys[-1]])
    net = state.nets[stops["net"]]
    leaving = np.flatnonzero((net["port"] > 0) & (stops["edge"] == net["edge"]))
    exits, x = points[leaving], stops["x"][leaving]
    at = np.arange(len(leaving)), 1 * (np.minimum(x, state.xs[-1] - x) > stops["edge"][leaving])
    exits[at] = exits[at].round()
    return measure_demand(
        np.vstack([points, points[leaving]]),
        np.vstack([points[stops["next"]], exits]),
        np.concatenate([_tree_shares(state), np.ones(len(leaving))]),
    )


def _tree_shares(state: State) -> np.ndarray:
    """For each stop, the wire that a unit of its tour stands for."""
    return tour_weights(state.nets["end"] - state.nets["start"])[state.stops["net"]]


def price_congestion(state: State) -> None:
    """Charges cells for their wires where wires crowd, which moves the busiest ones outwards."""
    crowding = sum(wires / (wires.mean() + 1) for wires in _tour_demand(state)) / 2
    up, along = map(_blend, state.congestion.shape)
    costs = np.einsum("rx,cx->rc", np.einsum("ry,yx->rx", up, crowding), along)
    state.congestion[:] += 0.4 * (CONGESTION_COST * costs - state.congestion)
    state.cells["share"] = _wire_shares(state)


def _blend(count: int) -> np.ndarray:
    """The weights that smooth the bins along one side into `count` values."""
    offsets = (np.arange(count)[:, None] + 0.5) * BINS / count - np.arange(BINS) - 0.5
    weights = np.maximum(1.5 - np.abs(offsets), 0)
    return weights / weights.sum(axis=1, keepdims=True)


def _wire_shares(state: State) -> np.ndarray:
    """The length of wire that each cell answers for."""
    stops = state.stops
    following = stops[stops["next"]]
    steps = np.abs(stops["x"] - following["x"]) + np.abs(stops["y"] - following["y"])
    halves = (steps + steps[stops["previous"]]) / 2 * _tree_shares(state)
    on_cell = stops["pin"] >= 0
    cells = state.pins["cell"][stops["pin"][on_cell]]
    return np.bincount(cells, halves[on_cell], len(state.cells))
