"""A scanning network as two ordinary ones, between which its accumulators stand.

The proof reads the accumulators and the tallies as hints, and checks that they keep each sum.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from math import gcd, prod
from typing import NamedTuple

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.network import LARGEST_MODULUS, Literal, Network, Output, Readout, Term
from modpla.chip.scan.geometry import AXES, PositionTest, Scan, Tap
from modpla.chip.synthesis.addends import choose_addends
from modpla.chip.synthesis.plan import plan_sums


class Accumulator(NamedTuple):
    """Ends a frame at `first` plus a weight for each firing of each term, modulo 2^width."""

    width: int
    weights: tuple[int, ...]
    first: int


class Tally(NamedTuple):
    """An output's sum is `offset + unit * accumulator`, modulo its modulus."""

    accumulator: int
    unit: int
    offset: int


@dataclass(frozen=True)
class Stages:
    network: Network
    scan: Scan
    terms: tuple[Term, ...]
    accumulators: tuple[Accumulator, ...]
    tallies: tuple[Tally, ...]

    @cached_property
    def step(self) -> Network:
        """From the network's inputs and the accumulators, to the accumulators one position on."""
        outputs = (
            replace(output, weights=(*output.weights, drift % output.modulus))
            for output, drift in zip(self._plain_step.outputs, self.drifts, strict=True)
        )
        terms = (*self._plain_step.terms, ())
        return replace(self._plain_step, terms=terms, outputs=tuple(outputs))

    @cached_property
    def drifts(self) -> list[int]:
        """What each accumulator gains at every position, because the adders leave out constants.

        A negative digit adds its term's complement and a constant. The starts make up for that.
        """
        drifts = [0] * len(self.accumulators)
        for places in choose_addends(plan_sums(self._plain_step)).values():
            for accumulator, digit in places:
                drifts[accumulator] -= min(digit, 0)
        return drifts

    @cached_property
    def starts(self) -> list[int]:
        """What the adders get in place of each accumulator at the first position."""
        return [
            (first - drift * prod(self.scan.positions)) % (1 << width)
            for (width, _, first), drift in zip(self.accumulators, self.drifts, strict=True)
        ]

    @cached_property
    def start_bits(self) -> list[int]:
        return [self.starts[accumulator] >> place & 1 for accumulator, place in self._bits]

    @cached_property
    def readout(self) -> Network:
        """From the accumulators after the last position, to `y`."""
        outputs = []
        for output, tally in zip(self.network.outputs, self.tallies, strict=True):
            weights = *(tally.unit * w for w in self._place_values(tally.accumulator)), tally.offset
            outputs.append(replace(output, weights=tuple(w % output.modulus for w in weights)))
        terms = *self._bit_terms(0), ()
        return Network("readout", self.network.readout, self._bit_names, terms, tuple(outputs))

    @cached_property
    def _plain_step(self) -> Network:
        outputs = []
        for index, (width, weights, _) in enumerate(self.accumulators):
            residues = (weight % (1 << width) for weight in (*weights, *self._place_values(index)))
            outputs.append(Output(f"accumulator {index}", 1 << width, tuple(residues)))
        inputs = *(f"[{name}]" for name in self.network.inputs), *self._bit_names
        terms = *self.terms, *self._bit_terms(len(self.network.inputs))
        return Network("step", Readout.SUM, inputs, terms, tuple(outputs))

    @cached_property
    def _bits(self) -> list[tuple[int, int]]:
        """The accumulators lie side by side, as in the `y` of a `sum` readout."""
        return [(k, place) for k, one in enumerate(self.accumulators) for place in range(one.width)]

    @property
    def _bit_names(self) -> tuple[str, ...]:
        return tuple(f"bit {place} of accumulator {index}" for index, place in self._bits)

    def _bit_terms(self, first_input: int) -> list[Term]:
        return [(Literal(first_input + index),) for index in range(len(self._bits))]

    def _place_values(self, accumulator: int) -> list[int]:
        return [(index == accumulator) << place for index, place in self._bits]


def stages_of(network: Network, scan: Scan) -> Stages:
    """Outputs that count alike share an accumulator, which has no bits that never change."""
    if scan.sample_count == 1:
        raise InputError("a frame of one sample leaves nothing to scan; use `convert --unroll`")
    weights_of, biases = merged_terms(network, scan)
    firings = [prod(map(len, scan.spans(term))) for term in weights_of]
    accumulators: dict[Accumulator, int] = {}
    tallies = []
    for j, (output, bias) in enumerate(zip(network.outputs, biases, strict=True)):
        weights = [row[j] for row in weights_of.values()]
        accumulator, unit, offset = _counting(output, weights, bias, firings)
        tallies.append(Tally(accumulators.setdefault(accumulator, len(accumulators)), unit, offset))
    return Stages(network, scan, tuple(weights_of), tuple(accumulators), tuple(tallies))


def merged_terms(network: Network, scan: Scan) -> tuple[dict[Term, list[int]], list[int]]:
    """The weights of each distinct term that can both fire and miss, and the biases."""
    input_of = {source: index for index, source in reversed(list(enumerate(scan.inputs)))}
    weights = np.array([output.weights for output in network.outputs], object).T
    totals: defaultdict[Term, np.ndarray] = defaultdict(lambda: np.zeros(len(weights.T), object))
    for term, row in zip(network.terms, weights, strict=True):
        sources = {(scan.inputs[index], inverted) for index, inverted in term}
        needs: set = {(source, no) for source, no in sources if isinstance(source, Tap)}
        spans = scan.spans(term)
        if not all(spans) or any((tap, not inverted) in needs for tap, inverted in needs):
            continue
        for axis, span, count in zip(AXES, spans, scan.positions, strict=True):
            needs |= {(PositionTest(axis, span.start), False)} if span.start else set()
            needs |= {(PositionTest(axis, span.stop), True)} if span.stop < count else set()
        literals = tuple(sorted(Literal(input_of[source], no) for source, no in needs))
        if len(literals) == 1 and literals[0].inverted:  # so that it merges with its opposite
            totals[Literal(literals[0].input),] -= row
            literals = ()
        totals[literals] += row * (prod(scan.positions) if term and not literals else 1)
    biases = totals[()].tolist()
    return {term: row.tolist() for term, row in totals.items() if term}, biases


def _counting(
    output: Output, weights: list[int], bias: int, firings: list[int]
) -> tuple[Accumulator, int, int]:
    """The accumulator for an output, and the unit and offset of its tally."""
    unit = gcd(output.modulus, *weights)
    modulus = output.modulus // unit
    steps = tuple((weight // unit + modulus // 2) % modulus - modulus // 2 for weight in weights)
    if modulus.bit_count() == 1:
        width = max(1, modulus.bit_length() - 1)
        return Accumulator(width, steps, bias // unit % modulus), unit, bias % unit
    # No other modulus comes of wrapping, so the whole sum is kept and the readout divides it.
    common = gcd(*steps)
    unit, steps = unit * common, tuple(step // common for step in steps)
    reaches = [step * most for step, most in zip(steps, firings, strict=True)]
    low, span = sum(min(reach, 0) for reach in reaches), sum(map(abs, reaches))
    if span >= LARGEST_MODULUS:
        raise InputError(
            f"output {output.name!r}: over a frame its sum needs {span.bit_length()} bits, but the "
            "limit is 32; a modulus that is a power of two needs only its own"
        )
    return Accumulator(span.bit_length(), steps, -low), unit, bias + unit * low
