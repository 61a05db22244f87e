"""How raw columns become input bits and `y` becomes a label, as the network file saves it."""

from collections.abc import Iterable
from dataclasses import replace
from math import prod
from typing import Annotated, Any, Self, TypeVar

import numpy as np
import pandas as pd
import pydantic
from pydantic import BaseModel, ConfigDict, Field, model_validator

from modpla.chip.errors import InputError
from modpla.chip.network import MOST_INPUTS, Literal, Network
from modpla.chip.words import MOST_WORD_BITS
from modpla.tools.data.cells import (
    category_of,
    distinct,
    name_key,
    number_in,
    place_of,
    without_marks,
)

NEAR_ZERO = 1.0000000180025095e-35  # LightGBM's bound for what counts as zero


class Saved(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def saved(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


S = TypeVar("S", bound=Saved)


class Test(Saved):
    """One input bit: whether a column is above a number or, for categories, among some."""

    column: Annotated[int, Field(ge=0)]
    above: Annotated[float, Field(allow_inf_nan=False)] | None = None
    among: tuple[str, ...] = ()
    missing: bool = False  # the bit where the value is missing
    zero_is_missing: bool = False
    bit: Annotated[int, Field(ge=0)] | None = None  # instead of all those: a bit of its word


class Word(Saved):
    """A column as an unsigned code: a count of steps from `low`, or a category's position."""

    bits: Annotated[int, Field(ge=1, le=MOST_WORD_BITS)]
    low: Annotated[float, Field(allow_inf_nan=False)] = 0
    step: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 1
    missing: bool = False  # whether code 0 is kept for a missing value, so that others start at 1

    def codes(self, numbers: np.ndarray) -> np.ndarray:
        """The nearest code to each number. A missing one gets 0."""
        with np.errstate(over="ignore"):
            steps = np.floor((numbers - self.low) / self.step + 0.5)
        codes = (steps + self.missing).clip(int(self.missing), 2**self.bits - 1)
        return np.nan_to_num(codes).astype(np.intp)

    def numbers(self) -> np.ndarray:
        """The number that each code stands for."""
        steps = np.arange(2**self.bits) - float(self.missing)
        return np.where(steps < 0, np.nan, self.low + self.step * steps)


class Encoding(Saved):
    columns: tuple[str, ...] = ()  # names; absent where columns go by position
    shape: tuple[Annotated[int, Field(ge=1)], ...] = ()  # of a sample, where columns go by position
    inputs: tuple[Test, ...]
    categories: dict[int, tuple[str, ...]] = {}  # those known, for each column of categories
    words: dict[int, Word] = {}  # by column; its tests see a value as rounded to its word
    float32: bool = False  # whether numbers are rounded to single precision before a test
    missing_marks: tuple[str, ...] = ()  # beyond the usual ones
    only_bits: bool = False  # whether every value must be 0 or 1
    missing_value: Annotated[float, Field(allow_inf_nan=False)] | None = None  # such as -999
    label_position: Annotated[int, Field(ge=0)] | None = None  # in tables without a header

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.columns) == bool(self.shape) or self.width > MOST_INPUTS:
            raise ValueError(f"give either columns or shape, of at most {MOST_INPUTS:,} values")
        if (self.label_position or 0) > self.width:
            raise ValueError(f"label_position must be at most {self.width}")
        for index, test in enumerate(self.inputs):
            if test.column >= self.width:
                raise ValueError(f"inputs[{index}].column must be below {self.width}")
            if test.above is not None if test.column in self.categories else test.among:
                raise ValueError(f"inputs[{index}]: use among for categories, above for numbers")
            word = self.words.get(test.column)
            if test.bit is not None and (not word or test.bit >= word.bits):
                raise ValueError(f"inputs[{index}].bit must be a bit of its column's word")
        for column, word in self.words.items():
            if len(self.categories.get(column, ())) + word.missing > 2**word.bits:
                raise ValueError(f"words[{column}] has too few bits for its categories")
        return self

    @property
    def width(self) -> int:
        return len(self.columns) or prod(self.shape)

    def column_name(self, column: int) -> str:
        if self.columns:
            return self.columns[column]
        return f"x[{', '.join(map(str, np.unravel_index(column, self.shape)))}]"

    def meanings(self) -> list[str]:
        """When each input is 1, in words."""
        return [self._meaning(test) for test in self.inputs]

    def input_names(self) -> list[str]:
        names = [
            meaning.replace("~", "\\~", meaning.startswith("~")) for meaning in self.meanings()
        ]
        repeated = pd.Index(names).duplicated()
        return [f"{name} #{i}" if repeated[i] else name for i, name in enumerate(names)]

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        """One vector for each row. Columns that no input tests may be absent."""
        bits = np.empty((len(self.inputs), len(frame)), bool)
        tests: dict[int, list[int]] = {}
        for index, test in enumerate(self.inputs):
            tests.setdefault(test.column, []).append(index)
        for column, cells in zip(tests, self.find(frame, tests), strict=True):
            rows, values = self._values_in(column, cells)
            for index in tests[column]:
                bits[index] = self._outcomes(self.inputs[index], values)[rows]
        return np.ascontiguousarray(bits.T).view(np.uint8)

    def truth_table(self, test: Test) -> np.ndarray:
        """The test's bit for each code of its column's word."""
        return self._outcomes(test, self._coded_values(test.column))

    def categories_in(self, column: int, cells: pd.Series) -> tuple[np.ndarray, list[str]]:
        """Each cell's index into a list of categories, spelt as we know them if we do."""
        known = self.categories[column]
        if known and all(map(str.isdecimal, known)):
            numbers_in(cells)  # refuses names where a model knows only their codes
        rows, values = distinct(cells)
        spelling = {text.casefold(): text for text in reversed(known)} | {t: t for t in known}
        # A known category comes first, even if it looks like a mark for a missing value.
        texts = (v if isinstance(v, str) and v in known else category_of(v) for v in values)
        return rows, [spelling.get(text) or spelling.get(text.casefold(), text) for text in texts]

    def with_gaps(self, numbers: np.ndarray) -> np.ndarray:
        """The numbers with NaN in place of `missing_value`, compared in single precision."""
        if self.missing_value is None:
            return numbers
        with np.errstate(over="ignore"):
            is_gap = numbers.astype(np.float32) == np.float32(self.missing_value)
        return np.where(is_gap, np.nan, numbers)

    def _values_in(self, column: int, cells: pd.Series) -> tuple[Any, Any]:
        """What the tests of a column see: values, and the index that picks each row's."""
        word = self.words.get(column)
        if column in self.categories:
            rows, texts = self.categories_in(column, cells)
            if not word:
                return rows, texts
            code_of = {
                text: code for code, text in enumerate(self.categories[column], word.missing)
            }
            return np.array([code_of.get(t, 0) for t in texts])[rows], self._coded_values(column)
        numbers = self.with_gaps(numbers_in(cells))
        for row in np.flatnonzero(~np.isin(numbers, (0, 1)))[:1] if self.only_bits else ():
            raise InputError(f"{place_of(cells, row)}: this network takes only 0 and 1")
        return (word.codes(numbers), word.numbers()) if word else (slice(None), numbers)

    def _coded_values(self, column: int) -> Any:
        word = self.words[column]
        if column not in self.categories:
            return word.numbers()
        texts = [""] * word.missing + list(self.categories[column])
        return texts + texts[-1:] * (2**word.bits - len(texts)) or [""] * 2**word.bits

    def _outcomes(self, test: Test, values: Any) -> np.ndarray:
        if test.bit is not None:
            return np.arange(len(values)) & 1 << test.bit > 0
        if test.column in self.categories:
            among = set(test.among)
            return np.array([text in among if text else test.missing for text in values])
        if self.float32:
            with np.errstate(over="ignore"):
                values = values.astype(np.float32).astype(float)
        outcomes = np.zeros(len(values), bool) if test.above is None else values > test.above
        outcomes[np.isnan(values)] = test.missing
        if test.zero_is_missing:
            outcomes[abs(values) <= NEAR_ZERO] = test.missing
        return outcomes

    def find(self, frame: pd.DataFrame, wanted: Iterable[int]) -> list[pd.Series]:
        """These of our columns in the table, by name if both have names, or else by position."""
        is_named = any(isinstance(name, str) for name in frame.columns)
        if self.columns and is_named:
            found = {name_key(name): name for name in frame.columns} | {n: n for n in frame.columns}
            names = [self.columns[column] for column in wanted]
            for name in names:
                if name not in found and name_key(name) not in found:
                    raise InputError(f"there is no column {name!r}, which the network needs")
            located = [frame[found.get(name, found.get(name_key(name)))] for name in names]
        elif frame.shape[1] != self.width:
            raise InputError(
                f"a row has {frame.shape[1]} values, but the network needs {self.width}"
            )
        else:
            located = [frame.iloc[:, column] for column in wanted]
        return [without_marks(cells, self.missing_marks) for cells in located]

    def _meaning(self, test: Test) -> str:
        if test.bit is not None:
            return f"bit {test.bit} of {self.column_name(test.column)}"
        if self.only_bits:
            return self.column_name(test.column)
        cases = []
        if test.above is not None:
            cases.append(f"> {test.above!r}".removesuffix(".0"))
        if test.among:
            cases.append(f"= {' | '.join(test.among)}")
        gap = "missing or 0" if test.zero_is_missing else "missing"
        if test.missing:
            cases.append(f"is {gap}")
        elif test.zero_is_missing:
            cases[-1:] = [" and ".join([*cases[-1:], "is not 0"])]
        return f"{self.column_name(test.column)} {' or '.join(cases) or 'is never tested'}"


def numbers_in(cells: pd.Series) -> np.ndarray:
    """The column as floats, with NaN where a value is missing."""
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(float, na_value=np.nan)
    codes, values = distinct(cells)
    numbers = list(map(number_in, values))
    if None in numbers:
        row = int(np.argmax(codes == numbers.index(None)))
        raise InputError(f"{place_of(cells, row)}: {cells.iloc[row]!r:.60} is not a number")
    return np.array(numbers)[codes]


def saved_in(network: Network, key: str, kind: type[S]) -> S | None:
    """The checked value of one of the network file's optional keys."""
    if key not in network.extras:
        return None
    try:
        return kind.model_validate(network.extras[key])
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
        place = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in error["loc"])
        raise InputError(f"{key}{place}: {error['msg'].removeprefix('Value error, ')}") from None


def encoding_of(network: Network) -> Encoding | None:
    encoding = saved_in(network, "encoding", Encoding)
    if encoding and len(encoding.inputs) != len(network.inputs):
        raise InputError(
            f"encoding.inputs: there are {len(encoding.inputs)}, "
            f"but the network has {len(network.inputs)} inputs"
        )
    return encoding


def labels_of(network: Network) -> list[Any] | None:
    """The label for each value of `y`, if the network has them."""
    labels = network.extras.get("labels")
    if labels is None or (
        isinstance(labels, list) and all(isinstance(x, str | int | float) for x in labels)
    ):
        return labels
    raise InputError("labels: must be a list of texts or numbers")


def with_encoding(network: Network, encoding: Encoding) -> Network:
    """The network with its encoding saved in it, and without inputs that no term uses."""
    used = sorted({literal.input for term in network.terms for literal in term}) or [0]
    place = {old: new for new, old in enumerate(used)}
    kept = encoding.model_copy(update={"inputs": tuple(encoding.inputs[i] for i in used)})
    return replace(
        network,
        inputs=tuple(network.inputs[i] for i in used),
        terms=tuple(tuple(Literal(place[i], no) for i, no in term) for term in network.terms),
        extras={**network.extras, "encoding": kept.saved()},
    )
