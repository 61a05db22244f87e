"""A graph of Boolean functions, in which equal structures are one node.

A *bit* is twice a node's number, plus one for its complement. Node 0 is the constant 0, and the
inputs follow it. Inverters and buffers leave no trace.
"""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, auto
from functools import cache, reduce
from itertools import product
from typing import NamedTuple

from modpla.chip.network import Term

FALSE, TRUE = 0, 1


class Kind(Enum):
    FREE = auto()
    AND = auto()
    PARITY = auto()  # of two or three nodes
    MAJORITY = auto()


class Node(NamedTuple):
    kind: Kind
    bits: tuple[int, ...]


class Logic:
    def __init__(self, input_count: int) -> None:
        self.input_count = input_count
        self.nodes = [Node(Kind.FREE, ())] * (1 + input_count)
        self._numbers: dict[Node, int] = {}

    def free(self) -> int:
        self.nodes.append(Node(Kind.FREE, ()))
        return 2 * len(self.nodes) - 2

    def term(self, literals: Term) -> int:
        return self.all_of(2 * (1 + source) + inverted for source, inverted in literals)

    def cube(self, bit: int) -> tuple[int, ...] | None:
        """The literals of a bit that is an AND of inputs and their complements."""
        if self._is_literal(bit):
            return (bit,)
        kind, bits = self.nodes[bit >> 1]
        return bits if kind is Kind.AND and not bit & 1 and self._is_literal(bits[-1]) else None

    def all_of(self, bits: Iterable[int]) -> int:
        factors = set(bits) - {TRUE}
        if FALSE in factors or any(bit ^ 1 in factors for bit in factors):
            return FALSE
        return self._node(Kind.AND, factors) if len(factors) > 1 else min(factors, default=TRUE)

    def apart(self, bit: int) -> int:
        """An equal bit. That of a function gets a node of its own, which no other structure has."""
        return self._node(Kind.AND, [bit & ~1]) ^ bit & 1 if self.nodes[bit >> 1].bits else bit

    def any_of(self, bits: Iterable[int]) -> int:
        return self.all_of(bit ^ 1 for bit in bits) ^ 1

    def any_of_as_built(self, bits: Iterable[int]) -> int:
        """Like `any_of`, but prefers a tree of ORs over just these bits, if the graph holds one."""
        leaves = frozenset(bits) - {FALSE}
        below = {bit: frozenset([bit]) for bit in leaves}
        for number in range(min(leaves, default=TRUE) >> 1, len(self.nodes)):
            kind, factors = self.nodes[number]
            if kind is Kind.AND and all(bit ^ 1 in below for bit in factors):
                held = leaves.intersection([2 * number + 1]).union(*(below[b ^ 1] for b in factors))
                if held == leaves:
                    return 2 * number + 1
                below[2 * number + 1] = held
        return self.any_of(leaves)

    def like(self, kind: Kind, bits: Sequence[int]) -> int:
        """A node of this kind, or what it simplifies to."""
        if kind is Kind.AND:
            return self.all_of(bits)
        table = _value(kind, truth_columns(len(bits)))
        return self.function(table, bits)

    def parity(self, bits: Sequence[int]) -> int:
        """Of two or three bits of different nodes."""
        return self._node(Kind.PARITY, (bit & ~1 for bit in bits)) ^ sum(bits) & 1

    def function(self, table: int, bits: Sequence[int]) -> int:
        """The function whose value is bit i of `table` when `bits` spell i."""
        nodes = sorted({bit >> 1 for bit in bits} - {0})
        columns = dict(zip(nodes, truth_columns(len(nodes)), strict=True)) | {0: 0}
        table = _apply(table, [columns[bit >> 1] ^ -(bit & 1) for bit in bits], len(nodes))
        # The second stage of an adder or an XOR reads the first, besides the cell's inputs.
        if nodes and self._is_made_of(nodes[-1], others := nodes[:-1]):
            columns = dict(zip(others, truth_columns(len(others)), strict=True))
            first_stage = self._lane(nodes[-1], columns)
            whole = _apply(table, [*columns.values(), first_stage], len(others))
            if _shape(whole, len(others))[0] is Kind.PARITY:
                table, nodes = whole, others
        kind, inverted, cubes = _shape(table, len(nodes))
        groups = [[2 * nodes[index] + negated for index, negated in cube] for cube in cubes]
        if kind is Kind.PARITY:
            return self.parity(groups[0]) ^ inverted
        if kind is Kind.MAJORITY:
            return self._node(kind, groups[0]) ^ inverted
        return self.any_of(map(self.all_of, groups)) ^ inverted

    def simulate(
        self, inputs: Sequence[int], bits: Iterable[int], free: Callable[[], int] = int
    ) -> list[int]:
        """Lanes of `bits` for lanes of the inputs. `free` gives those of any other free node."""
        lanes = dict(enumerate([0, *inputs]))
        for number in range(len(lanes), len(self.nodes)):
            lanes[number] = self._lane(number, lanes) if self.nodes[number].bits else free()
        return [lanes[bit >> 1] ^ -(bit & 1) for bit in bits]

    def simulate_from(self, lanes: Mapping[int, int], bits: Iterable[int]) -> list[int]:
        """The same for lanes of some free bits, with the other free nodes at 0."""
        by_node = {bit >> 1: lane ^ -(bit & 1) for bit, lane in lanes.items()}
        free = (by_node.get(n, 0) for n, node in enumerate(self.nodes) if n and not node.bits)
        return self.simulate([], bits, free.__next__)

    def _lane(self, number: int, lanes: dict[int, int]) -> int:
        kind, bits = self.nodes[number]
        return _value(kind, [lanes[bit >> 1] ^ -(bit & 1) for bit in bits])

    def _is_literal(self, bit: int) -> bool:
        return 0 < bit >> 1 <= self.input_count

    def _is_made_of(self, number: int, others: Sequence[int]) -> bool:
        bits = self.nodes[number].bits
        return bool(bits) and all(bit >> 1 in others for bit in bits)

    def _node(self, kind: Kind, bits: Iterable[int]) -> int:
        node = Node(kind, tuple(sorted(bits)))
        if node not in self._numbers:
            self._numbers[node] = len(self.nodes)
            self.nodes.append(node)
        return 2 * self._numbers[node]


def _value(kind: Kind, values: Sequence[int]) -> int:
    if kind is Kind.MAJORITY:
        a, b, c = values
        return a & b | c & (a | b)
    if kind is Kind.AND:
        return reduce(operator.and_, values)
    return reduce(operator.xor, values, 0)


@cache
def truth_columns(count: int) -> tuple[int, ...]:
    """The truth table of each of `count` variables."""
    return tuple(sum((row >> k & 1) << row for row in range(1 << count)) for k in range(count))


def everywhere(count: int) -> int:
    """The truth table of the constant 1."""
    return (1 << (1 << count)) - 1


def _apply(table: int, columns: Sequence[int], count: int) -> int:
    return _composed(table, tuple(columns)) & everywhere(count)


@cache
def _composed(table: int, columns: tuple[int, ...]) -> int:
    if not columns:
        return -(table & 1)
    *others, last = columns
    low, high = (_composed(half, tuple(others)) for half in (table, table >> (1 << len(others))))
    return low & ~last | high & last


Cube = tuple[tuple[int, int], ...]  # pairs of a variable and whether it is negated


@cache
def _shape(table: int, count: int) -> tuple[Kind, int, list[Cube]]:
    """A function as a parity, a majority or an OR of ANDs, and whether that is then inverted."""
    columns, ones = truth_columns(count), everywhere(count)
    support = [k for k, column in enumerate(columns) if (table ^ table >> (1 << k)) & ~column]
    inverted = table & 1
    parity = reduce(operator.xor, (columns[k] for k in support), -inverted) & ones
    if len(support) in (2, 3) and table == parity:
        return Kind.PARITY, inverted, [tuple((k, 0) for k in support)]
    for inverted, *negated in product((0, 1), repeat=3) if len(support) == 3 else ():
        a, b, c = (columns[k] ^ -sign for k, sign in zip(support, (0, *negated), strict=True))
        if table == ((a & b | c & (a | b)) ^ -inverted) & ones:
            return Kind.MAJORITY, inverted, [tuple(zip(support, (0, *negated), strict=True))]
    # Of a function and its complement, the rarer, so that dual gates give the same nodes.
    inverted = int((table.bit_count(), table) > ((table ^ ones).bit_count(), table ^ ones))
    return Kind.AND, inverted, _primes(table ^ -inverted & ones, support, columns, ones)


def _primes(table: int, support: list[int], columns: Sequence[int], ones: int) -> list[Cube]:
    choices = product(*([(), ((k, 0),), ((k, 1),)] for k in support))
    primes: list[Cube] = []
    for cube in sorted((sum(choice, ()) for choice in choices), key=len):
        covered = reduce(operator.and_, (columns[k] ^ -negated for k, negated in cube), ones)
        if not covered & ~table and not any(set(prime) <= set(cube) for prime in primes):
            primes.append(cube)
    return primes
