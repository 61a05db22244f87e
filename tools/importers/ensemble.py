"""A model as terms with real weights, and the fewest bits at which a network decides like it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from modpla.chip.errors import InputError
from modpla.chip.fields import as_integer
from modpla.chip.network import MOST_INPUTS, MOST_OUTPUTS, MOST_TERMS, Network
from modpla.chip.reference import evaluate
from modpla.chip.theory.conversion import Conversion
from modpla.tools.data.encoding import Encoding, Test
from modpla.tools.data.rows import encoded
from modpla.tools.learn.bits import columns_of, firing_samples, pack_rows
from modpla.tools.learn.model import Model, describe, summed

PROBES = 10_000  # made-up rows, which keep the precision from fitting only the data given
PROBE_MISSES = 2
CLOSE_CALLS = 1500  # rows of each kind on which a precision is tried before all of them
MOST_BITS = 30


class Split(NamedTuple):
    test: Test
    if_0: int
    if_1: int


# Gives a tree's node by number: a split, or a leaf's score for each class.
Nodes = Callable[[int], Split | np.ndarray]


@dataclass
class Ensemble:
    """The class with the highest score wins. A single score picks class 1 when above 0."""

    columns: Sequence[str] | int  # their names, or their number
    bias: np.ndarray
    float32: bool = False
    only_bits: bool = False
    labels: Sequence[Any] | None = None
    categories: dict[int, tuple[str, ...]] = field(default_factory=dict)
    # Terms of which at most one fires, such as the leaves of a tree, each with its scores.
    groups: list[list[tuple[dict[Test, bool], np.ndarray]]] = field(default_factory=list)
    _leaves: int = 0

    def __post_init__(self) -> None:
        as_integer(self.width, "the number of features", 1, MOST_INPUTS)
        as_integer(len(self.bias), "the number of classes", 1, MOST_OUTPUTS)

    @property
    def width(self) -> int:
        return self.columns if isinstance(self.columns, int) else len(self.columns)

    def unit(self, output: int) -> np.ndarray:
        """A score of 1 for this class alone."""
        return np.eye(1, len(self.bias), output)[0]

    def name_categories(self, column: int, codes: list[int], names: list[str]) -> tuple[str, ...]:
        """The categories with these codes. Where the model has no names, codes are the names."""
        among = tuple(names[code] if names else str(code) for code in codes)
        self.categories[column] = tuple(names or sorted({*among, *self.categories.get(column, ())}))
        return among

    def add_tree(self, nodes: Nodes) -> None:
        leaves, seen = [], set()
        stack: list[tuple[int, dict[Test, bool]]] = [(0, {})]
        while stack:
            number, path = stack.pop()
            if number in seen or len(path) > 1000:
                raise InputError("a tree has a loop, or is deeper than 1,000 levels")
            seen.add(number)
            node = nodes(number)
            if not isinstance(node, Split):
                leaves.append((path, node))
                continue
            for child, bit in ((node.if_0, False), (node.if_1, True)):
                if path.get(node.test, bit) == bit:
                    kept = {t: b for t, b in path.items() if not _implies(node.test, bit, t, b)}
                    stack.append((child, kept | {node.test: bit}))
        self._leaves += len(leaves)
        if self._leaves > 2 * MOST_TERMS:
            raise InputError(f"there are over {2 * MOST_TERMS:,} leaves, which is the limit")
        self.groups.append(leaves)

    def tests(self) -> list[Test]:
        return list(dict.fromkeys(t for group in self.groups for path, _ in group for t in path))

    def splits_bits(self) -> bool:
        """Whether every split parts 0 from 1."""
        return all(
            test.above is not None and 0 <= test.above < 1 and not test.zero_is_missing
            for test in self.tests()
        )

    def encoding(self) -> tuple[Encoding, dict[Test, int]]:
        """The inputs, and each test's. If no column needs two, the inputs are the columns."""
        tests = sorted(self.tests(), key=lambda t: (t.column, t.above or 0, t.among, t.missing))
        place = {test: i for i, test in enumerate(tests)}
        by_column = {} if self.only_bits else {test.column: test for test in tests}
        if self.only_bits or len(by_column) == len(tests):
            place = {test: test.column for test in tests}
            tests = [
                by_column.get(c, Test(column=c, above=None if c in self.categories else 0.5))
                for c in range(self.width)
            ]
        by_position = isinstance(self.columns, int)
        return Encoding(
            columns=() if isinstance(self.columns, int) else tuple(self.columns),
            shape=(self.width,) * by_position,
            inputs=tuple(tests),
            categories=self.categories,
            float32=self.float32,
            only_bits=self.only_bits,
        ), place


def convert_ensemble(
    ensemble: Ensemble,
    name: str,
    data: Any = None,
    bits: int | None = None,
    source_classes: np.ndarray | None = None,
) -> Conversion:
    """Round the weights to `bits`, or to the fewest that change no decision on `data`.

    `source_classes` are the source's own decisions on `data`, where it can be asked for them.
    """
    if data is not None and not ensemble.only_bits and ensemble.splits_bits():
        try:
            encoded((narrow := replace(ensemble, only_bits=True)).encoding()[0], data)
            ensemble = narrow
        except InputError:
            pass  # the features are not all bits, so each split keeps its own test
    encoding, place = ensemble.encoding()
    rounder = _Rounder(ensemble, place)
    given = encoded(encoding, data) if data is not None else None
    rows = _probes(encoding, given) if given is None else given
    expected = rounder.decisions(rows)[0] if source_classes is None else source_classes
    if bits is None:
        trials = [_Trial(rounder, rows, expected, 0)]
        if given is not None:
            trials.append(_Trial(rounder, _probes(encoding, given), None, PROBE_MISSES))
        choices = [b for b in range(rounder.most_bits) if all(t.passes(b) for t in trials)]
        choices.append(rounder.most_bits)
    else:
        choices = [as_integer(bits, "bits", 0, rounder.most_bits)]
    for chosen in choices:
        network = rounder.network(chosen, name, encoding, ensemble.labels)
        if not (wrong := int(np.count_nonzero(evaluate(network, rows) != expected))):
            break
    source = "unrounded model" if source_classes is None else "source model"
    summary = (
        f"{describe(network)}\nWeights of {chosen} bits agree with the {source} on "
        f"{len(rows) - wrong:,} of {len(rows):,} {'random' if given is None else 'given'} rows "
        f"({np.floor(1e4 * (1 - wrong / len(rows))) / 100:g}%)"
    )
    return Conversion(network, wrong / len(rows), summary)


class _Rounder:
    def __init__(self, ensemble: Ensemble, place: dict[Test, int]) -> None:
        self.terms, scores = [np.zeros(0, np.int64)], [np.array(ensemble.bias, float)]
        self._groups = []
        for group in ensemble.groups:
            self._groups.append(slice(len(scores), len(scores) + len(group)))
            for path, leaf in group:
                self.terms.append(
                    np.array([2 * place[t] + 1 - bit for t, bit in path.items()], int)
                )
                scores.append(leaf)
        self._scores = np.array(scores, float)
        if not np.isfinite(self._scores).all():
            raise InputError("a weight is not a finite number")
        if self._scores.shape[1] <= 2:
            margins = self._scores[:, -1] - self._scores[:, 0] * (self._scores.shape[1] - 1)
            self._scores = np.column_stack([0 * margins, margins])
        # A power of two, so that weights that are integers or votes come out exact.
        self._unit = 2.0 ** np.ceil(np.log2(abs(self._scores[1:]).max(initial=0) or 1))
        reach = abs(self._scores[0]).max() + sum(abs(self._scores[g]).max() for g in self._groups)
        self.most_bits = max(0, MOST_BITS - 1 - int(np.ceil(np.log2(1 + reach / self._unit))))

    def weights(self, bits: int) -> np.ndarray:
        return np.rint(self._scores * (2**bits / self._unit)).astype(np.int64)

    def firings(self, vectors: np.ndarray) -> csc_array:
        columns = columns_of(pack_rows(vectors), np.arange(len(vectors)))
        fired = [firing_samples(columns, term, len(vectors)).copy() for term in self.terms]
        starts, samples = np.cumsum([0, *map(len, fired)]), np.concatenate(fired)
        return csc_array(
            (np.ones(len(samples), np.int8), samples, starts), (len(vectors), len(fired))
        )

    def decisions(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The unrounded model's class for each vector, and by how much it wins."""
        scores = Model(self.terms, self._scores).scores(pack_rows(vectors))
        ranked = np.sort(scores, axis=0)
        return np.argmax(scores, axis=0), ranked[-1] - ranked[-2]

    def network(self, bits: int, name: str, encoding: Encoding, labels: Any) -> Network:
        weights = self.weights(bits)
        low, high = weights[0].copy(), weights[0].copy()
        for group in (weights[span] for span in self._groups):
            low += group.min(axis=0) if len(group) > 1 else group[0].clip(max=0)
            high += group.max(axis=0) if len(group) > 1 else group[0].clip(min=0)
            if len(group) > 1:  # one leaf always fires, so the commonest score can go to the bias
                values, counts = np.unique(group, axis=0, return_counts=True)
                common = values[counts.argmax()] if counts.max() > 1 else 0
                weights[0] += common
                group -= common
        model = summed(zip(self.terms, weights, strict=True))
        residues = model.wrapped(int(low.min()), int(high.max()))
        extras = {"encoding": encoding.saved()} | ({"labels": list(labels)} if labels else {})
        return replace(residues.network(name, encoding.input_names()), extras=extras)


class _Trial:
    """The rows that rounding is most likely to change."""

    def __init__(
        self, rounder: _Rounder, vectors: np.ndarray, expected: np.ndarray | None, misses: int
    ) -> None:
        classes, leads = rounder.decisions(vectors)
        close = np.argsort(leads, kind="stable")[:CLOSE_CALLS]
        self._rounder, self._firings, self._misses = (
            rounder,
            rounder.firings(vectors[close]),
            misses,
        )
        self._expected = (classes if expected is None else expected)[close]

    def passes(self, bits: int) -> bool:
        classes = (self._firings @ self._rounder.weights(bits)).argmax(axis=1)
        return bool(np.count_nonzero(classes != self._expected) <= self._misses)


def _implies(test: Test, bit: bool, other: Test, other_bit: bool) -> bool:
    """Whether a tighter threshold on the same column makes an earlier one needless."""
    if test.above is None or other.above is None or test.zero_is_missing or other.zero_is_missing:
        return False
    is_tighter = test.above >= other.above if bit else test.above <= other.above
    agrees_on_missing = test.missing != bit or other.missing == bit
    return (test.column, bit) == (other.column, other_bit) and is_tighter and agrees_on_missing


def _probes(encoding: Encoding, given: np.ndarray | None) -> np.ndarray:
    """Crosses of the given rows or, with none, random values on either side of the splits."""
    random = np.random.default_rng(0)
    if given is not None:
        if not len(given):
            raise InputError("there are no rows to measure the agreement on")
        swapped = random.integers(4, size=(PROBES, encoding.width), dtype=np.uint8) == 0
        pairs = given[random.integers(len(given), size=(2, PROBES))]
        return np.where(swapped[:, [test.column for test in encoding.inputs]], pairs[1], pairs[0])
    frame = pd.DataFrame({c: random.choice(v, 2 * PROBES) for c, v in _telling_values(encoding)})
    return encoding.encode(frame)


def _telling_values(encoding: Encoding) -> Iterator[tuple[int, Sequence[Any]]]:
    cuts: list[list[float]] = [[] for _ in range(encoding.width)]
    for test in encoding.inputs:
        cuts[test.column] += [] if test.above is None else [test.above]
    for column, found in enumerate(cuts):
        top = min(max(found, default=0), 1e300)
        numbers = [0, 1] if encoding.only_bits else [*found, top + abs(top) + 1]
        yield (
            column,
            [*encoding.categories[column], ""] if column in encoding.categories else numbers,
        )
