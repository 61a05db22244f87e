"""Comparators and the argmax."""

from collections.abc import Sequence
from itertools import groupby, zip_longest
from operator import itemgetter

from modpla.chip.synthesis.builder import FALSE, TRUE, Builder, constant_word


def within(build: Builder, word: Sequence[int], window: range) -> int:
    """Whether a word's value lies in the window."""
    if not window:
        return FALSE
    return build.all_of(
        (_reaches(build, word, window.start), _reaches(build, word, window.stop) ^ 1)
    )


def _reaches(build: Builder, word: Sequence[int], bound: int) -> int:
    if bound >> len(word):
        return FALSE
    result = TRUE
    for one, run in groupby(zip(constant_word(bound, len(word)), word, strict=True), itemgetter(0)):
        bits = [result, *(bit for _, bit in run)]
        result = build.all_of(bits) if one else build.any_of(bits)
    return result


def argmax(build: Builder, words: Sequence[Sequence[int]]) -> list[int]:
    """The index of the first largest word.

    From the top bit down, a word drops out when it has a 0 where another that is still in has
    a 1. That takes fewer gates than a tournament, which must select each winner's bits.
    """
    places = list(zip_longest(*words, fillvalue=FALSE))
    if len(words) == 2:
        second = FALSE
        for a, b in places:
            second = build.majority(second, a ^ 1, b)
        return [second]
    still_in = [TRUE] * len(words)
    for bits in reversed(places):
        pairs = list(zip(still_in, bits, strict=True))
        none = build.any_pair(pairs) ^ 1
        still_in = [build.and_or(contender, none, bit) for contender, bit in pairs]
    # If no other word is in, the last one is.
    width = max(1, (len(words) - 1).bit_length())
    return _first(build, still_in[:-1] + [TRUE] * ((1 << width) - len(words) + 1))[1]


def _first(build: Builder, bits: Sequence[int]) -> tuple[int, list[int]]:
    """Whether any of 2^n bits is 1, and the index of the first: all ones if there is none."""
    if len(bits) == 1:
        return bits[0], []
    any_low, low = _first(build, bits[: len(bits) // 2])
    any_high, high = _first(build, bits[len(bits) // 2 :])
    index = [build.and_or(a, any_low, b) for a, b in zip(low, high, strict=True)]
    return build.any_of((any_low, any_high)), [*index, any_low ^ 1]
