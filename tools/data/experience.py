"""What the training rows were like, so that `predict` can tell when it is asked about others."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from modpla.chip.network import Network
from modpla.tools.data.cells import place_of
from modpla.tools.data.encoding import Encoding, Saved, numbers_in, saved_in

FAR = 0.5  # beyond a column's range, as a share of that range
LARGEST = 1e300


class Experience(Saved):
    ranges: dict[int, tuple[float, float]] = Field(default_factory=dict)  # of tested columns
    pixels: tuple[float, float] | None = None  # for images, one range for all
    complete: tuple[int, ...] = ()  # the tested columns in which no value was missing
    decimal: Literal[".", ","] | None = None  # the table's decimal mark


def experience_of(network: Network) -> Experience:
    return saved_in(network, "training_rows", Experience) or Experience()


def gather(encoding: Encoding, frame: pd.DataFrame, decimal: str | None) -> Experience:
    """Of the columns that the encoding tests."""
    if len(encoding.shape) > 1:
        pixels = frame.to_numpy()
        return Experience(pixels=(float(pixels.min()), float(pixels.max())))
    ranges, complete = {}, []
    for column, cells in _tested(encoding, frame):
        if column not in encoding.categories:
            numbers = numbers_in(cells).clip(-LARGEST, LARGEST)
            if not np.isnan(numbers).all():
                ranges[column] = float(np.nanmin(numbers)), float(np.nanmax(numbers))
        if not _gaps(encoding, column, cells).any():
            complete.append(column)
    return Experience.model_validate({"ranges": ranges, "complete": complete, "decimal": decimal})


def surprises(experience: Experience, encoding: Encoding, frame: pd.DataFrame) -> Iterator[str]:
    """A line for each kind of value that training has not prepared the network for."""
    found: dict[str, list[tuple[pd.Series, np.ndarray]]] = {}
    for column, cells in _tested(encoding, frame):
        flags = {}
        if column in encoding.categories:
            rows, texts = encoding.categories_in(column, cells)
            known = {"", *encoding.categories[column]}
            flags["unknown categories"] = np.array([text not in known for text in texts])[rows]
        elif ends := experience.ranges.get(column, experience.pixels):
            margin, numbers = FAR * (ends[1] - ends[0]), numbers_in(cells)
            is_far = (numbers < ends[0] - margin) | (numbers > ends[1] + margin)
            flags["values far outside the range of training"] = is_far
        if column in experience.complete:
            flags["missing values where training had none"] = _gaps(encoding, column, cells)
        for kind, flagged in flags.items():
            if flagged.any():
                found.setdefault(kind, []).append((cells, flagged))
    for kind, columns in found.items():
        count = sum(int(flagged.sum()) for _, flagged in columns)
        cells, row = columns[0][0], int(columns[0][1].argmax())
        yield f"{kind}: {count:,}, such as {str(cells.iloc[row])!r:.40} at {place_of(cells, row)}"


def _tested(encoding: Encoding, frame: pd.DataFrame) -> Iterator[tuple[int, pd.Series]]:
    columns = sorted({test.column for test in encoding.inputs})
    return zip(columns, encoding.find(frame, columns), strict=True)


def _gaps(encoding: Encoding, column: int, cells: pd.Series) -> np.ndarray:
    if column not in encoding.categories:
        return np.isnan(numbers_in(cells))
    rows, texts = encoding.categories_in(column, cells)
    return np.array([not text for text in texts])[rows]
