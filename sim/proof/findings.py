"""Says where a layout that could not be proved goes wrong."""

from collections.abc import Iterator, Sequence

from modpla.chip.execution import from_lanes, to_lanes
from modpla.chip.network import Network
from modpla.chip.vector_file import Vectors
from modpla.layout.verify.transistors import Extracted
from modpla.sim.mismatches import SHOWN, mismatches
from modpla.sim.proof.algebra import Algebra, Search
from modpla.sim.proof.readout import Claim, Misreading


class Findings:
    def __init__(self, network: Network, extracted: Extracted, claim: Claim) -> None:
        self._network, self._extracted = network, extracted
        self._logic, self._y, self._cells = claim
        self._terms = {self._logic.term(term) >> 1: k for k, term in enumerate(network.terms)}

    def wrong_sums(self, algebra: Algebra, searches: Sequence[Search]) -> list[str]:
        stuck = [(k, search) for k, search in enumerate(searches) if not all(search.places)]
        lines = (
            line
            for output, search in stuck[:SHOWN]
            for line in self._wrong_sum(output, len(search.words[0]), algebra.nearest(search.rest))
        )
        return list(dict.fromkeys(lines))

    def _wrong_sum(self, output: int, place: int, suspects: set[int]) -> Iterator[str]:
        """`suspects` are the nodes that the bit lacks or should not have."""
        name = self._network.outputs[output].name
        terms = sorted(suspects & self._terms.keys())
        if rowless := [n for n in terms if n not in self._cells and n > self._logic.input_count]:
            yield from map(self._wrong_row, rowless[:SHOWN])
            return
        start = f"nothing computes bit {place} of the sum of output {name!r}"
        for node in terms[:SHOWN]:
            weight = self._network.outputs[output].weights[self._terms[node]]
            yield f"{start}: {self._term(node)} is not added with its weight of {weight}"
        if cells := sorted(suspects.difference(terms) & self._cells.keys()):
            yield f"{start}: look at {' and '.join(map(self._cell, cells[:SHOWN]))}"
        elif not terms:
            yield start

    def wrong_readout(self, misreading: Misreading) -> str:
        place, values, _ = misreading
        node = self._y[place] >> 1
        driver = f", from {self._cell(node)}," if node in self._cells else ""
        return f"y[{place}]{driver} is wrong when the adders give {', '.join(map(str, values))}"

    def counterexample(self, vectors: Vectors) -> list[str]:
        """A line for the first of these vectors that gives a wrong `y`, if one does."""
        y = from_lanes(self._logic.simulate(to_lanes(vectors), self._y), len(vectors))
        return mismatches(self._network, vectors, y)[:1]

    def _wrong_row(self, node: int) -> str:
        wanted = set(self._logic.nodes[node].bits)
        cubes = {n: self._logic.cube(2 * n) for n in self._cells if n not in self._terms}
        strays = {n: set(cube) for n, cube in cubes.items() if cube and wanted.intersection(cube)}
        finding = f"no row computes {self._term(node)}"
        if not strays:
            return finding
        stray = min(strays, key=lambda n: len(strays[n] ^ wanted))
        differences = (("lacks", wanted - strays[stray]), ("also has", strays[stray] - wanted))
        how = " and ".join(f"{verb} {self._literals(bits)}" for verb, bits in differences if bits)
        return f"{finding}; {self._cell(stray)} {how}"

    def _term(self, node: int) -> str:
        index = self._terms[node]
        bits = {self._logic.term((literal,)) for literal in self._network.terms[index]}
        return f"term {index} ({self._literals(bits)})"

    def _literals(self, bits: set[int]) -> str:
        names = ("~" * (bit & 1) + self._network.inputs[(bit >> 1) - 1] for bit in sorted(bits))
        return " & ".join(names)

    def _cell(self, node: int) -> str:
        return f"the cell with {self._extracted.describe(self._cells[node])}"
