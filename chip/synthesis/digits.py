"""Writes weights in signed binary digits. A digit is a power of two or its negative."""

from collections.abc import Sequence
from functools import lru_cache

from modpla.chip.gates import ADDER

Digits = tuple[int, ...]

_OR_INPUT_COLUMNS = 1.5
_SIGN_PATTERNS = 16


@lru_cache(maxsize=4096)
def signed_digits(weight: int, width: int) -> Digits:
    """The fewest digits that sum to a weight modulo 2^width; on a tie, the lowest ones."""
    digits = []
    weight = (weight + (1 << width >> 1)) % (1 << width) - (1 << width >> 1)
    for place in range(width):
        if weight & 1:
            digit = weight // 3 if abs(weight) == 3 else 2 - weight % 4
            digits.append(1 << place if place == width - 1 else digit << place)
            weight -= digit
        weight >>= 1
    return tuple(digits)


def common_digits(weights: Sequence[int], width: int) -> list[Digits]:
    """Digits for terms that exclude each other, where each distinct digit costs one adder.

    With one sign for each place, n places span 2^n consecutive values, so a whole decision tree
    becomes one short binary number.
    """
    low, high = min(0, *weights), max(0, *weights)
    places = min(width, (high - low).bit_length())
    spare = max(0, (1 << places) - 1 - (high - low))
    choices = [[signed_digits(weight, width) for weight in weights]]
    for negative in range(-low, spare - low + 1, spare // _SIGN_PATTERNS + 1):
        digits = [
            -(1 << place) if negative >> place & 1 and place < width - 1 else 1 << place
            for place in range(places)
        ]
        patterns = [(weight + negative) ^ negative for weight in weights]
        choices.append([tuple(d for d in digits if pattern & abs(d)) for pattern in patterns])
    return min(choices, key=_columns)


def _columns(choice: list[Digits]) -> float:
    return ADDER.columns * len(set().union(*choice)) + _OR_INPUT_COLUMNS * sum(map(len, choice))
