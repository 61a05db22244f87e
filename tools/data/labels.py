"""A column of labels as classes, or as the numbers of a regression."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from modpla.chip.errors import InputError
from modpla.chip.network import MOST_OUTPUTS
from modpla.tools.data.cells import (
    MISSING,
    NO_NUMBER,
    category_of,
    distinct,
    number_in,
    place_of,
    usual_spellings,
)
from modpla.tools.data.encoding import numbers_in

UNKNOWN = -1
# Among words, these marks for a missing value may as well name a class.
PERHAPS_CLASSES = frozenset(["na", "n/a", "n.a.", "null"])
FEW_CLASSES = 20


def saved_labels(labels: Iterable[Any]) -> list[Any]:
    """The labels as values that JSON can hold."""
    plain = (label.item() if isinstance(label, np.generic) else label for label in labels)
    return [label if isinstance(label, str | int | float) else str(label) for label in plain]


def label_key(label: Any) -> str:
    """One spelling for each class: 1.50 is 1.5, and some files end each row with a full stop."""
    text = category_of(label) or str(label).strip()
    if "." in text or "e" in text:
        try:
            return category_of(float(text)) or text
        except ValueError:
            pass
    return text.removesuffix(".") or text


def class_named(labels: Sequence[Any], wanted: Any) -> int:
    for spelt in (label_key, lambda label: label_key(label).casefold()):
        if spelt(wanted) in (keys := [spelt(label) for label in labels]):
            return keys.index(spelt(wanted))
    listed = ", ".join(map(str, labels[:12])) + ", ..." * (len(labels) > 12)
    raise InputError(f"there is no class {wanted!r}; the classes are {listed}")


def classes_in(cells: pd.Series, is_certain: bool) -> tuple[np.ndarray, list[Any]]:
    """Each sample's class, or UNKNOWN, and the sorted labels.

    Unless it `is_certain` that they are classes, labels that look like measurements are refused.
    """
    codes, values = distinct(cells)
    plain = [str(value).strip().casefold() for value in values]
    numbers = [number_in(value) for value in values]
    is_numeric = None not in numbers and sum(number == number for number in numbers) > 1
    no_label = NO_NUMBER if is_numeric else MISSING - PERHAPS_CLASSES
    texts = ["" if p in no_label else label_key(v) for p, v in zip(plain, values, strict=True)]
    counts = np.bincount(codes, minlength=len(values)).tolist()
    usual = usual_spellings(zip(texts, counts, strict=True))
    # A label is printed as it is most often written.
    by_count = np.argsort(counts, kind="stable")
    written = {texts[k]: values[k] for k in by_count if usual[texts[k]] == texts[k] != ""}
    value_of = {text: (is_numeric and number_in(text)) or 0 for text in written}
    order = sorted(written, key=lambda text: (value_of[text], text.casefold(), text))
    index = {text: k for k, text in enumerate(order)}
    targets = np.array([index.get(usual[text], UNKNOWN) for text in texts])[codes]
    found = f"the label has {len(order):,} different values in {len(cells):,} rows"
    if is_numeric and not is_certain and _are_measurements([*value_of.values()], targets):
        raise InputError(
            f"{found}, and they look like measurements; give --task regression to predict the "
            "number, --task classification if each is a class, or --label for another column"
        )
    if len(order) > (MOST_OUTPUTS if is_certain else _most_classes(len(cells))):
        raise InputError(
            f"{found}, but it must be one of at most {MOST_OUTPUTS:,} classes that recur; "
            "if that is the wrong column, give --label"
        )
    return targets, saved_labels(written[text] for text in order)


def amounts_in(cells: pd.Series) -> np.ndarray:
    """The targets of a regression, with NaN for none."""
    numbers = numbers_in(cells)
    for row in np.flatnonzero(abs(numbers) > 1e100)[:1]:
        raise InputError(f"{place_of(cells, row)}: a target must be finite, and below 1e100")
    return numbers


def _most_classes(rows: int) -> int:
    return min(MOST_OUTPUTS, max(FEW_CLASSES, rows // 2))


def _are_measurements(values: list[float], targets: np.ndarray) -> bool:
    counts = np.bincount(targets[targets != UNKNOWN])
    if any(value % 1 for value in values):
        return len(values) > min(FEW_CLASSES / 2, max(3, len(targets) / 2))
    # Numbered classes have no gaps between them, and none is nearly empty.
    has_gaps = max(values) - min(values) >= len(values)
    is_thin = counts.min() < max(3, counts.max() / 20)
    return (len(values) > FEW_CLASSES and (has_gaps or is_thin)) or (
        len(values) > FEW_CLASSES / 2 and len(values) > len(targets) / 2
    )
