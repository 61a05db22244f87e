"""Clock trees: all loads of one polarity lie behind equally many, equally loaded inverters."""

from typing import NamedTuple

import numpy as np

from modpla.layout.place.inverters import DRIVER, SOURCE, Wire

TREE_LENGTH = 0.85  # through n points, over the root of n times their area


class _Loads(NamedTuple):
    points: np.ndarray
    femtofarads: np.ndarray
    owners: np.ndarray  # sinks, and then inverters

    def __add__(self, other: "_Loads") -> "_Loads":  # type: ignore[override]
        return _Loads(*map(np.concatenate, zip(self, other, strict=True)))

    def some(self, which: np.ndarray) -> "_Loads":
        return _Loads(*(column[which] for column in self))

    def total(self, wire: Wire, *more_points: np.ndarray) -> float:
        width, height = np.ptp(np.vstack([self.points, *more_points]), axis=0)
        length = max(width + height, TREE_LENGTH * (len(self.points) * width * height) ** 0.5)
        return float(self.femtofarads.sum() + wire.femtofarads * length)


def clock_tree(
    sinks: np.ndarray,
    source: np.ndarray,
    source_limit: float,
    inverters: np.ndarray,
    limits: np.ndarray,
    wire: Wire,
) -> tuple[np.ndarray, np.ndarray]:
    """The DRIVERs, and the driver of each sink."""
    kinds: list[int] = []
    points: list[np.ndarray] = []
    drivers = dict.fromkeys(range(len(sinks)), SOURCE)

    def invert(loads: _Loads) -> _Loads:
        """Drives the loads through as few inverters as will do, and returns their inputs."""
        if not len(loads.owners):
            return loads
        total = loads.total(wire)
        if len(loads.owners) > 1 and total > limits[-1]:
            parts = min(int(np.ceil(total / limits[-1])), len(loads.owners))
            order = np.argsort(
                loads.points[:, np.argmax(np.ptp(loads.points, axis=0))], kind="stable"
            )
            first, second = np.split(order, [len(order) * (parts // 2) // parts])
            return invert(loads.some(first)) + invert(loads.some(second))
        drivers.update(dict.fromkeys(loads.owners.tolist(), len(kinds)))
        drivers[len(sinks) + len(kinds)] = SOURCE
        kinds.append(min(int(limits.searchsorted(total)), len(limits) - 1))
        offsets = np.abs(loads.points - loads.points.mean(axis=0)).sum(axis=1)
        points.append(loads.points[offsets.argmin()])
        owner = len(sinks) + len(kinds) - 1
        return _Loads(points[-1][None], inverters["load"][kinds[-1:]], np.array([owner]))

    every = _Loads(np.column_stack([sinks["x"], sinks["y"]]), sinks["load"], np.arange(len(sinks)))
    loads = every.some(~sinks["is_inverted"]) + invert(every.some(sinks["is_inverted"]))
    while len(loads.owners) > 1 and loads.total(wire, source) > source_limit:
        loads, before = invert(invert(loads)), len(loads.owners)
        if len(loads.owners) >= before:
            break
    # The inverters were made from the leaves up.
    above = np.array([*map(drivers.get, range(len(drivers)))], int)
    above = np.where(above == SOURCE, SOURCE, len(kinds) - 1 - above)
    placed = np.zeros(len(kinds), DRIVER)
    placed["kind"], placed["driver"] = kinds, above[len(sinks) :]
    placed["x"], placed["y"] = np.reshape(points, (-1, 2)).T
    return placed[::-1], above[: len(sinks)]
