"""What a term, a literal and a weight cost in silicon, in µm², cheaply enough to ask for each.

The constants are fitted to finished macros. A small macro is as large as its cells. In a large one
each side must be long enough for the wires that cross the middle, which soon takes more.
"""

import numpy as np

from modpla.chip.gates import ADDER, INV

COLUMN = 1.05  # µm² for a column of cells, with its share of taps and margins
TERM = 5  # columns beside the literals: precharge, keeper and output inverter
OR_INPUT = 2  # columns
READOUT = 30  # columns for each class
# Microns of side. A line with f crosspoints crosses the chip in proportion to sqrt(f), and each
# adder's input must reach its class's sum.
LINE_SIDE, ADDER_SIDE = 0.087, 0.125
BLEND = 4  # the area is this norm of what the cells need and what the wires need
MOST_WIRE_SHARE = 0.75
# A pixel one image's width from the rest of its term costs as much wire as this many new lines.
DETOUR = 4


def adders(weights: np.ndarray) -> np.ndarray:
    """Columns of adders for each weight: one adder for each non-zero signed digit."""
    size = np.abs(weights)
    return ADDER.columns * np.bitwise_count(size ^ 3 * size).astype(np.int64)


def comparator(bits: int) -> float:
    """Columns of gates for one more comparison of a word's top bits, among others of that word."""
    return 0 if bits == 1 else 1.5 * bits


class Silicon:
    """A running estimate of a macro's area as terms come and go.

    Costs are in units of which an adder takes `ADDER.columns`, its wire included.
    """

    def __init__(self, comparators: np.ndarray, classes: int, places: np.ndarray | None) -> None:
        """For each input: the columns of gates that make it, and where in an image it lies."""
        self.wire_share = 0.0  # of an adder's cost
        self._comparators, self._places = comparators, places
        self._fanout, self._plain_fanout = np.zeros((2, len(comparators)))
        self._columns, self._adders = READOUT * classes if classes > 2 else 0, 0.0
        self._adder_side = ADDER_SIDE * (1 - 1 / classes if classes > 2 else 0.3)

    def count(
        self, term: np.ndarray, weights: np.ndarray, times: int, is_leaf: bool = False
    ) -> None:
        """The leaves of a tree are joined by OR gates instead of adders."""
        self._fanout[term >> 1] += times
        self._plain_fanout[term[term & 1 == 0] >> 1] += times
        added = OR_INPUT * int(np.count_nonzero(weights)) if is_leaf else int(adders(weights).sum())
        self._columns += times * (len(term) + TERM + added)
        self._adders += times * added / ADDER.columns

    def area(self) -> float:
        cells, side = self._needs()
        return (cells**BLEND + side ** (2 * BLEND)) ** (1 / BLEND)

    def update_wire_share(self) -> None:
        """Move halfway to the share that wires have in the area of one more adder."""
        cells, side = self._needs()
        wires = side ** (2 * BLEND - 1) * 2 * ADDER_SIDE
        share = wires / (wires + cells ** (BLEND - 1) * COLUMN * ADDER.columns + 1)
        self.wire_share = (self.wire_share + min(share, MOST_WIRE_SHARE)) / 2

    def term_cost(self) -> float:
        return TERM * (1 - self.wire_share)

    def literal_costs(self, near: np.ndarray) -> np.ndarray:
        """By literal code, for a term near those literals. Lines in use are the cheap ones."""
        wire = np.sqrt(self._fanout + 1) - np.sqrt(self._fanout)
        if self._places is not None and len(near):
            centre = self._places[:, near >> 1].mean(axis=1, keepdims=True)
            wire += DETOUR * np.abs(self._places - centre).sum(axis=0) ** 2
        wire *= (0.05 + self.wire_share) * ADDER.columns * LINE_SIDE / ADDER_SIDE
        costs = np.repeat(wire + 1 - self.wire_share, 2)
        # The plane is a NOR, so it is the uncomplemented literals that need an inverter.
        costs[::2] += (1 - self.wire_share) * INV.columns * (self._plain_fanout == 0)
        return costs

    def comparator_costs(self) -> np.ndarray:
        """By literal code: an equal share of its comparator, for one more term that reads it."""
        return np.repeat(self._comparators / (self._fanout + 1), 2)

    def _needs(self) -> tuple[float, float]:
        columns = self._columns + INV.columns * np.count_nonzero(self._plain_fanout)
        columns += self._comparators @ (self._fanout > 0)
        side = LINE_SIDE * np.sqrt(self._fanout).sum() + self._adder_side * self._adders
        return COLUMN * columns, float(side)
