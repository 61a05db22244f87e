"""Divides the AND plane into strips.

A strip's `miss` rises only during evaluation, so it may stand in for literals in another strip.
That splits long terms, and lets a term reuse a shorter one that it contains.
"""

from collections import Counter
from itertools import combinations
from typing import NamedTuple

from modpla.chip.circuit import Circuit
from modpla.chip.network import Literal
from modpla.layout.cells import MOST_LITERALS

DEEPEST_REUSE = 4  # strips in series, each worth about half a nanosecond


class Strip(NamedTuple):
    inputs: tuple[Literal | int, ...]  # literals, and the `miss` signals of other strips
    miss: int


def plan_strips(circuit: Circuit) -> list[Strip]:
    """The signals from `circuit.signal_count` on are the parts of long terms."""
    strips: list[Strip] = []
    reusable: dict[frozenset[Literal], int] = {}
    depth: dict[int, int] = {}
    uses: Counter[int] = Counter()
    spare = circuit.signal_count
    for row in sorted(circuit.rows, key=lambda row: len(row.literals)):
        literals = frozenset(row.literals)
        inputs: list[Literal | int] = [*sorted(literals)]
        depth[row.miss] = 1
        if factors := _factors(literals, reusable):
            factor = min(factors, key=lambda factor: uses[reusable[factor]])
            uses[reusable[factor]] += 1
            depth[row.miss] += depth[reusable[factor]]
            inputs = [reusable[factor], *sorted(literals - factor)]
        while len(inputs) > MOST_LITERALS:
            strips.append(Strip(tuple(inputs[:MOST_LITERALS]), spare))
            inputs = [*inputs[MOST_LITERALS:], spare]
            spare += 1
        strips.append(Strip(tuple(inputs), row.miss))
        if len(literals) > 1 and depth[row.miss] < DEEPEST_REUSE:
            reusable[literals] = row.miss
    return strips


def _factors(
    literals: frozenset[Literal], reusable: dict[frozenset[Literal], int]
) -> list[frozenset[Literal]]:
    """The longest reusable terms that lack only one or two of these literals."""
    if len(literals) > MOST_LITERALS:
        return []
    for lacking in (1, 2):
        rests = (literals.difference(some) for some in combinations(sorted(literals), lacking))
        if found := [rest for rest in rests if rest in reusable]:
            return found
    return []
