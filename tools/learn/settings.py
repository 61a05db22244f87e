"""What can be asked of a training."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any

from modpla.chip.errors import InputError
from modpla.chip.words import MOST_WORD_BITS


@dataclass(frozen=True)
class TrainOptions:
    max_area: float | None = None  # µm² of the macro that `build` makes by default
    max_terms: int | None = None
    complements: bool | None = None  # by default yes, but not for a `size`
    holdout: float | None = None  # a share of the samples that only gives the score
    effort: float = 1.0  # scales the number of sweeps
    seed: int = 0
    image_shape: tuple[int, ...] | None = None  # height, width and any depth, if rows are images
    scan: bool = False  # whether to learn a scanning network
    tiles: str | None = None  # such as "1x1", instead of `max_area`: the whole tile must fit
    task: str | None = None  # without one, labels that look like measurements are refused
    input_bits: int | None = None  # the chip takes each column as a word
    class_weight: Mapping[Any, float] | str | None = None  # by label, or "balanced"
    min_recall: float | None = None
    min_precision: float | None = None
    positive: Any = None  # the label that those two are about; by default the rarer of two
    baselines: bool | None = None  # whether to score scikit-learn's trees; by default if quick
    process: str | None = None  # that `max_area` is measured in
    size: tuple[int, int, int] | None = None  # inputs, terms and output bits of an array

    def __post_init__(self) -> None:
        if self.complements is None:
            vars(self).update(complements=not self.size)
        shares = [share for share in (self.min_recall, self.min_precision) if share is not None]
        weights = self.class_weight
        rules = {
            "max_area must be above 0": self.max_area is None or 0 < self.max_area < inf,
            "give max_area or tiles, but not both": not (self.max_area and self.tiles),
            "size must be at least 1 input, 2 terms and 1 output bit": not self.size
            or (len(self.size) == 3 and min(self.size) >= 1 and self.size[1] >= 2),
            "size goes with none of max_area, tiles, scan and input_bits": not self.size
            or not (self.max_area or self.tiles or self.scan or self.input_bits),
            "max_terms must be at least 2": self.max_terms is None or self.max_terms >= 2,
            "holdout must be from 0 to 0.5": 0 <= (self.holdout or 0) <= 0.5,
            "effort must be above 0, and at most 100": 0 < self.effort <= 100,
            "seed must not be negative": self.seed >= 0,
            f"input_bits must be from 1 to {MOST_WORD_BITS}": self.input_bits
            in (None, *range(1, MOST_WORD_BITS + 1)),
            "min_recall and min_precision must be above 0, and at most 1": all(
                0 < share <= 1 for share in shares
            ),
            "positive needs min_recall or min_precision": self.positive is None or bool(shares),
            "class_weight must be balanced, or numbers above 0": (
                all(0 < weight < inf for weight in weights.values())
                if isinstance(weights, Mapping)
                else weights in (None, "balanced")
            ),
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(rule)

    @property
    def has_operating_point(self) -> bool:
        return bool(self.min_recall or self.min_precision)
