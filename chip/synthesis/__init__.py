"""Turns a network into a small circuit of rows and gates."""

from collections.abc import Sequence
from functools import partial, reduce

from modpla.chip.circuit import Circuit, Region
from modpla.chip.network import Network, Readout
from modpla.chip.synthesis.addends import choose_addends
from modpla.chip.synthesis.builder import FALSE, Builder, constant_word
from modpla.chip.synthesis.comparators import comparators
from modpla.chip.synthesis.compressors import Heap, compress
from modpla.chip.synthesis.plan import Plan, Step, plan_sums
from modpla.chip.synthesis.readout import argmax, within
from modpla.chip.synthesis.sharing import share_adders, share_pairs

# How many uses pay for a gate of its own. An input of a wide OR costs little, so an OR needs more.
_USES_OF_SHARED_OR, _USES_OF_SHARED_XOR = 3, 2


def synthesise(network: Network) -> Circuit:
    """The circuit that computes a network."""
    if network.scan:
        from modpla.chip.scan.scanner import scanner_circuit  # which embeds ordinary networks

        return scanner_circuit(network, network.scan)
    build = Builder()
    x = build.input_bus("x", len(network.inputs), must_hold=True)
    build.output_bus("y", embed(build, network, x))
    return build.finish(network.name)


def embed(build: Builder, network: Network, x: Sequence[int]) -> list[int]:
    """Makes all of a network's logic on the bits `x`, and returns the bits of `y`."""
    plan = plan_sums(network)
    build.region = Region.COMPARATORS
    read = {literal for term in plan.terms for literal in term}
    sources = [*x, *comparators(build, network.comparisons, x, read)]
    build.region = Region.ADDERS
    words = add_up(build, plan, sources)
    build.region = Region.READOUT
    return read_out(build, network, plan, words)


def add_up(
    build: Builder, plan: Plan, x: Sequence[int], onto: Sequence[Sequence[int]] = ()
) -> list[list[int]]:
    """Makes the rows and the adders, and returns the bits of each word of the plan.

    `onto` may give each word a number to start from, such as an accumulator.
    """
    heaps = _fill_heaps(build, plan, x)
    for heap, start in zip(heaps, onto, strict=False):
        for place, bit in enumerate(start):
            heap.add(bit, 1 << place)
    share_adders(build, [heap.columns for heap in heaps])
    tops = [heap.columns[-1] for heap in heaps if heap.columns]
    share_pairs(build, tops, build.xor, _USES_OF_SHARED_XOR)
    return [
        reduce(partial(_divide, build), word.steps, compress(build, heap))
        for heap, word in zip(heaps, plan.words, strict=True)
    ]


def _fill_heaps(build: Builder, plan: Plan, x: Sequence[int]) -> list[Heap]:
    def fires(term: int) -> int:
        return build.term(x[source] ^ inverted for source, inverted in plan.terms[term])

    addends = choose_addends(plan)
    members = [[*map(fires, terms)] for terms in addends]
    unions = [bits for bits in members if len(bits) > 1]
    share_pairs(build, unions, lambda a, b: build.any_of((a, b)), _USES_OF_SHARED_OR)
    heaps = [Heap(word.width, word.form.constant) for word in plan.words]
    for bits, places in zip(members, addends.values(), strict=True):
        bit = build.any_of(bits)
        for output, digit in sorted(places):
            heaps[output].add(bit, digit)
    return heaps


def _divide(build: Builder, word: list[int], step: Step) -> list[int]:
    """Adds one of two constants to the lower bits, as the top bit chooses."""
    *lower, top = word
    heap = Heap(step.width, 0)
    if_clear = constant_word(step.constant, step.width)
    if_set = constant_word(step.constant + (1 << len(lower)) - step.divisor, step.width)
    for column, bit, a, b in zip(heap.columns, lower, if_clear, if_set, strict=True):
        column += [bit, a if a == b else top ^ a]
    return compress(build, heap)


def read_out(build: Builder, network: Network, plan: Plan, words: list[list[int]]) -> list[int]:
    """The bits of `y` for the words of the plan."""
    if network.readout == Readout.ARGMAX:
        return argmax(build, words)
    if network.readout == Readout.THRESHOLD:
        return [within(build, bits, w.window) for bits, w in zip(words, plan.words, strict=True)]
    y = []
    for bits, output in zip(words, network.outputs, strict=True):
        y += bits + [FALSE] * (output.width - len(bits))
    return y
