"""Proves by SAT that `y` is the readout of the words, whatever values they take."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product, zip_longest
from typing import NamedTuple

from pysat.solvers import Solver

from modpla.chip.network import Network, Readout
from modpla.sim.proof.claims import Meaning
from modpla.sim.proof.errors import Unproved
from modpla.sim.proof.logic import FALSE, TRUE, Kind, Logic, Node
import os

_MOST_CONFLICTS = 1_000_000


class Misreading(NamedTuple):
    place: int  # a wrong bit of `y`
    values: list[int]  # of the words


def find_misreading(
    network: Network,
    logic: Logic,
    y: Sequence[int],
    places: Sequence[Sequence[set[int]]],
    meanings: Sequence[Meaning],
) -> Misreading | None:
    """`places` holds, for each place of each word, the bits that are known to equal it."""
    words = [[min(bits) for bits in word] for word in places]
    wanted = _read_out(network, logic, words, meanings)
    facts = [
        _between(logic, word, meaning.low, meaning.high)
        for word, meaning in zip(words, meanings, strict=True)
    ]
    facts += [_differ(logic, bit, min(bits)) ^ 1 for word in places for bits in word for bit in bits]
    errors = [_differ(logic, *pair) for pair in zip(y, wanted, strict=True)]
    cut = {0} | {bit >> 1 for word in places for bits in word for bit in bits}
    with Solver(os.environ.get("S","cadical195")) as solver:
        for clause in [[TRUE], errors, *([f] for f in facts), *_clauses(logic, errors + facts, cut)]:
            solver.add_clause([-(bit >> 1) - 1 if bit & 1 else (bit >> 1) + 1 for bit in clause])
        solver.conf_budget(_MOST_CONFLICTS)
        satisfiable = solver.solve_limited()
        if satisfiable is None:
            raise Unproved(f"the readout is undecided after {_MOST_CONFLICTS:,} conflicts")
        if not satisfiable:
            return None
        ones = {variable - 1 for variable in solver.get_model() if variable > 0}

    def value(bit: int) -> int:
        return (bit >> 1 in ones) ^ bit & 1

    values = [sum(value(bit) << place for place, bit in enumerate(word)) for word in words]
    return Misreading([*map(value, errors)].index(1), values)


def _differ(logic: Logic, a: int, b: int) -> int:
    return logic.function(0b0110, (a, b))


def _at_least(logic: Logic, word: Sequence[int], bound: int) -> int:
    if not 0 < bound < 1 << len(word):
        return int(bound <= 0)
    result = TRUE
    for place, bit in enumerate(word):
        result = (logic.all_of if bound >> place & 1 else logic.any_of)((result, bit))
    return result


def _between(logic: Logic, word: Sequence[int], first: int, last: int) -> int:
    return logic.all_of((_at_least(logic, word, first), _at_least(logic, word, last + 1) ^ 1))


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
        one = logic.any_of(map(logic.all_of, pairs))
        largest = [logic.all_of((still, logic.any_of((bit, one ^ 1)))) for still, bit in pairs]
    winners = []
    earlier = FALSE
    for bit in largest:
        winners.append(logic.all_of((bit, earlier ^ 1)))
        earlier = logic.any_of((earlier, bit))
    return [
        logic.any_of(bit for index, bit in enumerate(winners) if index >> place & 1)
        for place in range(width)
    ]


def _clauses(logic: Logic, roots: list[int], cut: set[int]) -> Iterator[list[int]]:
    """Defines the nodes between the cut and the roots, and those of the cut that it determines."""
    determined = set(cut)
    for number, node in enumerate(logic.nodes):
        if node.bits and all(bit >> 1 in determined for bit in node.bits):
            determined.add(number)
    waiting = {bit >> 1 for bit in roots} | cut
    for number in reversed(range(len(logic.nodes))):
        node = logic.nodes[number]
        if number in waiting and node.bits and all(bit >> 1 in determined for bit in node.bits):
            waiting.update(bit >> 1 for bit in node.bits)
            yield from _definition(2 * number, node)


def _definition(out: int, node: Node) -> Iterator[list[int]]:
    if node.kind is Kind.AND:
        yield [out, *(bit ^ 1 for bit in node.bits)]
        yield from ([out ^ 1, bit] for bit in node.bits)
    elif node.kind is Kind.MAJORITY:
        for (a, b), value in product(combinations(node.bits, 2), (0, 1)):
            yield [a ^ value, b ^ value, out ^ value ^ 1]
    else:
        for values in product((0, 1), repeat=len(node.bits)):
            unless = [bit ^ value for bit, value in zip(node.bits, values, strict=True)]
            yield [*unless, out ^ 1 ^ sum(values) & 1]
