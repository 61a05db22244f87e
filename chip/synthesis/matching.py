"""Compiled searches for signals that lie in the same columns.

`signs[column, slot]` is 1 where a slot's signal lies, -1 where its complement does, and else 0.
`depths` has an entry for each slot in use.
"""

import numpy as np
from numpy.typing import NDArray

from modpla.chip.compiled import compiled
from modpla.chip.gates import ADDER, INV, MINORITY, XOR

_PARTNERS_TRIED = 16
_MASK_BITS = 62  # columns of one signal that are looked at in one go
_DEPTH_PENALTY = 1e-5  # only breaks ties, so that equal columns grow trees and not chains
_ADDER, _CARRY, _INVERTER = ADDER.columns, MINORITY.columns, INV.columns
_TWO_XORS = 2 * XOR.columns

Match = tuple[float, tuple[int, ...], list[int]]  # its merit, its slots, and its columns if any


@compiled
def _ones(mask: int) -> int:
    count = 0
    while mask:
        mask &= mask - 1
        count += 1
    return count


@compiled
def _overlaps(signs: NDArray, count: int, slot: int) -> tuple[NDArray, NDArray, NDArray]:
    """A slot's columns, and for each other slot masks over them: present, and of opposite sign."""
    indices = np.empty(_MASK_BITS, np.int64)
    present = np.zeros(count, np.int64)
    opposite = np.zeros(count, np.int64)
    found = 0
    for index in range(len(signs)):
        row = signs[index]
        if row[slot] and found < _MASK_BITS:
            negated = -row[slot]
            for other in range(count):
                present[other] |= np.int64(row[other] != 0) << found
                opposite[other] |= np.int64(row[other] == negated) << found
            indices[found] = index
            found += 1
    present[slot] = 0
    return indices[:found], present, opposite


@compiled
def _chosen(indices: NDArray, mask: int) -> list[int]:
    return [index for k, index in enumerate(indices) if mask >> k & 1]


@compiled
def best_pair(signs: NDArray, depths: NDArray, slot: int, least_uses: int) -> Match:
    """The pair with `slot` in it that lies in the most columns."""
    indices, present, _ = _overlaps(signs, len(depths), slot)
    best = (0.0, (slot, slot), 0)
    for other in range(len(present)):
        uses = _ones(present[other])
        merit = uses - _DEPTH_PENALTY * max(depths[slot], depths[other])
        if uses >= least_uses and merit > best[0]:
            best = (merit, (slot, other), present[other])
    return best[0], best[1], _chosen(indices, best[2])


@compiled
def best_triple(
    signs: NDArray, depths: NDArray, has_inverter: NDArray, slot: int, carries: NDArray
) -> Match:
    """The triple with `slot` in it that replaces the most area for its own.

    One sum serves all columns, but each pattern of signs needs a carry of its own.
    """
    indices, present, opposite = _overlaps(signs, len(depths), slot)
    carrying = 0  # the columns that are not the top of their sum
    for k, index in enumerate(indices):
        carrying |= int(carries[index]) << k
    partners = []
    for other in range(len(present)):
        if present[other] & present[other] - 1:
            against = _ones(opposite[other] & carrying)
            mixed = min(against, _ones(present[other] & carrying) - against)
            partners.append((mixed - 2 * _ones(present[other]), depths[other], other))
            # Keeps the list short and in order.
            k = len(partners) - 1
            while k and partners[k] < partners[k - 1]:
                partners[k], partners[k - 1] = partners[k - 1], partners[k]
                k -= 1
            if len(partners) > 4 * _PARTNERS_TRIED:
                partners.pop()
    best = (0.0, (slot, slot, slot), 0)
    for k in range(min(_PARTNERS_TRIED, len(partners))):
        for later in range(k + 1, len(partners)):
            second, third = partners[k][2], partners[later][2]
            common = present[second] & present[third]
            full = common & carrying
            if not full or not common & common - 1:
                continue
            a, b = opposite[second], opposite[third]
            area = _ADDER - _CARRY + _CARRY * bool(full & ~a & ~b)
            for odd_one, pattern in (slot, a & b), (second, a & ~b), (third, b & ~a):
                if full & pattern:
                    area += _CARRY + _INVERTER * (not has_inverter[odd_one])
            depth = max(depths[slot], depths[second], depths[third])
            saved = _ADDER * _ones(full) + _TWO_XORS * _ones(common ^ full)
            merit = saved / area - _DEPTH_PENALTY * depth
            if merit > best[0]:
                best = (merit, (slot, second, third), common)
    return best[0], best[1], _chosen(indices, best[2])
