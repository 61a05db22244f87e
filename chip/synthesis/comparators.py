"""Gates that compare words with constants. The comparisons of one word share them."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from modpla.chip import gates
from modpla.chip.network import Literal
from modpla.chip.synthesis.builder import FALSE, TRUE, Builder
from modpla.chip.words import Comparison

DIGIT_WIDTHS = (1, 2, 3)  # a word is compared so many bits at a time; each suits other thresholds


def comparators(
    build: Builder, comparisons: Sequence[Comparison], x: Sequence[int], read: Collection[Literal]
) -> list[int]:
    """A bit for each comparison. Only those among the literals `read` get gates."""
    uses: defaultdict[tuple[int, int], dict[int, list[bool]]] = defaultdict(dict)
    for source, inverted in sorted(read):
        if (index := source - len(x)) >= 0:
            _, first, bits, _ = comparisons[index]
            uses[first, bits].setdefault(index, []).append(inverted)
    results = [FALSE] * len(comparisons)
    for (first, bits), senses in uses.items():
        needs = [(comparisons[index], inversions) for index, inversions in senses.items()]
        digit = min(DIGIT_WIDTHS, key=lambda width: _columns(needs, bits, width))
        for index in senses:
            results[index] = _compare(build, x[first : first + bits], comparisons[index], digit)
    return results


def _columns(needs: Sequence[tuple[Comparison, list[bool]]], bits: int, digit: int) -> int:
    """The size of one word's gates. The plane is a NOR, so it needs each literal's complement."""
    trial = Builder()
    word = trial.input_bus("word", bits)
    results = [_compare(trial, word, comparison, digit) for comparison, _ in needs]
    lines = {bit ^ 1 ^ no for bit, (_, senses) in zip(results, needs, strict=True) for no in senses}
    inverters = sum(not trial.is_free(line) for line in lines)
    return sum(gate.kind.columns for gate in trial.gates) + gates.INV.columns * inverters


def _compare(build: Builder, word: Sequence[int], comparison: Comparison, digit: int) -> int:
    def within(low: int, high: int) -> int:
        size = high + 1 - low
        if size.bit_count() == 1 and not low % size:  # the top bits have one value
            places = range(size.bit_length() - 1, len(word))
            return build.all_of(word[place] ^ (~low >> place & 1) for place in places)
        ends = _at_least(build, word, low, digit), _at_least(build, word, high + 1, digit) ^ 1
        return build.all_of(ends)

    return build.any_of([within(low, high) for low, high in comparison.ranges])


def _at_least(build: Builder, word: Sequence[int], bound: int, digit: int) -> int:
    """One gate joins two thresholds of the top digit with one of the rest, which others share."""
    if not bound or bound >> len(word):
        return FALSE if bound else TRUE
    zeros = (bound & -bound).bit_length() - 1
    word, bound = word[zeros:], bound >> zeros
    if len(word) == 1:
        return word[0]
    cut = len(word) - (digit if len(word) > digit else 1)
    top, rest = divmod(bound, 1 << cut)
    reaches, passes = (_at_least(build, word[cut:], value, digit) for value in (top, top + 1))
    return build.and_or(reaches, passes, _at_least(build, word[:cut], rest, digit))
