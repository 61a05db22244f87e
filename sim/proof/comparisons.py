"""What a network's comparisons are, as logic that shares nothing with the gates made for them."""

from collections.abc import Sequence

from modpla.chip.network import Network
from modpla.sim.proof.logic import FALSE, TRUE, Logic


def comparison_bits(network: Network, logic: Logic, x: Sequence[int | None]) -> list[int]:
    """For the inputs `x`. One that is None may have any value."""
    if not network.comparisons:
        return []
    inputs = [logic.free() if bit is None else bit for bit in x]
    results = []
    for _, first, bits, ranges in network.comparisons:
        word = inputs[first : first + bits]
        results.append(
            logic.any_of(
                logic.all_of((_at_least(logic, word, low), _at_least(logic, word, high + 1) ^ 1))
                for low, high in ranges
            )
        )
    return results


def _at_least(logic: Logic, word: Sequence[int], bound: int) -> int:
    """From the lowest bit up: where the word differs from the bound, that bit decides so far."""
    result = TRUE
    for place, bit in enumerate(word):
        result = (logic.all_of if bound >> place & 1 else logic.any_of)((bit, result))
    return FALSE if bound >> len(word) else result
