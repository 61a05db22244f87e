"""Proves, for all inputs, that the transistors extracted from a layout compute a network."""

from contextlib import suppress

import numpy as np

from modpla.chip.network import Network
from modpla.chip.synthesis import add_up
from modpla.chip.synthesis.builder import Builder
from modpla.chip.synthesis.plan import Plan, Word, plan_sums
from modpla.layout.verify.transistors import Extracted
from modpla.sim.proof.algebra import Algebra, Search
from modpla.sim.proof.cells import read_logic
from modpla.sim.proof.claims import check_plan
from modpla.sim.proof.errors import Unproved
from modpla.sim.proof.findings import Findings
from modpla.sim.proof.logic import TRUE, Logic, truth_columns
from modpla.sim.proof.readout import find_misreading
from modpla.sim.vectors import directed_vectors


def prove(network: Network, extracted: Extracted) -> list[str]:
    """What stands in the way of the proof, a line each. An empty list means that it holds."""
    try:
        return [*extracted.flaws] or _prove(network, extracted)
    except Unproved as obstacle:
        return [str(obstacle)]


def _prove(network: Network, extracted: Extracted) -> list[str]:
    reading = read_logic(extracted, len(network.inputs), network.y_width)
    plan = plan_sums(network)
    meanings = check_plan(network, plan)
    algebra, searches = _find_words(reading.logic, plan)
    misreading = find_misreading(network, reading, searches, meanings, words_are_free=True)
    if misreading is None:
        return []

    findings = Findings(network, extracted, reading)
    counterexample = findings.counterexample(directed_vectors(network))
    if not counterexample:
        # The layout may be right although it lacks adders that `y` does not depend on.
        _add_whole_adders(reading.logic, plan)
        _, whole = _find_words(reading.logic, plan)
        with suppress(Unproved):
            real = find_misreading(network, reading, whole, meanings, words_are_free=False)
            if real is None:
                return []
            counterexample = findings.counterexample(np.array([real.inputs], np.uint8))
    causes = findings.wrong_sums(algebra, searches) or [findings.wrong_readout(misreading)]
    return causes + counterexample


def _add_whole_adders(logic: Logic, plan: Plan) -> None:
    """Adds nodes to search among. Whatever the optimiser makes, mere nodes cannot mislead."""
    build = Builder()
    # The builder numbers these inputs one higher than the graph does.
    add_up(build, plan, build.input_bus("x", logic.input_count))
    bits = {
        row.miss: logic.all_of(2 * (signal - 1) + inverted for signal, inverted in row.literals) ^ 1
        for row in build.rows.values()
    }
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
