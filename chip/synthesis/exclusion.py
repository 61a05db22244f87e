"""Finds terms that are never 1 together. An OR adds those, at a fraction of an adder's area."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from modpla.chip.network import Term

# Terms are compared within blocks of this many, which keeps the time linear.
_BLOCK = 2048


def set_bits(mask: int) -> Iterator[int]:
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


def conflicts(terms: Sequence[Term]) -> list[int]:
    """For each term, a mask of the terms that hold the complement of one of its literals."""
    holding: defaultdict[tuple[int, bool], int] = defaultdict(int)
    for index, term in enumerate(terms):
        for literal in term:
            holding[literal] |= 1 << index
    masks = [0] * len(terms)
    for index, term in enumerate(terms):
        for source, inverted in term:
            masks[index] |= holding[source, not inverted]
    return masks


def exclusive_groups(terms: Sequence[Term]) -> list[list[int]]:
    """Splits terms into groups that fire one at a time. Neighbours go together, as leaves do."""
    groups = []
    for start in range(0, len(terms), _BLOCK):
        masks = conflicts(terms[start : start + _BLOCK])
        left = (1 << len(masks)) - 1
        while left:
            group, candidates = [], left
            while candidates:
                index = next(set_bits(candidates))
                group.append(start + index)
                candidates &= masks[index]
                left ^= 1 << index
            groups.append(group)
    return groups
