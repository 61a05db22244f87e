"""Another library's model, as terms with real weights."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, Context, Decimal
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.fields import as_integer
from modpla.chip.network import MOST_INPUTS, MOST_OUTPUTS, MOST_TERMS
from modpla.tools.data.cells import category_of
from modpla.tools.data.encoding import Encoding, Test, Word

TASKS = CLASSIFICATION, REGRESSION = "classification", "regression"
LEARN_INSTEAD = "`modpla train` can learn a network from rows that the model has labelled"


class Split(NamedTuple):
    test: Test
    if_0: int
    if_1: int


# Gives a tree's node by number: a split, or a leaf's score for each class.
Nodes = Callable[[int], Split | np.ndarray]
# The outcome that each test must have, and the scores that are then added.
Leaf = tuple[dict[Test, bool], np.ndarray]


class Library(NamedTuple):
    """The model as its own library runs it."""

    name: str
    # From a matrix of numbers and category codes, each row's class index or number.
    predict: Callable[[np.ndarray], np.ndarray]


@dataclass
class Ensemble:
    """The class with the highest score wins.

    A single score picks class 1 when above 0 or, in a regression, is the prediction.
    """

    columns: Sequence[str] | int  # their names, or their number
    bias: np.ndarray
    task: str = CLASSIFICATION
    labels: Sequence[Any] | None = None
    # Terms of which exactly one fires, such as the leaves of a tree. A lone term may not fire.
    groups: list[list[Leaf]] = field(default_factory=list)
    slopes: np.ndarray | None = None  # columns by scores, in a linear model
    categories: dict[int, dict[str, int]] = field(default_factory=dict)  # each name's code
    unnamed: set[int] = field(default_factory=set)  # columns whose categories are only codes
    words: dict[int, Word] = field(default_factory=dict)
    float32: bool = False
    only_bits: bool = False
    missing: float | None = None  # a number that stands for a missing value, as NaN does
    keeps_columns: bool = True  # whether an untested column may be an input, to keep their order
    library: Library | str = "the unrounded weights"  # or else what stands in for it, in words
    remarks: list[str] = field(default_factory=list)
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

    def name_categories(self, column: int, values: Sequence[Any]) -> None:
        """`values` are the column's categories, in the order of their codes."""
        names = [category_of(value) or str(value) for value in values]
        if len(set(names)) < len(names):
            names = list(map(str, values))
        if len(set(names)) < len(names) or "" in names:
            raise InputError(
                f"column {column} has a category that is empty or reads like another; rename it"
            )
        self.categories[column] = {name: code for code, name in enumerate(names)}

    def among(self, column: int, codes: Iterable[int], missing: bool = False) -> Test:
        """The test for these categories. Where the model has no names, codes are the names."""
        chosen = set(codes)
        if column in self.unnamed or column not in self.categories:
            self.unnamed.add(column)
            every = chosen.union(self.categories.get(column, {}).values())
            self.categories[column] = {str(code): code for code in sorted(every)}
        names = tuple(name for name, code in self.categories[column].items() if code in chosen)
        return Test(column=column, among=names, missing=missing)

    def split_on_codes(
        self, column: int, goes_left: np.ndarray, gap_goes_left: bool, left: int, right: int
    ) -> Split:
        """A split at which an unknown category goes the way of a missing value."""
        test = self.among(column, np.flatnonzero(goes_left != gap_goes_left).tolist())
        return Split(test, left, right) if gap_goes_left else Split(test, right, left)

    def add_tree(self, nodes: Nodes) -> list[int]:
        """Returns the node number of each leaf in the new group."""
        leaves, seen = {}, set()
        stack: list[tuple[int, dict[Test, bool]]] = [(0, {})]
        while stack:
            number, path = stack.pop()
            if number in seen or len(path) > 1000:
                raise InputError("a tree has a loop, or is deeper than 1,000 levels")
            seen.add(number)
            node = nodes(number)
            if not isinstance(node, Split):
                leaves[number] = (path, node)
                continue
            for child, bit in ((node.if_0, False), (node.if_1, True)):
                if path.get(node.test, bit) == bit:
                    kept = {t: b for t, b in path.items() if not _implies(node.test, bit, t, b)}
                    stack.append((child, kept | {node.test: bit}))
        self._leaves += len(leaves)
        if self._leaves > 2 * MOST_TERMS:
            raise InputError(f"there are over {2 * MOST_TERMS:,} leaves, which is the limit")
        self.groups.append(list(leaves.values()))
        return list(leaves)

    def tests(self) -> list[Test]:
        return list(dict.fromkeys(t for group in self.groups for path, _ in group for t in path))

    def cuts(self) -> dict[int, list[float]]:
        """The thresholds of each column that the model reads."""
        sloped = [] if self.slopes is None else np.flatnonzero(self.slopes.any(axis=1)).tolist()
        cuts: dict[int, list[float]] = {column: [] for column in sloped}
        for test in self.tests():
            cuts.setdefault(test.column, []).extend(() if test.above is None else [test.above])
        return dict(sorted(cuts.items()))

    def retested(self, new: Mapping[Test, tuple[Test, bool]]) -> Self:
        """The model with another test, inverted or not, in the place of each."""
        groups = []
        for group in self.groups:
            leaves = []
            for path, scores in group:
                wanted = [(new[test][0], bit != new[test][1]) for test, bit in path.items()]
                if len(dict(wanted)) == len(set(wanted)):  # or else the leaf contradicts itself
                    leaves.append((dict(wanted), scores))
            groups.append(leaves)
        return replace(self, groups=[group for group in groups if group])

    def encoding(self) -> tuple[Encoding, dict[Test, int]]:
        """The inputs, and each test's. If no column needs two, the inputs are the columns."""
        tests = sorted(self.tests(), key=lambda t: (t.column, t.above or 0, t.among, t.missing))
        place = {test: i for i, test in enumerate(tests)}
        by_column = {} if self.only_bits else {test.column: test for test in tests}
        if self.only_bits or (self.keeps_columns and len(by_column) == len(tests)):
            self.encoding_of(tests)  # refuses a column that the model does not have
            place = {test: test.column for test in tests}
            tests = [
                by_column.get(c, Test(column=c, above=None if c in self.categories else 0.5))
                for c in range(self.width)
            ]
        return self.encoding_of(tests or [Test(column=0)]), place

    def encoding_of(self, tests: Iterable[Test]) -> Encoding:
        return Encoding(
            columns=() if isinstance(self.columns, int) else tuple(self.columns),
            shape=(self.width,) * isinstance(self.columns, int),
            inputs=tuple(tests),
            categories={column: tuple(codes) for column, codes in self.categories.items()},
            words=self.words,
            float32=self.float32,
            only_bits=self.only_bits,
            missing_value=self.missing,
        )


@lru_cache(maxsize=2**16)
def single_cut(threshold: float) -> float:
    """A short decimal that the same single-precision numbers are above."""
    low = np.float32(threshold)
    low = low if float(low) <= threshold else np.nextafter(low, -np.inf)
    exact = Decimal(float(low))
    short = (float(Context(digits, ROUND_CEILING).plus(exact)) for digits in range(1, 18))
    return next((cut for cut in short if np.float32(cut) == low), threshold)


def refuse_unknown(place: str, fields: Iterable[str], known: Iterable[str]) -> None:
    """A field that a newer library has added may change what the others mean."""
    for name in sorted(set(fields) - set(known)):
        raise InputError(
            f"{place} has the field {name!r:.60}, which this release of modpla does not know; "
            "update modpla, or fit the model with an older release of its library"
        )


def chosen_task(objective: str, own: str | None, wanted: str | None, cut: str) -> str:
    """`own` is the objective's task, or None if it gives a score that could serve either."""
    if own is None and wanted is None:
        raise InputError(
            f"the objective is {objective}, and the file does not say what its score means; give "
            f"--task classification for class 1 above {cut}, or --task regression for the score"
        )
    if own and wanted and own != wanted:
        raise InputError(f"the objective {objective} is for {own}, but the task is {wanted}")
    return own or wanted or CLASSIFICATION


def _implies(test: Test, bit: bool, other: Test, other_bit: bool) -> bool:
    """Whether a tighter threshold on the same column makes an earlier one needless."""
    if test.above is None or other.above is None or test.zero_is_missing or other.zero_is_missing:
        return False
    is_tighter = test.above >= other.above if bit else test.above <= other.above
    agrees_on_missing = test.missing != bit or other.missing == bit
    return (test.column, bit) == (other.column, other_bit) and is_tighter and agrees_on_missing
