"""Decides which integers the adders compute, and in how many bits, from the sums' ranges.

The proof reads the plan as a hint, and checks every claim in it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from modpla.chip.network import Network, Output, Readout, Term
from modpla.chip.synthesis.digits import signed_digits
from modpla.chip.synthesis.exclusion import exclusive_groups

_OFFSETS_TRIED = 4


@dataclass(frozen=True)
class Form:
    """An integer: a constant, plus the weights of the terms that fire."""

    weights: Mapping[int, int]  # by index into `Plan.terms`; none is zero
    constant: int = 0

    def plus(self, constant: int) -> "Form":
        return Form(self.weights, self.constant + constant)

    def minus(self, other: "Form") -> "Form":
        weights = Counter(self.weights)
        weights.subtract(other.weights)
        return Form({t: w for t, w in weights.items() if w}, self.constant - other.constant)


class Step(NamedTuple):
    """One step of a division: word + constant - divisor * (the word's top bit), in `width` bits."""

    divisor: int
    constant: int
    width: int


@dataclass(frozen=True)
class Word:
    """What the readout sees of one output: a form modulo 2^width, after any steps."""

    form: Form
    width: int
    steps: tuple[Step, ...] = ()
    window: range = range(0)  # the values that a threshold readout reads as 1


@dataclass(frozen=True)
class Plan:
    terms: tuple[Term, ...]  # distinct, and none constant
    groups: tuple[int, ...]  # for each term; at most one term of a group fires
    words: tuple[Word, ...]
    common: Form  # taken off every sum of an argmax


def plan_sums(network: Network) -> Plan:
    copies: defaultdict[Term, list[int]] = defaultdict(list)
    for index, term in enumerate(network.terms):
        literals = set(term)
        possible = len({literal.input for literal in literals}) == len(literals)
        if possible and any(output.weights[index] for output in network.outputs):
            copies[tuple(sorted(literals))].append(index)
    biases = copies.pop((), [])
    terms = tuple(copies)
    groups = [0] * len(terms)
    for group, members in enumerate(exclusive_groups(terms)):
        for member in members:
            groups[member] = group
    forms = [_narrowest(out, list(copies.values()), biases, groups) for out in network.outputs]
    moduli = [output.modulus for output in network.outputs]
    sums = list(zip(forms, moduli, strict=True))
    common = Form({})
    if network.readout == Readout.THRESHOLD:
        words = [_threshold(form, modulus, groups) for form, modulus in sums]
    elif network.readout == Readout.ARGMAX and all(_span(f, groups)[1] < m for f, m in sums):
        common = _common_part(forms, groups)
        rests = [form.minus(common) for form in forms]
        words = [Word(rest, _span(rest, groups)[1].bit_length()) for rest in rests]
    else:
        words = [_residue(form, modulus, groups) for form, modulus in sums]
    return Plan(terms, tuple(groups), tuple(words), common)


def word_for_any_weights(modulus: int, terms: int) -> Word:
    """The word that reduces a sum of this many weights, whatever they are. Its form has none."""
    word = _residue(Form({0: terms * (modulus - 1)}), modulus, [0])
    window = range(-(-modulus // 4), 3 * modulus // 4 + 1)
    return replace(word, form=Form({}, word.form.constant), window=window)


def _span(form: Form, groups: Sequence[int]) -> tuple[int, int]:
    """Bounds on a form's value."""
    lows: dict[int, int] = {}
    highs: dict[int, int] = {}
    for term, weight in form.weights.items():
        group = groups[term]
        if weight < 0:
            lows[group] = min(weight, lows.get(group, 0))
        else:
            highs[group] = max(weight, highs.get(group, 0))
    return form.constant + sum(lows.values()), form.constant + sum(highs.values())


def _lowered(form: Form, modulus: int, groups: Sequence[int]) -> Form:
    """The congruent form whose lower bound is in 0..modulus-1."""
    return form.plus(-(_span(form, groups)[0] // modulus) * modulus)


def _narrowest(
    output: Output, copies: Sequence[list[int]], biases: list[int], groups: Sequence[int]
) -> Form:
    """An output's sum, with weights near the modulus read as negative if that narrows it."""
    modulus, weight_of = output.modulus, output.weights.__getitem__
    bias = sum(map(weight_of, biases))
    plain = {t: w for t, same in enumerate(copies) if (w := sum(map(weight_of, same)) % modulus)}
    signed = {t: w - modulus if 2 * w > modulus else w for t, w in plain.items()}
    forms = [_lowered(Form(weights, bias), modulus, groups) for weights in (signed, plain)]
    return min(forms, key=lambda form: _span(form, groups)[1] // modulus)


def _is_power_of_two(modulus: int) -> bool:
    return modulus.bit_count() == 1


def _residue(form: Form, modulus: int, groups: Sequence[int]) -> Word:
    """The word that holds form mod modulus."""
    form = _lowered(form, modulus, groups)
    high = _span(form, groups)[1]
    width = min(high, modulus - 1).bit_length()
    if high < modulus or _is_power_of_two(modulus):
        return Word(form, width)
    # Before each step, an offset makes the top bit say whether the divisor fits.
    shifts = range((high // modulus).bit_length() - 1, -1, -1)
    offsets = [((1 << width) - modulus) << shift for shift in shifts] + [0]
    steps = tuple(
        Step(modulus << shift, after - before, width + shift)
        for shift, before, after in zip(shifts, offsets, offsets[1:], strict=False)
    )
    return Word(form.plus(offsets[0]), width + shifts[0] + 1, steps)


def _sign_offset(low: int, high: int) -> int:
    """The power of two whose addition turns the sign of a value in low..high into a top bit."""
    return 1 << max(-low - 1, high, 0).bit_length()


def _threshold(form: Form, modulus: int, groups: Sequence[int]) -> Word:
    """A sum that can cross only one end of the threshold needs only a sign, and none no bit."""
    first, last = -(-modulus // 4), 3 * modulus // 4
    low, high = _span(form, groups)
    starts_inside = first <= low <= last
    edges = [first, last + 1, modulus + first, modulus + last + 1]
    edge, next_edge = [edge for edge in edges if edge > low][:2]
    if high < edge:
        width = (high - low).bit_length()
        return Word(form.plus(-low), width, window=range(starts_inside << width))
    half = _sign_offset(low - edge, high - edge)
    if high < next_edge and (half < modulus or not _is_power_of_two(modulus)):
        window = range(half) if starts_inside else range(half, 2 * half)
        return Word(form.plus(half - edge), half.bit_length(), window=window)
    return replace(_residue(form.plus(-first), modulus, groups), window=range(last - first + 1))


def _common_part(forms: Sequence[Form], groups: Sequence[int]) -> Form:
    """What to take off all the sums of an argmax, when none of them can wrap."""
    if len(forms) == 2:
        return forms[1].plus(-_sign_offset(*_span(forms[0].minus(forms[1]), groups)))
    width = max(_span(form, groups)[1] for form in forms).bit_length() + 1
    weights_of: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for form in forms:
        for term, weight in form.weights.items():
            weights_of[term][weight] += 1
    offsets = {}
    for term, weights in weights_of.items():
        weights[0] = len(forms) - weights.total()
        digits = {
            offset: sum(n * len(signed_digits(w - offset, width)) for w, n in weights.items())
            for offset in (0, *(weight for weight, _ in weights.most_common(_OFFSETS_TRIED)))
        }
        if digits[best := min(digits, key=digits.__getitem__)] < digits[0]:
            offsets[term] = best
    common = Form(offsets)
    return common.plus(min(_span(form.minus(common), groups)[0] for form in forms))
