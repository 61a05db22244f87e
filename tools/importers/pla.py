"""A PLA's function as a network: output j is bit j of `y` wherever the file specifies it."""

from collections import Counter
from collections.abc import Iterator
from itertools import count

import numpy as np

from modpla.chip.compiled import compiled
from modpla.chip.errors import InputError
from modpla.chip.gates import ADDER, XOR
from modpla.chip.network import MOST_TERMS, Literal, Network, Term
from modpla.chip.theory.inequality import all_vectors
from modpla.chip.theory.perceptron import ModularSum, threshold_network
from modpla.chip.theory.universality import DONT_CARE, from_truth_table
from modpla.tools.data.pla import DASH, ONE, ZERO, Pla
from modpla.tools.learn.bits import pack_rows
from modpla.tools.learn.cost import TERM

MOST_LISTED_INPUTS, MOST_TRANSFORMED_INPUTS = 20, 16
MOST_CUBES_TO_SPLIT = 1500
Cube = tuple[int, int]  # masks of the inputs that must be 1, and of those that must be 0


def from_pla(pla: Pla, name: str, modulus: int | None = None) -> Network:
    """A cube is a term. With a `modulus`, the terms are made anew, without complements."""
    if len(pla.cubes) > 2 * MOST_TERMS and modulus is None:
        raise InputError(f"there are {len(pla.cubes):,} cubes, but the limit is {2 * MOST_TERMS:,}")
    if modulus is not None:
        return from_truth_table(name, pla.input_names, pla.output_names, *_table(pla), modulus)
    if pla.is_partial:
        _refuse_contradictions(pla)
    # Each form is taken for all outputs or none, so that they go on sharing their terms.
    forms = zip(*(_forms(pla, output) for output in range(len(pla.output_names))), strict=False)
    sums = min(forms, key=_columns)
    if len(pla.input_names) <= MOST_TRANSFORMED_INPUTS:
        sums = min(sums, _reed_muller(pla, _columns(sums)) or sums, key=_columns)
    return threshold_network(name, pla.input_names, (), pla.output_names, sums, {})


def _forms(pla: Pla, output: int) -> Iterator[ModularSum]:
    """Sums that fire for this output."""
    lists_zeros = bool(pla.lists_zeros[output])
    cubes = pla.cubes[pla.values[:, output] == (ZERO if lists_zeros else ONE)]
    if pla.kind == "esop":
        yield _parity(list(map(_cube, cubes)), lists_zeros)
        return
    cubes = np.unique(cubes, axis=0)
    # An OR is a count of at least one, which must stay within the half of the circle that fires.
    most = int(_overlaps(*_masks(cubes), *_masks(cubes)).max(initial=1))
    if most == 1:
        yield (counted := _parity(list(map(_cube, cubes)), lists_zeros))
    else:
        modulus = max(4, 1 << (2 * (most - 1 + 2 * lists_zeros) - 1).bit_length())
        step, bias = (-1, modulus // 4) if lists_zeros else (1, modulus // 4 - 1)
        weights: Counter[Term] = Counter({(): bias})
        weights.update({_term(_cube(cube)): step for cube in cubes})
        yield (counted := ModularSum(modulus, weights))
    pieces = _disjoint(list(map(_cube, cubes))) if most > 1 else None
    yield counted if pieces is None else _parity(pieces, lists_zeros)


def _reed_muller(pla: Pla, columns: int) -> tuple[ModularSum, ...] | None:
    """Each output as a XOR of uncomplemented terms, unless that surely takes more columns."""
    table = (_truth_table(pla) == 1).reshape(-1, len(pla.output_names))
    for axis in range(len(pla.input_names)):
        halves = table.reshape(1 << axis, 2, -1)
        halves[:, 1] ^= halves[:, 0]
    if table.sum() * XOR.columns > columns:
        return None
    shape = (2,) * len(pla.input_names)
    products = (np.argwhere(column.reshape(shape)) for column in table.T)
    return tuple(_parity([(_cube(ones)[0], 0) for ones in rows], 0) for rows in products)


def _parity(cubes: list[Cube], bias: int) -> ModularSum:
    return ModularSum(2, Counter([()] * bias + list(map(_term, cubes))))


def _columns(sums: tuple[ModularSum, ...]) -> int:
    terms = {term for total in sums for term in total.weights}
    gates = sum(len(s.weights) * (XOR if s.modulus == 2 else ADDER).columns for s in sums)
    return gates + sum(len(term) + TERM for term in terms)


def _disjoint(cubes: list[Cube]) -> list[Cube] | None:
    """The same function in cubes of which no two overlap, unless that takes far more of them."""
    if len(cubes) > MOST_CUBES_TO_SPLIT:
        return None
    cubes = sorted(cubes, key=lambda cube: (cube[0] | cube[1]).bit_count())
    done: list[Cube] = []
    for index, cube in enumerate(cubes):
        pieces = [cube]
        for earlier in cubes[:index]:
            pieces = [rest for piece in pieces for rest in _without(piece, earlier)]
            if len(done) + len(pieces) > 3 * len(cubes):
                return None
        done += pieces
    return done


def _without(cube: Cube, other: Cube) -> Iterator[Cube]:
    ones, zeros = cube
    if ones & other[1] or zeros & other[0]:
        yield cube
        return
    for index, inverted in _term((other[0] & ~ones, other[1] & ~zeros)):
        one, zero = (0, 1 << index) if inverted else (1 << index, 0)
        yield ones | zero, zeros | one
        ones, zeros = ones | one, zeros | zero


def _cube(symbols: np.ndarray) -> Cube:
    ones, zeros = (np.packbits(symbols == s, bitorder="little").tobytes() for s in (ONE, ZERO))
    return int.from_bytes(ones, "little"), int.from_bytes(zeros, "little")


def _term(cube: Cube) -> Term:
    used = zip(count(), reversed(f"{cube[0] | cube[1]:b}"))
    return tuple(Literal(i, bool(cube[1] >> i & 1)) for i, bit in used if bit == "1")


def _masks(cubes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return pack_rows(cubes == ONE), pack_rows(cubes == ZERO)


@compiled
def _overlaps(
    ones: np.ndarray, zeros: np.ndarray, other_ones: np.ndarray, other_zeros: np.ndarray
) -> np.ndarray:
    """For each cube, how many of the others it shares a vector with."""
    counts = np.zeros(len(ones), np.int64)
    other_ones, other_zeros = other_ones.T.copy(), other_zeros.T.copy()
    for cube in range(len(ones)):
        clash = np.zeros(other_ones.shape[1], np.uint64)
        for word in range(ones.shape[1]):
            one, zero = ones[cube, word], zeros[cube, word]
            for other in range(len(clash)):
                clash[other] |= one & other_zeros[word, other] | zero & other_ones[word, other]
        for other in range(len(clash)):
            counts[cube] += not clash[other]
    return counts


def _refuse_contradictions(pla: Pla) -> None:
    for name, values in zip(pla.output_names, pla.values.T, strict=True):
        on, off = np.flatnonzero(values == ONE), np.flatnonzero(values == ZERO)
        for cube in on[_overlaps(*_masks(pla.cubes[on]), *_masks(pla.cubes[off])) > 0][:1]:
            other = off[_overlaps(*_masks(pla.cubes[off]), *_masks(pla.cubes[[cube]])) > 0][0]
            raise InputError(
                f"line {pla.lines[cube]} makes {name} 1 where line {pla.lines[other]} makes it 0; "
                "`modpla train` takes noisy samples"
            )


def _table(pla: Pla) -> tuple[np.ndarray, np.ndarray]:
    """The vectors that the file specifies, and each output's value for them."""
    if pla.is_partial and not (pla.cubes == DASH).any():
        return pla.cubes, np.where(pla.values <= ONE, pla.values.astype(int), DONT_CARE)
    width = len(pla.input_names)
    if width > MOST_LISTED_INPUTS:
        raise InputError(
            f"a modulus needs the truth table, so at most {MOST_LISTED_INPUTS} inputs, not {width}"
        )
    if pla.is_partial:
        _refuse_contradictions(pla)
    vectors = all_vectors(width)
    return vectors, _truth_table(pla)[tuple(vectors.T)]


def _truth_table(pla: Pla) -> np.ndarray:
    """An axis for each input, and one for the outputs."""
    width = len(pla.input_names)
    unlisted = DONT_CARE if pla.is_partial else pla.lists_zeros
    table = np.full((2,) * width + (len(pla.output_names),), unlisted, np.int8)
    parts = [table[tuple(slice(None) if s == DASH else s for s in c)] for c in pla.cubes.tolist()]
    for part, values in zip(parts, pla.values, strict=True):
        listed = (values <= ONE) & (values != unlisted)
        if pla.kind == "esop":
            part[..., listed] ^= 1
        else:
            part[..., listed] = values[listed]
    for part, values in zip(parts, pla.values, strict=True) if "d" in pla.kind else ():
        part[..., values == DASH] = DONT_CARE
    return table
