"""Local search for the literals of one term, by counting bits in a weighted draw of the samples."""

import numpy as np

from modpla.chip.compiled import compiled
from modpla.tools.learn.bits import columns_of, fire, popcount

MOST_LITERALS = 24


@compiled
def _draw(gains: np.ndarray, sign: float, size: int, phase: float) -> tuple[np.ndarray, float]:
    """Samples in proportion to sign * gain where that is positive, and the gain of one draw."""
    total = 1e-12
    for gain in gains:
        total += max(sign * gain, 0.0)
    # Each sample marks where its run of draws starts; samples with no draw are overwritten.
    drawn = np.zeros(size + 2, np.int64)
    position, scale = phase, size / total
    for sample, gain in enumerate(gains):
        drawn[int(position)] = sample
        position += max(sign * gain, 0.0) * scale
    for index in range(1, size):
        drawn[index] = max(drawn[index], drawn[index - 1])
    return drawn[:size], total / size


@compiled
def _count(fired: np.ndarray, line: np.ndarray) -> int:
    count = 0
    for word in range(len(fired)):
        count += popcount(fired[word] & line[word])
    return count


@compiled
def _best_literal(draws: tuple, prices: np.ndarray, term: np.ndarray, slot: int) -> tuple:
    """The best literal for a slot of the term, or -1 for none, and the term's profit with it."""
    helped, help_unit, harmed, harm_unit = draws
    good, bad = fire(helped, term, slot), fire(harmed, term, slot)
    whole = help_unit * _count(good, good) - harm_unit * _count(bad, bad)
    best, profit = -1, whole
    for line in range(len(prices) // 2):
        high = help_unit * _count(good, helped[line]) - harm_unit * _count(bad, harmed[line])
        if high - prices[2 * line] > profit:
            best, profit = 2 * line, high - prices[2 * line]
        if whole - high - prices[2 * line + 1] > profit:
            best, profit = 2 * line + 1, whole - high - prices[2 * line + 1]
    for position, literal in enumerate(term):
        if position != slot:
            profit -= prices[literal]
    return best, profit


@compiled
def _climb(draws: tuple, prices: np.ndarray, term: np.ndarray, length: int) -> tuple[int, float]:
    """Adds, replaces and drops literals in place until no single change pays."""
    slot, settled, profit = length, 0, -np.inf
    while settled <= length:
        literal, better = _best_literal(draws, prices, term[:length], slot)
        grows = slot == length and literal >= 0
        settled += 1
        if better > profit + 1e-9 and not (grows and length == MOST_LITERALS):
            profit, settled = better, 1
            if literal >= 0:
                term[slot] = literal
                length += grows
            elif slot < length:
                length -= 1
                term[slot] = term[length]
        slot = slot + 1 if slot < length else 0
    return length, profit


@compiled
def search_term(
    rows: np.ndarray,
    gains: np.ndarray,
    prices: np.ndarray,
    start: np.ndarray,
    size: int,
    kicks: int,
    seed: int,
) -> np.ndarray:
    """A term near `start` for which the gains of its samples most exceed its literals' prices.

    `size` samples, a multiple of 64, are drawn among those it would help and those it would harm.
    Each kick leaves the local optimum by dropping half of the literals and growing others.
    """
    np.random.seed(seed)
    helped, help_unit = _draw(gains, 1.0, size, np.random.random())
    harmed, harm_unit = _draw(gains, -1.0, size, np.random.random())
    draws = (columns_of(rows, helped), help_unit, columns_of(rows, harmed), harm_unit)
    best, best_length, best_profit = np.zeros(MOST_LITERALS, np.int64), len(start), -np.inf
    for position, literal in enumerate(start):
        best[position] = literal
    for kick in range(kicks + 1):
        term, length, allowed = best.copy(), best_length, prices.copy()
        if kick:
            for _ in range((length + 1) // 2):
                dropped = np.random.randint(0, length)
                allowed[term[dropped]] = np.inf
                length -= 1
                term[dropped] = term[length]
        if kick or not len(start):
            # Only literals of one sample that needs help, which varies where the climb ends.
            row = rows[helped[np.random.randint(0, size)]]
            for line in range(len(prices) // 2):
                allowed[2 * line + np.int64(row[line >> 6] >> np.uint64(line & 63) & 1)] = np.inf
            for literal in term[:length]:
                allowed[literal] = prices[literal]
            length, _ = _climb(draws, allowed, term, length)
        length, profit = _climb(draws, prices, term, length)
        if profit > best_profit:
            best, best_length, best_profit = term, length, profit
    return best[:best_length]
