"""Steers the placer away from congestion, by what it charges for wire.

The busiest cut across the floor sets its width, and the busiest cut down it sets its channels.
So the floor is stretched at busy cuts, which makes crossing them dear. A toll on cells in crowded
places then spreads the wires along each cut.
"""

import numpy as np

from modpla.layout.place import anneal
from modpla.layout.place.demand import BINS, Demand, measure_demand, wire_shares

import os
E = lambda k, v: float(os.environ.get(k, v))


class Prices:
    def __init__(self, state: anneal.State) -> None:
        self.state = state
        self.true_axes = (state.xs.copy(), state.ys.copy())
        self.stretches = np.ones((2, BINS))

    def demand(self) -> Demand:
        return measure_demand(self.state, self._points())

    def revise(self) -> None:
        state, points = self.state, self._points()
        demand = measure_demand(state, points)
        cuts = (demand.horizontal.sum(axis=0), demand.vertical.sum(axis=1))
        borders = np.linspace(0, 1, BINS + 1)
        for axis, (name, stretched) in enumerate(zip("xy", (state.xs, state.ys), strict=True)):
            true, stretch = self.true_axes[axis], self.stretches[axis]
            stretch *= np.exp(E("WETA", 0.5) * (cuts[axis] / (cuts[axis].max() + 1) - 1))
            stretch[:] = np.maximum(stretch / stretch.mean(), E("WMIN", 0.5))
            length = true[-1] * (E("XW", 1), 1)[axis]
            ends = np.cumsum([0, *stretch]) / stretch.sum() * length
            stretched[:] = np.interp(true / true[-1], borders, ends)
            state.stops[name] = np.interp(points[axis], borders, ends)
        anneal.settle(state, 1)

        crowding = np.maximum(*(wires / (wires.mean() + 1) for wires in demand)) if E("MX", 1) else sum(wires / (wires.mean() + 1) for wires in demand) / 2
        up, along = map(_blend, state.toll.shape)
        tolls = np.einsum("rx,cx->rc", np.einsum("ry,yx->rx", up, crowding), along)
        state.toll[:] += 0.4 * (E("TOLL", 1) * tolls ** E("TP", 1) - state.toll)
        state.cells["share"] = wire_shares(state)

    def _points(self) -> np.ndarray:
        state = self.state
        axes = zip("xy", (state.xs, state.ys), self.true_axes, strict=True)
        return np.array(
            [np.interp(state.stops[name], [0, *stretched], [0, *true / true[-1]]) for name, stretched, true in axes]
        )


def _blend(count: int) -> np.ndarray:
    """The weights that smooth the bins along one side into `count` values."""
    offsets = (np.arange(count)[:, None] + 0.5) * BINS / count - np.arange(BINS) - 0.5
    weights = np.maximum(1.5 - np.abs(offsets), 0)
    return weights / weights.sum(axis=1, keepdims=True)
