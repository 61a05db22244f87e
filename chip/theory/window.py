"""The residues at which a modulo perceptron fires, and how to steer sums into them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def window(modulus: int) -> range:
    """From a quarter of the modulus to three quarters, both included."""
    return range(-(-modulus // 4), 3 * modulus // 4 + 1)


def in_window(sums: NDArray[Any], modulus: int) -> NDArray[np.bool_]:
    return (sums - window(modulus).start) % modulus < len(window(modulus))


def holds(modulus: int, below: int, above: int) -> bool:
    """Whether `above` successive sums can fire while the `below` sums before them do not."""
    return above <= len(window(modulus)) <= modulus - below


def find_bias(sums: NDArray[Any], fires: NDArray[np.bool_], modulus: int) -> int | None:
    """A constant that puts just those sums in the window that should fire, if there is one.

    Some of them must fire, and some not.
    """
    start, size = window(modulus).start, len(window(modulus))
    # Seen from a sum that must not fire, the window does not wrap.
    origin = int(sums[fires.argmin()])
    residues = (sums - origin) % modulus
    firing, quiet = residues[fires], residues[~fires]
    first, last = int(firing.min()), int(firing.max())
    quiet_before = int(quiet.max(initial=0, where=quiet < first))
    quiet_after = int(quiet.min(initial=modulus, where=quiet >= first))
    begin = max(quiet_before + 1, last - size + 1)
    return start - begin - origin if begin <= first and begin + size <= quiet_after else None
