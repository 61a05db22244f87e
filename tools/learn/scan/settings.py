"""The windows, thresholds, jitters and sizes that validation chooses among."""

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from modpla.chip.errors import InputError
from modpla.tools.learn.scan.area import fixed_area
from modpla.tools.learn.scan.pool import Planes
from modpla.tools.learn.scan.window import Window

IMAGE_WINDOWS = ((1, 1), (2, 2), (3, 3), (4, 5), (5, 7), (7, 8), (8, 10), (10, 12), (13, 16))
SIGNAL_WINDOWS = (1, 2, 4, 8, 16, 32, 64, 128)
LEVELS = (1, 2, 3, 5, 8, 12, 20)
JITTERS = (0.03, 0.2, 0.5, 0.9, 1.4, 2.2)
MANY = 10_000  # samples, which need less jitter
AREAS = (
    300,
    600,
    1200,
    2500,
    5000,
    10_000,
    20_000,
)  # µm² of terms; a limit adds all that it leaves
MOST_TAPS = 1024
LIKELY_FIXED_SHARE, MOST_FIXED_SHARE = 0.55, 0.8  # of a limited area


class Setting(NamedTuple):
    window: tuple[int, int]
    levels: int  # thresholds for each channel
    jitter: float
    area: float

    def __str__(self) -> str:
        thresholds = f"{self.levels} threshold{'s' * (self.levels > 1)}"
        return f"a {self.window[0]}x{self.window[1]} window with {thresholds}"


class Choices:
    def __init__(self, frames: np.ndarray, bits: int, class_count: int) -> None:
        self._sample_count, self._height, self._width, channels = frames.shape
        self._values = frames[:: 1 + frames.size // 2**21].reshape(-1, channels)
        self._top, self._class_count = 2**bits - 1, class_count
        self._is_signal = min(self._height, self._width) == 1
        sizes = [(side, side) for side in SIGNAL_WINDOWS] if self._is_signal else IMAGE_WINDOWS
        self._windows = sorted({(min(h, self._height), min(w, self._width)) for h, w in sizes})
        ends = (self._values == self._values.min()) | (self._values == self._values.max())
        self._is_ink = not self._is_signal and ends.mean() > 0.4  # rather than a photograph

    def planes(self, setting: Setting) -> Planes:
        """Thresholds that share out each channel's samples evenly, or for ink its range."""
        shares = np.arange(1, setting.levels + 1) / (setting.levels + 1)
        low, high = self._values.min(axis=0), self._values.max(axis=0)
        if self._is_ink:
            # Faint strokes count as ink.
            is_dark = self._values.mean() < (int(low.min()) + int(high.max())) / 2
            shares = shares**1.5 if is_dark else 1 - shares**1.5
            cuts = low + np.outer(shares, high - low)
        else:
            cuts = np.quantile(self._values, shares, axis=0)
        cuts = np.minimum(cuts, high - 1.0).clip(0, self._top - 1).astype(int)
        varied = np.flatnonzero(high > low).tolist()
        return np.array(sorted({(c, cut) for c in varied for cut in cuts[:, c]}) or [(0, 0)])

    def window(self, setting: Setting) -> Window:
        planes = len(self.planes(setting))
        return Window((self._height, self._width, planes), setting.window)

    def first(self, most_area: float) -> Setting:
        """The likeliest setting, made smaller until it fits."""
        samples, is_single = self._height * self._width, self._values.shape[1] == 1
        levels = 1 if self._is_ink else 8 if self._is_signal and is_single else 3
        seen = (
            min(samples / 4, 32 if is_single else 8) if self._is_signal else min(samples / 9, 100)
        )
        window = min(self._windows, key=lambda size: abs(np.log(prod(size) / seen)))
        wanted = 70 * np.sqrt(self._sample_count * self._class_count)
        area: float = min(AREAS, key=lambda area: abs(np.log(area / wanted)))
        if np.isfinite(most_area) and wanted > most_area / 2:
            area = np.inf
        jitter = 0.9 if self._sample_count >= MANY else 1.4
        setting = Setting(window, min(levels, self._top), jitter, area)
        if fixed_area(self.window(setting), self._class_count) > LIKELY_FIXED_SHARE * most_area:
            setting = self._moved(setting, "window", -1, most_area) or setting
        while not self._fits(setting, most_area):
            smaller = [self._moved(setting, field, -1, most_area) for field in ("window", "levels")]
            if not any(smaller):
                least = fixed_area(self.window(setting), self._class_count) / MOST_FIXED_SHARE
                if least < most_area:
                    return setting
                raise InputError(
                    f"no scanning network fits in {most_area:,.0f} µm²; "
                    f"the smallest for these frames and classes takes about {least:,.0f}"
                )
            setting = min(filter(None, smaller), key=lambda s: fixed_area(self.window(s), 2))
        return setting

    def step(
        self, setting: Setting, field: str, direction: int, most_area: float
    ) -> Setting | None:
        """The setting with the next larger or smaller choice for one field, if that fits."""
        moved = self._moved(setting, field, direction, most_area)
        return moved if moved and self._fits(moved, most_area) else None

    def _moved(
        self, setting: Setting, field: str, direction: int, most_area: float
    ) -> Setting | None:
        room = most_area - fixed_area(self.window(setting), self._class_count)
        areas = [area for area in AREAS if area < 0.7 * room] + [np.inf] * bool(np.isfinite(room))
        ladders: dict[str, Sequence[Any]] = {
            "window": self._windows,
            "levels": [levels for levels in LEVELS if levels <= self._top],
            "jitter": JITTERS,
            "area": areas,
        }
        present = getattr(setting, field)
        beyond = [c for c in ladders[field] if (c > present if direction > 0 else c < present)]
        return setting._replace(**{field: beyond[min(direction, 0)]}) if beyond else None

    def _fits(self, setting: Setting, most_area: float) -> bool:
        window = self.window(setting)
        is_affordable = fixed_area(window, self._class_count) <= MOST_FIXED_SHARE * most_area
        return window.tap_count <= MOST_TAPS and is_affordable
