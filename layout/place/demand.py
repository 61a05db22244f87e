"""How much wire a placement asks for, and where."""

from typing import NamedTuple

import numpy as np

from modpla.layout.place.anneal import State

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


def measure_demand(state: State) -> Demand:
    """Spreads each step of each tour over its bounding box."""
    stops = state.stops
    points = np.array([stops["x"] / state.xs[-1], stops["y"] / state.ys[-1]])
    net = state.nets[stops["net"]]
    leaving = np.flatnonzero((net["port"] > 0) & (stops["edge"] == net["edge"]))
    exits, x = points[:, leaving], stops["x"][leaving]
    axis = (np.minimum(x, state.xs[-1] - x) > stops["edge"][leaving]).astype(int)
    exits[axis, np.arange(len(leaving))] = exits[axis, np.arange(len(leaving))].round()

    starts = np.hstack([points, points[:, leaving]])
    ends = np.hstack([points[:, stops["next"]], exits])
    weights = np.concatenate([net["weight"], np.ones(len(leaving))])
    low = np.clip(np.minimum(starts, ends), 0, 0.999) * BINS
    high = np.maximum(np.clip(np.maximum(starts, ends), 0, 0.999) * BINS, low + 1e-3)
    bins = np.arange(BINS)
    x, y = (np.minimum(high[..., None], bins + 1) - np.maximum(low[..., None], bins)).clip(0)
    spans = high - low
    horizontal = np.einsum("ny,nx->yx", y * (weights / spans[1])[:, None], x)
    vertical = np.einsum("ny,nx->yx", y, x * (weights / spans[0])[:, None])
    # A net without a tour runs everywhere. A tree through n random points is 0.75 √n sides long.
    ignored = np.bincount(state.pins["net"][state.pins["stop"] < 0])
    everywhere = 0.75 / 2 * np.sqrt(ignored).sum() / BINS
    return Demand(horizontal + everywhere, vertical + everywhere)


def price_congestion(state: State) -> None:
    """Charges cells for their wires where wires crowd, which moves the busiest ones outwards."""
    crowding = sum(wires / (wires.mean() + 1) for wires in measure_demand(state)) / 2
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
    halves = (steps + steps[stops["previous"]]) / 2 * state.nets["weight"][stops["net"]]
    on_cell = stops["pin"] >= 0
    cells = state.pins["cell"][stops["pin"][on_cell]]
    return np.bincount(cells, halves[on_cell], len(state.cells))
