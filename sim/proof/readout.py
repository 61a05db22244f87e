"""Proves by SAT that `y` is the readout of the words, whatever values they take."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from modpla.chip.network import Network, Readout
from modpla.sim.proof.algebra import Search
from modpla.sim.proof.claims import Meaning
from modpla.sim.proof.logic import FALSE, TRUE, Logic
from modpla.sim.proof.sat import satisfy

_STAYS = 0b10101000  # a & (b | c)


class Claim(NamedTuple):
    """The part of a layout that must compute a network, whose inputs are the graph's."""

    logic: Logic
    y: list[int]
    cells: dict[int, int]  # for each node that a cell computes, one of its transistors


class Misreading(NamedTuple):
    place: int  # a wrong bit of `y`
    values: list[int]  # of the words
    inputs: list[int]  # that give those values, unless the words were free


def find_misreading(
    network: Network,
    claim: Claim,
    searches: Sequence[Search],
    meanings: Sequence[Meaning],
    words_are_free: bool,
) -> Misreading | None:
    """Looks for a wrong `y`, either for any values of the words or for those that inputs give.

    The first is the easier question, because it leaves out the adders.
    """
    logic = Logic(len(network.inputs))
    nodes = {n: 2 * n for n in range(1 if words_are_free else len(logic.nodes))}
    places = [bits for search in searches for bits in (*search.earlier, *search.places)]
    facts = _copy(claim.logic, places, logic, nodes)

    def copy_of(bit: int | None) -> int:
        if bit is None or bit >> 1 not in nodes:
            return logic.free()
        return nodes[bit >> 1] ^ bit & 1

    # A bit that was not found may take any value, which is harmless if `y` does not need it.
    words = [[copy_of(min(bits, default=None)) for bits in search.places] for search in searches]
    pairs = zip(claim.y, _read_out(network, logic, words, meanings), strict=True)
    errors = [_differ(logic, copy_of(bit), wanted) for bit, wanted in pairs]
    for word, (low, high, _) in zip(words, meanings, strict=True):
        facts.append(_between(logic, word, low, high))
    if (ones := satisfy(logic, logic.all_of([*facts, logic.any_of(errors)]))) is None:
        return None

    def value(bit: int) -> int:
        return (bit >> 1 in ones) ^ bit & 1

    return Misreading(
        [*map(value, errors)].index(1),
        [sum(value(bit) << place for place, bit in enumerate(word)) for word in words],
        [value(2 + 2 * source) for source in range(logic.input_count)],
    )


def _copy(old: Logic, places: Sequence[set[int]], new: Logic, nodes: dict[int, int]) -> list[int]:
    """Extends `nodes`, a map to new bits, over the places and all that follows from what it holds.

    The bits of a place become one. Returns bits that are 1 because they were equal.
    """
    lies_in = defaultdict(list)
    for index, place in enumerate(places):
        for bit in place:
            lies_in[bit >> 1].append((index, bit & 1))
    copies: dict[int, int] = {}  # by place
    facts = []
    for number, (kind, bits) in enumerate(old.nodes):
        equals = [copies[index] ^ sign for index, sign in lies_in[number] if index in copies]
        if number in nodes:
            equals.insert(0, nodes[number])
        elif bits and all(bit >> 1 in nodes for bit in bits):
            equals.append(new.like(kind, [nodes[bit >> 1] ^ bit & 1 for bit in bits]))
        if equals or lies_in[number]:
            copy = nodes[number] = equals[0] if equals else new.free()
            copies.update((index, copy ^ sign) for index, sign in lies_in[number])
            facts += [_differ(new, copy, other) ^ 1 for other in equals[1:]]
    return facts


def _differ(logic: Logic, a: int, b: int) -> int:
    return logic.function(0b0110, (a, b))


def at_least(logic: Logic, word: Sequence[int], bound: int) -> int:
    if not 0 < bound < 1 << len(word):
        return int(bound <= 0)
    result = TRUE
    for place, bit in enumerate(word):
        result = (logic.all_of if bound >> place & 1 else logic.any_of)((result, bit))
    return result


def _between(logic: Logic, word: Sequence[int], first: int, last: int) -> int:
    return logic.all_of((at_least(logic, word, first), at_least(logic, word, last + 1) ^ 1))


def _read_out(
    network: Network, logic: Logic, words: list[list[int]], meanings: Sequence[Meaning]
) -> list[int]:
    if network.readout == Readout.ARGMAX:
        return _argmax(logic, words, network.y_width)
    y = []
    for output, word, (low, high, shift) in zip(network.outputs, words, meanings, strict=True):
        if network.readout == Readout.SUM:
            y += [*word, *[FALSE] * output.width][: output.width]
        else:
            modulus = output.modulus
            first, last = (modulus + 3) // 4, 3 * modulus // 4
            zeros = range(low - (low - shift) % modulus, high + 1, modulus)
            y.append(logic.any_of(_between(logic, word, z + first, z + last) for z in zeros))
    return y


def _argmax(logic: Logic, words: list[list[int]], width: int) -> list[int]:
    """A word is a largest one if it has a 1 wherever one that equals it above that place has."""
    largest = [TRUE] * len(words)
    for bits in reversed(list(zip_longest(*words, fillvalue=FALSE))):
        pairs = list(zip(largest, bits, strict=True))
        none = logic.any_of_as_built(map(logic.all_of, pairs)) ^ 1
        largest = [logic.function(_STAYS, (still, bit, none)) for still, bit in pairs]
    largest[-1] = TRUE  # if no earlier word is
    winners = []
    earlier = FALSE
    for bit in largest:
        winners.append(logic.all_of((bit, earlier ^ 1)))
        earlier = logic.any_of((earlier, bit))
    return [
        logic.any_of(bit for index, bit in enumerate(winners) if index >> place & 1)
        for place in range(width)
    ]
