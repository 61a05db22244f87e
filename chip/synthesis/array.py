"""A network in the one-mask array: its weight bits, and the readout that is the same for all.

The array adds in carry-save form, so each output leaves it as two numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from modpla.chip.circuit import Region
from modpla.chip.hdl.image import ArraySize, needed_size
from modpla.chip.network import Network
from modpla.chip.synthesis import add_up, read_out
from modpla.chip.synthesis.builder import Builder
from modpla.chip.synthesis.compressors import Heap, compress
from modpla.chip.synthesis.plan import Form, Plan, Word, word_for_any_weights

# The ports between the array and what surrounds it.
INPUTS, SUMS, CARRIES = "array_inputs", "array_sums", "array_carries"


@dataclass(frozen=True)
class MaskArray:
    network: Network  # with an input for each of the array's
    size: ArraySize

    @cached_property
    def words(self) -> tuple[Word, ...]:
        return _words(self.network, self.size.terms)

    @property
    def groups(self) -> list[range]:
        """The output bits of each output."""
        ends = accumulate((word.width for word in self.words), initial=0)
        return [range(*pair) for pair in pairwise(ends)]

    @property
    def line_count(self) -> int:
        return self.size.inputs * (1 + self.size.complements)

    @cached_property
    def literals(self) -> NDArray[np.bool_]:
        """By term and line. With complements, each input's follows it."""
        bits = np.zeros((self.size.terms, self.line_count), bool)
        for row, term in zip(bits, self.network.terms, strict=False):
            row[[index * (1 + self.size.complements) + inverted for index, inverted in term]] = True
        return bits

    @cached_property
    def weight_bits(self) -> NDArray[np.bool_]:
        """By term and output bit."""
        bits = np.zeros((self.size.terms, self.size.output_bits), bool)
        for output, group in zip(self.network.outputs, self.groups, strict=True):
            weights = np.array(output.weights, np.int64)[:, None]
            bits[: len(weights), group] = weights >> np.arange(len(group)) & 1
        return bits

    @property
    def plan(self) -> Plan:
        """What the array adds up, as a hint to the proof."""
        terms = self.network.terms
        forms = (Form({t: w for t, w in enumerate(o.weights) if w}) for o in self.network.outputs)
        words = (
            replace(word, form=form.plus(word.form.constant))
            for word, form in zip(self.words, forms, strict=True)
        )
        return Plan(terms, tuple(range(len(terms))), tuple(words), Form({}))

    def embed(self, build: Builder, x: Sequence[int]) -> list[int]:
        """Like `read_out`, for inputs that are no pins."""
        build.output_bus(INPUTS, x)
        return self.read_out(build)

    def read_out(self, build: Builder) -> list[int]:
        """Makes the ports from the array, the last adders and the readout. Returns `y`."""
        build.region = Region.READOUT
        # Each row inverts what passes through it.
        sums, carries = (
            [bit ^ self.size.terms % 2 for bit in build.input_bus(name, self.groups[-1].stop)]
            for name in (SUMS, CARRIES)
        )
        totals = [_total(build, sums, carries, group) for group in self.groups]
        plan = Plan((), (), self.words, Form({}))
        return read_out(build, self.network, plan, add_up(build, plan, (), totals))


def needed_for_array(network: Network, terms: int = 0) -> ArraySize:
    """A sum whose modulus is no power of two takes more bits in an array of more `terms`."""
    needed = needed_size(network)
    words = _words(network, max(needed.terms, terms))
    return replace(needed, output_bits=sum(word.width for word in words))


def _words(network: Network, terms: int) -> tuple[Word, ...]:
    return tuple(word_for_any_weights(output.modulus, terms) for output in network.outputs)


def _total(build: Builder, sums: Sequence[int], carries: Sequence[int], group: range) -> list[int]:
    heap = Heap(len(group), 0)
    for place, bit in enumerate(group):
        heap.add(sums[bit], 1 << place)
        if place:
            heap.add(carries[bit], 1 << place)
    return compress(build, heap)
