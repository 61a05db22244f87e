"""What a training gives, and how `train` prints it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from modpla.chip.network import Network
from modpla.tools.data.dataset import Dataset
from modpla.tools.data.decimals import is_number
from modpla.tools.data.encoding import Encoding
from modpla.tools.data.labels import PERHAPS_CLASSES
from modpla.tools.learn.model import describe
from modpla.tools.learn.scoring import Score

MOST_NAMES = 40  # of columns in one line


@dataclass(frozen=True)
class Training:
    network: Network
    method: str
    area: float | None  # of the macro, which is laid out only if there is a `max_area`
    score: Score | None
    trained_on: int
    held_out: int
    unlabelled: int
    estimated_area: float | None = None
    tiles: str | None = None  # that it fits; `area` is then that of the tile's circuit
    scored_by: str = ""  # if the score is that of networks trained like this one, how they were
    baselines: Mapping[str, float] = field(default_factory=dict)  # other models' scores
    reading: Sequence[str] = ()  # lines on how the table was taken

    @property
    def accuracy(self) -> float | None:
        """On held-out samples. For a regression it is R²."""
        return self.score.value if self.score else None

    @property
    def summary(self) -> str:
        learnt = f"Learnt by {self.method} from {self.trained_on:,} samples"
        if self.unlabelled:
            learnt += f", leaving out {self.unlabelled:,} without a label"
        lines = [*self.reading, describe(self.network), learnt]
        if self.tiles:
            lines.append(f"It fits a {self.tiles} tile, with {self.area:,.0f} µm² of circuit")
        elif self.area is not None:
            lines.append(f"Macro area: {self.area:,.0f} µm²")
        elif self.estimated_area is not None:
            lines.append(f"Estimated area: {self.estimated_area:,.0f} µm²")
        return "\n".join([*lines, *self._score_lines()])

    def _score_lines(self) -> Iterator[str]:
        measure, form = ("R²", ".3f") if self.network.regression else ("accuracy", ".2%")
        if not (score := self.score):
            yield f"Held-out {measure}: not measured, as no samples were held out"
            return
        low, high = score.interval
        yield (
            f"Held-out {measure}: {score.value:{form}} of {self.held_out:,} samples "
            f"(95% interval {low:{form}} to {high:{form}}){self.scored_by and ', '}{self.scored_by}"
        )
        if score.error is not None:
            yield f"Root mean square error: {score.error:.4g}"
        if self.baselines:
            scores = (f"{name} {value:{form}}" for name, value in self.baselines.items())
            yield f"On the same samples, scikit-learn's defaults score: {', '.join(scores)}"
        if score.classes:
            width = max(5, *(len(str(each.label)) for each in score.classes))
            yield f"  {'class':{width}}  samples   recall  precision"
            for each in score.classes:
                recall, precision = (
                    "-" if share is None else f"{share:.1%}"
                    for share in (each.recall, each.precision)
                )
                yield f"  {each.label!s:{width}}  {each.samples:7,}  {recall:>7}  {precision:>9}"


def _is_padding(cells: pd.Series) -> bool:
    """As a separator at the end of each row leaves."""
    return str(cells.name).startswith("unnamed ") and not cells.astype(bool).any()


def reading_of(samples: Dataset, encoding: Encoding | None) -> Iterator[str]:
    """Which column is the label, and what each of the others was taken for."""
    if not encoding or not (columns := samples.columns) or samples.label_position is None:
        return

    def title(position: int) -> str:
        name = samples.features.columns[position]
        number = position + 1 + (position >= (samples.label_position or 0))
        return name if isinstance(name, str) else f"column {number}"

    label = samples.label_name or f"column {samples.label_position + 1}"
    kind = "a number" if samples.is_regression else f"{len(samples.labels):,} classes"
    yield f"Label: {label} ({kind})"
    for doubtful in (x for x in samples.labels if str(x).casefold() in PERHAPS_CLASSES):
        yield f"  {doubtful} is taken for a class; if it marks no label, give --missing {doubtful}"
    if samples.image_shape:
        yield f"Pixels: the other {encoding.width:,} columns"
        return
    tested = {test.column for test in encoding.inputs if test != type(test)(column=0)}
    groups: dict[str, list[str]] = {"Numbers": [], "Categories": [], "Not used": []}
    for position in range(encoding.width):
        if position not in tested and _is_padding(samples.features.iloc[:, position]):
            continue
        if position not in tested:
            reason = columns.ignored.get(position, "never varies, or never recurs")
            groups["Not used"].append(f"{title(position)} ({reason})")
        elif position in columns.categorical:
            has_numbers = any(map(is_number, encoding.categories[position]))
            groups["Categories"].append(title(position) + " (its numbers too)" * has_numbers)
        else:
            groups["Numbers"].append(title(position))
    for heading, names in groups.items():
        if more := len(names[MOST_NAMES:]) * (heading == "Numbers"):
            names = [*names[:MOST_NAMES], f"and {more:,} more"]
        if names:
            yield f"{heading}: {', '.join(names)}"
