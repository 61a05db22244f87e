"""Finds the bits of a sum among a layout's nodes, by linear algebra over the integers.

An adder keeps a + b + c = sum + 2 * carry, so each node is a linear combination of *atoms*: rows,
carries, and whatever has no such identity. A node is the lowest bit of an integer if the two differ
by even coefficients only. Half of that difference gives the next bit, and so on. Nothing here
depends on how the compressors were arranged.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import product
from operator import or_, xor
from random import Random
from typing import NamedTuple

from modpla.sim.proof.logic import FALSE, TRUE, Kind, Logic

Addends = list[tuple[int, int]]  # pairs of a bit and its weight
Linear = dict[int, int]  # the weight of each atom; node 0 stands for the constant 1

_MOST_PATHS = 1024


class Search(NamedTuple):
    """How far the bits of an integer were found."""

    places: list[set[int]]  # for each place, the bits proved to equal it, if any
    words: list[tuple[int, ...]]  # the choices, one bit a place, that lead furthest
    rest: Linear  # the part of the integer above the places found
    earlier: tuple[set[int], ...] = ()  # the places of the integers that this one was made from


def exclusive(unions: Sequence[Sequence[Sequence[int]]]) -> bool:
    """Whether at most one of these ORs of cubes can be 1, as opposite literals show."""
    holding: defaultdict[int, int] = defaultdict(int)
    count = 0
    for cubes in unions:
        for cube in cubes:
            spoilt = reduce(or_, (holding[literal ^ 1] for literal in cube), 0)
            if spoilt != (1 << count) - 1:
                return False
        for cube in cubes:
            for literal in cube:
                holding[literal] |= 1 << count
            count += 1
    return True


class Algebra:
    def __init__(self, logic: Logic) -> None:
        self._logic = logic
        self._identities: dict[int, Addends] = {}  # in lower nodes, for all nodes but atoms
        # For each set of nodes that some gate adds, one choice of signs and the carry for that.
        self._carries: dict[tuple[int, ...], tuple[tuple[int, ...], Addends]] = {}
        self._covers: dict[int, list[tuple[int, ...]]] = {}  # bits that are ORs of cubes
        rng = Random(0)
        self._one = rng.getrandbits(64)
        self._hashes = [self._one]  # of each node's odd atoms
        self._with_hash: defaultdict[int, list[int]] = defaultdict(list)
        self._with_hash.update({0: [FALSE], self._one: [TRUE]})
        number = 1
        while number < len(logic.nodes):
            self._find_identity(number)
            if (identity := self._identities.get(number)) is None:
                code = rng.getrandbits(64)
            else:
                code = reduce(xor, (self._hash(bit) for bit, weight in identity if weight & 1), 0)
            self._hashes.append(code)
            self._with_hash[code].append(2 * number)
            self._with_hash[code ^ self._one].append(2 * number + 1)
            number += 1

    def expand(self, addends: Iterable[tuple[int, int]]) -> Linear:
        """A weighted sum of bits, in atoms."""
        weights: defaultdict[int, int] = defaultdict(int)
        waiting: list[int] = []

        def add(addends: Iterable[tuple[int, int]], factor: int) -> None:
            for bit, weight in addends:
                if bit & 1:
                    weights[0] += factor * weight
                if node := bit >> 1:
                    if node in self._identities and node not in weights:
                        heapq.heappush(waiting, -node)
                    weights[node] += -factor * weight if bit & 1 else factor * weight

        add(addends, 1)
        while waiting:
            node = -heapq.heappop(waiting)
            if factor := weights.pop(node):
                add(self._identities[node], factor)
        return {atom: weight for atom, weight in weights.items() if weight}

    def find_bits(self, sums: Iterable[Addends], width: int) -> Search:
        """The low bits of an integer, given as one or more equal sums.

        Several nodes may equal a bit while only one of them has the carries that lead on.
        """
        places: list[set[int]] = []
        paths: list[tuple[tuple[int, ...], Linear]] = [((), self.expand(s)) for s in sums]
        for _ in range(width):
            found = set()
            onward = {}
            for word, rest in paths:
                code = reduce(xor, (self._hashes[atom] for atom in rest if rest[atom] & 1), 0)
                for bit in self._with_hash.get(code, ()):
                    if (half := self._half(rest, bit)) is not None:
                        found.add(bit)
                        onward[bit, frozenset(half.items())] = ((*word, bit), half)
            places.append(found)
            paths = sorted(onward.values(), key=lambda path: len(path[1]))[:_MOST_PATHS] or paths
        return Search(places, [word for word, _ in paths], paths[0][1])

    def nearest(self, integer: Linear) -> set[int]:
        """The atoms in which the likeliest node differs from an integer's lowest bit."""
        wanted = {atom for atom, weight in integer.items() if atom and weight & 1}
        odd: list[set[int]] = [set()]
        for number in range(1, len(self._hashes)):
            identity = self._identities.get(number)
            parts = (odd[bit >> 1] for bit, weight in identity or () if weight & 1)
            odd.append({number} if identity is None else reduce(xor, parts, set()))
        return wanted ^ max(odd, key=lambda atoms: 2 * len(atoms & wanted) - len(atoms))

    def _half(self, integer: Linear, bit: int) -> Linear | None:
        difference = integer.copy()
        for atom, weight in self.expand([(bit, 1)]).items():
            difference[atom] = difference.get(atom, 0) - weight
        if any(weight & 1 for weight in difference.values()):
            return None
        return {atom: weight >> 1 for atom, weight in difference.items() if weight}

    def _hash(self, bit: int) -> int:
        return (self._hashes[bit >> 1] if bit > TRUE else 0) ^ self._one * (bit & 1)

    def _find_identity(self, number: int) -> None:
        kind, bits = self._logic.nodes[number]
        for bit in 2 * number, 2 * number + 1:
            if cube := self._logic.cube(bit):
                self._covers[bit] = [cube]
        if kind is Kind.AND and all(bit ^ 1 in self._covers for bit in bits):
            unions = [self._covers[bit ^ 1] for bit in bits]
            self._covers[2 * number + 1] = [cube for cubes in unions for cube in cubes]
            if len(bits) > 2 and exclusive(unions):
                self._identities[number] = [(TRUE, 1), *((bit ^ 1, -1) for bit in bits)]
        if kind is Kind.PARITY:
            if (carry := self._carry(bits)) is not None:
                doubled = ((bit, -2 * weight) for bit, weight in carry)
                self._identities[number] = [*((bit, 1) for bit in bits), *doubled]
        elif kind is Kind.MAJORITY or len(bits) == 2:
            if (carry := self._carry(bits)) is not None:
                self._identities[number] = carry
            else:
                self._carries[_nodes(bits)] = bits, [(2 * number, 1)]
            # The layout leaves out a sum that nothing reads.
            self._logic.parity(bits)

    def _carry(self, bits: tuple[int, ...]) -> Addends | None:
        """The carry of these bits, if that of the same nodes is known under any signs."""
        nodes = _nodes(bits)
        if nodes not in self._carries and len(bits) == 2:
            for pair in product(*((bit, bit ^ 1) for bit in bits)):
                unions = [self._covers[bit] for bit in pair if bit in self._covers]
                if len(unions) == 2 and exclusive(unions):
                    self._carries[nodes] = pair, []
        if nodes not in self._carries:
            return None
        known, carry = self._carries[nodes]
        for index, bit in enumerate(bits):
            if known[index] != bit:
                # The carries for an input and for its complement add up to the other inputs.
                others = ((other, 1) for other in known if other >> 1 != bit >> 1)
                carry = [*others, *((part, -weight) for part, weight in carry)]
                known = (*known[:index], bit, *known[index + 1 :])
        return carry


def _nodes(bits: Iterable[int]) -> tuple[int, ...]:
    return tuple(bit >> 1 for bit in bits)
