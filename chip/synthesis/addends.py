"""Turns weights into addends: ORs of terms that exclude each other, each with signed digits."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_
from typing import NamedTuple

from modpla.chip.network import Term
from modpla.chip.synthesis.digits import common_digits, signed_digits
from modpla.chip.synthesis.exclusion import conflicts, set_bits
from modpla.chip.synthesis.plan import Plan

_BLOCK = 512  # addends of one column that are compared with each other
# Small groups may be trees, which are best kept whole, or chance, which is best regrouped.
_SMALLEST_TREES: tuple[int, ...] = (8, 3)


class Place(NamedTuple):
    output: int
    digit: int


Members = tuple[int, ...]  # terms, of which at most one fires
Addends = dict[Members, set[Place]]


def choose_addends(plan: Plan) -> Addends:
    """The fewest addends that we can find. Every place of each costs about one adder."""
    tries = _SMALLEST_TREES
    if max(Counter(plan.groups).values(), default=0) < min(tries):
        tries = tries[:1]
    choices = [_merged(plan.terms, _digits(plan, smallest_tree)) for smallest_tree in tries]
    return min(choices, key=lambda addends: sum(map(len, addends.values())))


def _digits(plan: Plan, smallest_tree: int) -> defaultdict[Members, set[Place]]:
    """Each term's digits; a group of `smallest_tree` terms or more shares its digits."""
    addends: defaultdict[Members, set[Place]] = defaultdict(set)
    for output, word in enumerate(plan.words):
        groups: defaultdict[int, dict[int, int]] = defaultdict(dict)
        for term, weight in sorted(word.form.weights.items()):
            groups[plan.groups[term]][term] = weight
        for weights in groups.values():
            if len(weights) < smallest_tree:
                for term, weight in weights.items():
                    for digit in signed_digits(weight, word.width):
                        addends[term,].add(Place(output, digit))
                continue
            with_digit = defaultdict(list)
            spelt = common_digits(list(weights.values()), word.width)
            for term, digits in zip(weights, spelt, strict=True):
                for digit in digits:
                    with_digit[digit].append(term)
            for digit, members in with_digit.items():
                addends[tuple(members)].add(Place(output, digit))
    return addends


def _merged(terms: Sequence[Term], addends: defaultdict[Members, set[Place]]) -> Addends:
    """Merges addends of one place that exclude each other, at every place that they share."""
    lying_at = defaultdict(list)
    for members, places in addends.items():
        for place in places:
            lying_at[place].append(members)
    for place in sorted(lying_at):
        column = [
            members for members in dict.fromkeys(lying_at[place]) if place in addends[members]
        ]
        for start in range(0, len(column), _BLOCK):
            block = column[start : start + _BLOCK]
            places_of = [addends[members] for members in block]
            for clique, common in _cliques(_exclusions(terms, block), places_of):
                union = tuple(sorted(term for index in clique for term in block[index]))
                for index in clique:
                    places_of[index] -= common
                addends[union] |= common
                for other in common:
                    lying_at[other].append(union)
    return {members: places for members, places in addends.items() if places}


def _exclusions(terms: Sequence[Term], block: Sequence[Members]) -> list[int]:
    """For each addend, a mask of those that it excludes."""
    order = [members[0] for members in block] + [term for members in block for term in members[1:]]
    position = {term: index for index, term in enumerate(order)}
    masks = conflicts([terms[term] for term in order])
    wholes = [sum(1 << position[term] for term in members) for members in block]
    excluded = [reduce(and_, (masks[position[term]] for term in members)) for members in block]
    firsts = (1 << len(block)) - 1
    return [
        sum(1 << other for other in set_bits(mask & firsts) if not wholes[other] & ~mask)
        for mask in excluded
    ]


def _cliques(
    neighbours: Sequence[int], places: Sequence[set[Place]]
) -> Iterator[tuple[list[int], set[Place]]]:
    """Disjoint cliques and their common places. The vertex with the least choice picks first."""
    waiting = [vertex for vertex, mask in enumerate(neighbours) if mask]
    left = sum(1 << vertex for vertex in waiting)
    while waiting:
        clique = [min(waiting, key=lambda vertex: (neighbours[vertex] & left).bit_count())]
        common = places[clique[0]]
        left ^= 1 << clique[0]
        candidates = neighbours[clique[0]] & left
        while candidates:
            *_, vertex = max(
                (
                    len(common & places[vertex]),
                    (neighbours[vertex] & candidates).bit_count(),
                    -(neighbours[vertex] & left).bit_count(),
                    vertex,
                )
                for vertex in set_bits(candidates)
            )
            clique.append(vertex)
            common = common & places[vertex]
            candidates &= neighbours[vertex]
            left ^= 1 << vertex
        for vertex in clique:
            waiting.remove(vertex)
        if len(clique) > 1:
            yield clique, common
