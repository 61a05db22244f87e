"""What a term, a literal and a weight cost in silicon, in µm², cheaply enough to ask for each."""

import numpy as np

from modpla.chip.gates import ADDER, INV

UTILISATION = 0.9
TERM = 3  # columns beside the literals: precharge, keeper and output inverter
READOUT = 150  # columns for each class: its final adder and its share of the argmax
# A line with f crosspoints is about sqrt(f * area) long, so the area that wiring alone needs
# grows as the square of the "spread": the sum of sqrt(f) over the lines.
WIRING = 1 / 200
BLEND = 3  # the area is this norm of what the cells need and what the wires need


def adders(weights: np.ndarray) -> np.ndarray:
    """Columns of adders for each weight: one adder for each non-zero signed digit."""
    size = np.abs(weights)
    return ADDER.columns * np.bitwise_count(size ^ 3 * size).astype(np.int64)


class Silicon:
    """A running estimate of a macro's area as terms come and go."""

    def __init__(self, inputs: int, classes: int) -> None:
        self.fanout = np.zeros(2 * inputs)  # by literal code
        self.columns = READOUT * classes if classes > 2 else 0
        # The plane is a NOR, so it is the uncomplemented literals that need an inverter.
        self._drivers = np.tile([INV.columns, 0], inputs)

    def count(self, term: np.ndarray, weights: np.ndarray, times: int) -> None:
        self.fanout[term] += times
        self.columns += times * (len(term) + TERM + int(adders(weights).sum()))

    def area(self) -> float:
        cells, spread = self._needs()
        return (cells**BLEND + (WIRING * spread**2) ** BLEND) ** (1 / BLEND)

    def wire_share(self) -> float:
        """How many columns of cells cost as much area as one more unit of spread."""
        cells, spread = self._needs()
        tightness = WIRING * spread**2 / max(cells, 1)
        return 0.5 + 2 * WIRING * spread * UTILISATION * min(tightness, 1.5) ** (BLEND - 1)

    def literal_costs(self, wire_share: float) -> np.ndarray:
        """Columns for one more crosspoint on each line. Lines in use are the cheap ones."""
        wire = np.sqrt(self.fanout + 1) - np.sqrt(self.fanout)
        return 1 + wire_share * wire + self._drivers * (self.fanout == 0)

    def _needs(self) -> tuple[float, float]:
        columns = self.columns + self._drivers[self.fanout > 0].sum()
        return float(columns) / UTILISATION, float(np.sqrt(self.fanout).sum())
