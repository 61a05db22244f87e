"""Divides the AND plane into strips.

A strip's `miss` rises only during evaluation, so it may stand in for literals in another strip.
That splits long terms, and lets a term reuse a shorter one that it contains.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, count, islice
from typing import NamedTuple

from modpla.chip.circuit import Circuit
from modpla.chip.network import Literal

DEEPEST_REUSE = 4  # strips in series, each worth about half a nanosecond
LONGEST_REUSER = 16  # literals; the search for a term within it takes their square


class Strip(NamedTuple):
    inputs: tuple[Literal | int, ...]  # literals, and the `miss` signals of other strips
    miss: int
    own_inputs: int  # how many of them do not come from strips of the same term


def plan_strips(circuit: Circuit, longest: int, most_inputs: int) -> list[list[Strip]]:
    """The strips of each row. Signals from `circuit.signal_count` on join the strips of one row.

    A strip takes at most `longest` literals. With those of other strips, it has `most_inputs`.
    """
    rows: list[list[Strip]] = []
    reusable: dict[frozenset[Literal], int] = {}
    depth: dict[int, int] = {}
    uses: Counter[int] = Counter()
    spare = count(circuit.signal_count)
    for row in sorted(circuit.rows, key=lambda row: len(row.literals)):
        literals = frozenset(row.literals)
        inputs: list[Literal | int] = [*sorted(literals)]
        depth[row.miss] = 1
        if factors := _factors(literals, reusable):
            factor = min(factors, key=lambda factor: uses[reusable[factor]])
            uses[reusable[factor]] += 1
            depth[row.miss] += depth[reusable[factor]]
            inputs = [reusable[factor], *sorted(literals - factor)]
        rows.append(_split(inputs, row.miss, longest, most_inputs, spare))
        if len(literals) > 1 and depth[row.miss] < DEEPEST_REUSE:
            reusable[literals] = row.miss
    return rows


def _split(
    inputs: list[Literal | int], miss: int, longest: int, most_inputs: int, spare: Iterator[int]
) -> list[Strip]:
    """A binary tree of strips that share out the inputs evenly. Strip i feeds strip i // 2."""
    strips = 1 if len(inputs) <= longest else -(-len(inputs) // min(longest, most_inputs - 2))
    misses = [miss, *islice(spare, strips - 1)]
    return [
        Strip(
            (*inputs[i::strips], *misses[max(2 * i, 1) : 2 * i + 2]),
            misses[i],
            len(inputs[i::strips]),
        )
        for i in range(strips)
    ]


def _factors(
    literals: frozenset[Literal], reusable: dict[frozenset[Literal], int]
) -> list[frozenset[Literal]]:
    """The longest reusable terms that lack only one or two of these literals."""
    if len(literals) > LONGEST_REUSER:
        return []
    for lacking in (1, 2):
        rests = (literals.difference(some) for some in combinations(sorted(literals), lacking))
        if found := [rest for rest in rests if rest in reusable]:
            return found
    return []
