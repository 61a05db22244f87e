"""Proves, for all inputs, that the transistors extracted from a layout compute a network."""

from modpla.chip.network import Network
from modpla.chip.synthesis.addends import choose_addends
from modpla.chip.synthesis.plan import Plan, Word, plan_sums
from modpla.layout.transistors import Extracted
from modpla.sim.mismatches import SHOWN
from modpla.sim.proof.algebra import Algebra, Search
from modpla.sim.proof.cells import read_logic
from modpla.sim.proof.claims import check_plan
from modpla.sim.proof.errors import Unproved
from modpla.sim.proof.findings import Findings
from modpla.sim.proof.logic import TRUE, Logic
from modpla.sim.proof.readout import find_misreading


def prove(network: Network, extracted: Extracted) -> list[str]:
    """What stands in the way of the proof, a line each. An empty list means that it holds."""
    try:
        return [*extracted.flaws] or _prove(network, extracted)
    except Unproved as obstacle:
        return [str(obstacle)]


def _prove(network: Network, extracted: Extracted) -> list[str]:
    reading = read_logic(extracted, len(network.inputs), network.y_width)
    logic = reading.logic
    plan = plan_sums(network)
    meanings = check_plan(network, plan)
    terms = _add_terms(logic, plan)
    algebra = Algebra(logic)
    searches = [_find_word(algebra, terms, word) for word in plan.words]
    # A bit that was not found may take any value, which is harmless if `y` does not need it.
    places = [[bits or {logic.free()} for bits in search.places] for search in searches]
    misreading = find_misreading(network, logic, reading.y, places, meanings)
    if misreading is None:
        return []
    findings = Findings(network, extracted, reading)
    stuck = [(output, search) for output, search in enumerate(searches) if not all(search.places)]
    lines = [
        line
        for output, search in stuck[:SHOWN]
        for line in findings.wrong_sum(output, len(search.words[0]), algebra.nearest(search.rest))
    ]
    lines = list(dict.fromkeys(lines)) or [findings.wrong_readout(misreading)]
    return lines + findings.counterexamples()


def _add_terms(logic: Logic, plan: Plan) -> list[int]:
    """The plan's terms, and their ORs: the layout leaves out those that `y` does not need."""
    terms = [logic.term(term) for term in plan.terms]
    for members in choose_addends(plan):
        logic.any_of(terms[term] for term in members)
    return terms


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
        search = algebra.find_bits(sums, width)
    return search
