"""Checks the optimiser's plan against the network, and says what each planned word then means."""

from collections import Counter, defaultdict
from typing import NamedTuple

from modpla.chip.network import Network, Output, Readout
from modpla.chip.synthesis.plan import Form, Plan, Word
from modpla.sim.proof.algebra import exclusive
from modpla.sim.proof.errors import Unproved


class Meaning(NamedTuple):
    """A word lies in low..high, and with the common part is congruent to the sum plus `shift`."""

    low: int
    high: int
    shift: int


def check_plan(network: Network, plan: Plan) -> list[Meaning]:
    """Under `sum` each word is then its output's sum; under `argmax`, that less a common part."""
    members = defaultdict(list)
    for term, group in zip(plan.terms, plan.groups, strict=True):
        members[group].append([[2 * source + inverted for source, inverted in term]])
    if not all(map(exclusive, members.values())):
        raise Unproved("the plan groups terms that can fire together")
    if plan.common != Form({}) and network.readout != Readout.ARGMAX:
        raise Unproved("the plan takes a common part off sums that are not only compared")
    if len(plan.words) != len(network.outputs):
        raise Unproved("the plan has not one word for each output")
    cubes = [frozenset(term) for term in network.terms]
    return [
        _meaning(network, cubes, plan, output, word)
        for output, word in zip(network.outputs, plan.words, strict=True)
    ]


def _meaning(
    network: Network, cubes: list[frozenset], plan: Plan, output: Output, word: Word
) -> Meaning:
    def require(holds: bool, claim: str) -> None:
        if not holds:
            raise Unproved(f"the plan for output {output.name!r} does not keep {claim}")

    modulus = output.modulus
    excess: Counter[frozenset] = Counter()
    for form in word.form, plan.common:
        excess[frozenset()] += form.constant
        for term, weight in form.weights.items():
            excess[frozenset(plan.terms[term])] += weight
    for cube, weight in zip(cubes, output.weights, strict=True):
        if weight:
            excess[cube] -= weight
    shift = excess.pop(frozenset(), 0)
    wrong = [cube for cube, weight in excess.items() if weight % modulus]
    require(all(map(_never_fires, wrong)), "its weights")

    low, high = _bounds(plan, word.form)
    width = word.width
    wraps = low < 0 or high >> width > 0
    if wraps:
        require((1 << width) % modulus == 0, "enough bits")
        low, high = 0, (1 << width) - 1
    for divisor, constant, next_width in word.steps:
        require(divisor % modulus == 0 and width > 0, "its residue while dividing")
        half = 1 << width - 1
        halves = (low, min(high, half - 1), 0), (max(low, half), high, divisor)
        ends = [end + constant - taken for a, b, taken in halves if a <= b for end in (a, b)]
        low, high, width, shift = min(ends), max(ends), next_width, shift + constant
        require(low >= 0 and not high >> width, "enough bits while dividing")
    if network.readout != Readout.THRESHOLD:
        least, most = low, high
        if plan.common != Form({}):
            require(not wraps and not word.steps, "the order of the sums")
            least, most = _bounds(plan, word.form, plan.common)
        require(shift % modulus == 0 and least >= 0 and most < modulus, "the sum below its modulus")
    return Meaning(low, high, shift % modulus)


def _never_fires(literals: frozenset) -> bool:
    return any((source, not inverted) in literals for source, inverted in literals)


def _bounds(plan: Plan, *forms: Form) -> tuple[int, int]:
    """Of the forms' total. Each group adds the weight of one of its terms, or nothing."""
    weights: Counter[int] = Counter()
    for form in forms:
        weights.update(form.weights)
    choices: defaultdict[int, list[int]] = defaultdict(lambda: [0])
    for term, weight in weights.items():
        choices[plan.groups[term]].append(weight)
    constant = sum(form.constant for form in forms)
    return constant + sum(map(min, choices.values())), constant + sum(map(max, choices.values()))
