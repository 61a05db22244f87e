"""One bank of comparators on a tile's data pins, which serves each word as it is written.

The latches then keep the results instead of the words. That pays where a word has few comparisons.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from modpla.chip.circuit import Region
from modpla.chip.network import Literal, Network
from modpla.chip.synthesis.builder import FALSE, Builder
from modpla.chip.synthesis.comparators import comparators
from modpla.chip.tile.pinout import BYTE, MOST_BITS, Pinout
from modpla.chip.words import Comparison


def with_bank(network: Network, pinout: Pinout) -> Pinout | None:
    """The pinout in which each compared word starts a byte, if they all fit one."""
    widths = {comparison.first: comparison.bits for comparison in network.comparisons}
    if not pinout.is_loaded or not 0 < max(widths.values(), default=0) <= BYTE:
        return None
    used, slots = pinout.slot_of, list[int | None]()
    for index in range(pinout.input_count):
        if index in widths:
            slots += [None] * (-len(slots) % BYTE)
        slots.append(index if index in used else None)
    return replace(pinout, slots=tuple(slots), has_bank=True) if len(slots) <= MOST_BITS else None


def word_bytes(comparisons: Sequence[Comparison], pinout: Pinout) -> list[int | None]:
    """The byte that brings each comparison's word, or None if nothing reads that word."""
    slot_of = pinout.slot_of
    words = (
        range(comparison.first, comparison.first + comparison.bits) for comparison in comparisons
    )
    return [next((slot_of[i] // BYTE for i in word if i in slot_of), None) for word in words]


def stored_comparisons(
    build: Builder,
    network: Network,
    pinout: Pinout,
    data: Sequence[int],
    is_addressed: Callable[[int], int],
) -> list[int]:
    """A latch for each comparison, which takes the bank's result while its byte is written."""
    shift = BYTE - len(network.inputs)
    literals = {literal for term in network.terms for literal in term}
    read = {Literal(source + shift) for source, _ in literals if source + shift >= BYTE}
    build.region = Region.COMPARATORS
    results = comparators(build, [c._replace(first=0) for c in network.comparisons], data, read)
    build.region = Region.LOADER
    return [
        FALSE if byte is None or result == FALSE else build.latch(result, is_addressed(byte))
        for result, byte in zip(results, word_bytes(network.comparisons, pinout), strict=True)
    ]
