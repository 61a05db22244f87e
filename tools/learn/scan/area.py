"""What a scanning chip takes in silicon, in µm², with everything counted.

The constants are fitted to finished macros, and include each part's share of the wires.
"""

import numpy as np

from modpla.tools.learn.scan.window import Window

TERM, LITERAL, WEIGHT = 6.7, 3.9, 6.7
CROWDING = 63_000  # terms of this area take twice as much, since their wires grow longer
BUFFER_BIT = 19.0
SUM_BIT = 47.0  # its register, adder and clearing gate, and its share of the readout
COUNTER_BIT = 38.0
COMPARATOR = 30.0  # of a channel with a threshold, or of the position
LIKELY_SUM_BITS = 9


def term_area(term: np.ndarray, weights: np.ndarray) -> float:
    return TERM + LITERAL * len(term) + WEIGHT * np.count_nonzero(weights)


def crowded(area: float) -> float:
    """What terms take together, given what they would take apart."""
    return area * (1 + area / CROWDING)


def fixed_area(window: Window, class_count: int) -> float:
    """The comparators, line buffers, counters, accumulators and readout."""
    (height, width, planes), (rows, columns) = window.frame, window.size
    buffer_bits = planes * ((rows - 1) * width + columns)
    sum_bits = LIKELY_SUM_BITS * (class_count if class_count > 2 else 1)
    counter_bits = height.bit_length() + width.bit_length()
    return (
        BUFFER_BIT * buffer_bits
        + SUM_BIT * sum_bits
        + COUNTER_BIT * counter_bits
        + COMPARATOR * (planes + len(window.tests) / 3)
    )
