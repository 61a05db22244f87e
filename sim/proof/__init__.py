"""Proves, for all inputs, that the transistors extracted from a layout compute a network."""

from collections.abc import Sequence
from contextlib import suppress
from random import Random

import numpy as np

from modpla.chip.network import Network
from modpla.chip.synthesis import add_up
from modpla.chip.synthesis.builder import Builder
from modpla.chip.synthesis.plan import Plan, Word, plan_sums
from modpla.layout.verify.transistors import Extracted
from modpla.sim.mismatches import SHOWN
from modpla.sim.proof.algebra import Algebra, Search
from modpla.sim.proof.cells import Reading, read_logic
from modpla.sim.proof.claims import check_plan
from modpla.sim.proof.comparisons import comparison_bits
from modpla.sim.proof.errors import Unproved, findings_of
from modpla.sim.proof.findings import Findings
from modpla.sim.proof.logic import TRUE, Logic, truth_columns
from modpla.sim.proof.readout import Claim, find_misreading
from modpla.sim.proof.sat import are_equal
from modpla.sim.proof.substitution import Substitution
from modpla.sim.vectors import directed_vectors

SIGNATURE_BITS = 1024  # random cases that tell most unequal bits apart


def prove(network: Network, extracted: Extracted, plan: Plan | None = None) -> list[str]:
    """What stands in the way of a macro's proof, a line each. An empty list means that it holds.

    `plan` says which integers the layout adds, if not the optimiser's. It is checked, not trusted.
    """
    return findings_of(extracted, lambda: _prove_macro(network, extracted, plan))


def _prove_macro(network: Network, extracted: Extracted, plan: Plan | None) -> list[str]:
    x, y = ([f"{bus}[{k}]" for k in range(len(extracted.bus(bus)))] for bus in "xy")
    if (len(x), len(y)) != (len(network.inputs), network.y_width):
        raise Unproved(
            f"the layout has {len(x)} x pins and {len(y)} y pins, "
            f"not {len(network.inputs)} and {network.y_width}"
        )
    reading = read_logic(extracted, x, y)
    x_bits, y_bits = ([reading.pins[pin] for pin in pins] for pins in (x, y))
    return prove_network(network, extracted, reading, x_bits, y_bits, plan)


def prove_network(
    network: Network,
    extracted: Extracted,
    reading: Reading,
    x: Sequence[int | None],
    y: Sequence[int],
    plan: Plan | None = None,
) -> list[str]:
    """Proves that the bits `y` of a reading are the network's value for the bits `x`.

    Those may be pins, stored bits, or any functions of them, however the layout's gates form them.
    None stands for an input that `y` must not need. May raise Unproved.
    """
    wanted = comparison_bits(network, reading.logic, x)
    # From each line that is proved to be its comparison, the rest is proved for any values.
    sources = _as_laid_out(reading, [*x, *map(reading.logic.apart, wanted)])
    logic = Logic(len(sources))
    inputs = {
        bit >> 1: 2 * (1 + index) ^ bit & 1
        for index, equals in enumerate(sources)
        for bit in equals
    }
    carried = Substitution(reading.logic, logic, inputs)
    cells = {carried(2 * node) >> 1: transistor for node, transistor in reading.cells.items()}
    claim = Claim(logic, [*map(carried, y)], cells)
    plain = network.behind_comparators()
    findings = _prove(plain, extracted, claim, plan or plan_sums(plain))
    if not findings:
        return []
    read = {literal.input for term in plan_sums(network).terms for literal in term}
    lacking = [
        f"nothing computes the comparison {network.sources[index]!r}"
        for index in sorted(read)
        if index >= len(x) and reading.lines.isdisjoint(bit >> 1 for bit in sources[index])
    ]
    return lacking[:SHOWN] or findings


def _as_laid_out(reading: Reading, bits: Sequence[int | None]) -> list[set[int]]:
    """Each of these bits, and for a function all the lines of the plane that equal it."""
    logic = reading.logic
    equals = [{bit} if bit and bit > TRUE else set() for bit in bits]
    sought = {k: bit for k, bit in enumerate(bits) if bit and logic.nodes[bit >> 1].bits}
    if not sought:
        return equals
    lines = [2 * node + sign for node in sorted(reading.lines) for sign in (0, 1)]
    rng, wanted = Random(0), [*lines, *sought.values()]
    lanes = logic.simulate([], wanted, lambda: rng.getrandbits(SIGNATURE_BITS))
    signature = {bit: lane % 2**SIGNATURE_BITS for bit, lane in zip(wanted, lanes, strict=True)}
    for k, bit in sought.items():
        alike = (line for line in lines if signature[line] == signature[bit])
        equals[k].update(line for line in alike if are_equal(logic, line, bit))
    return equals


def _prove(network: Network, extracted: Extracted, claim: Claim, plan: Plan) -> list[str]:
    meanings = check_plan(network, plan)
    algebra, searches = _find_words(claim.logic, plan)
    misreading = find_misreading(network, claim, searches, meanings, words_are_free=True)
    if misreading is None:
        return []

    findings = Findings(network, extracted, claim)
    counterexample = findings.counterexample(directed_vectors(network))
    if not counterexample:
        # The layout may be right although it lacks adders that `y` does not depend on.
        _add_whole_adders(claim.logic, plan)
        _, whole = _find_words(claim.logic, plan)
        with suppress(Unproved):
            real = find_misreading(network, claim, whole, meanings, words_are_free=False)
            if real is None:
                return []
            counterexample = findings.counterexample(np.array([real.inputs], np.uint8))
    causes = findings.wrong_sums(algebra, searches) or [findings.wrong_readout(misreading)]
    return causes + counterexample


def _add_whole_adders(logic: Logic, plan: Plan) -> None:
    """Adds nodes to search among. Whatever the optimiser makes, mere nodes cannot mislead."""
    build = Builder()
    add_up(build, plan, x := build.input_bus("x", logic.input_count))
    bits = {bit >> 1: 2 * (1 + index) for index, bit in enumerate(x)}
    for literals, miss in build.rows.values():
        bits[miss] = logic.all_of(bits[signal] ^ inverted for signal, inverted in literals) ^ 1
    for kind, inputs, outputs, _ in build.gates:
        tables = kind.function(*truth_columns(len(inputs)))
        # A carry must come before its sum.
        for signal, table in reversed(list(zip(outputs, tables, strict=True))):
            bits[signal] = logic.function(table, [bits[source] for source in inputs])


def _find_words(logic: Logic, plan: Plan) -> tuple[Algebra, list[Search]]:
    terms = [logic.term(term) for term in plan.terms]
    algebra = Algebra(logic)
    return algebra, [_find_word(algebra, terms, word) for word in plan.words]


def _find_word(algebra: Algebra, terms: list[int], word: Word) -> Search:
    addends = [(terms[term], weight) for term, weight in word.form.weights.items()]
    search = algebra.find_bits([[*addends, (TRUE, word.form.constant)]], word.width)
    for divisor, constant, width in word.steps:
        if not all(search.places):
            return search._replace(places=[set()] * word.steps[-1].width)
        sums = (
            [*((bit, 1 << k) for k, bit in enumerate(bits)), (bits[-1], -divisor), (TRUE, constant)]
            for bits in search.words
        )
        search = algebra.find_bits(sums, width)._replace(earlier=(*search.earlier, *search.places))
    return search
