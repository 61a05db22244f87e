"""How raw images and signals become the integer samples of a scanning network."""

from math import prod
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from modpla.chip.errors import InputError
from modpla.chip.network import Network
from modpla.chip.scan.geometry import Scan
from modpla.tools.data.dataset import is_transposed
from modpla.tools.data.encoding import numbers_in

OUTLIERS = 0.001  # the share of the values at each end that may lie beyond the range of a sample
Finite = Annotated[float, Field(allow_inf_nan=False)]


class Sampling(BaseModel):
    """For each channel, sample k stands for the raw value `offset + k * step`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    offsets: tuple[Finite, ...]
    steps: tuple[Annotated[Finite, Field(gt=0)], ...]
    label_position: Annotated[int, Field(ge=0)] | None = None  # in tables without a header

    @classmethod
    def identity(cls, channels: int, label_position: int | None = None) -> Self:
        return cls(offsets=(0,) * channels, steps=(1,) * channels, label_position=label_position)

    @classmethod
    def fitted(cls, frames: np.ndarray, bits: int, label_position: int | None = None) -> Self:
        """Integers that fit stay as they are. Other values spread over the range of a sample."""
        values, top = frames.reshape(-1, frames.shape[-1]), 2**bits - 1
        is_whole = values.dtype.kind != "f" or np.array_equal(values, values.round())
        if is_whole and values.min() >= 0 and values.max() <= top:
            return cls.identity(values.shape[1], label_position)
        some = values[:: 1 + len(values) // 2**20 * 2].astype(float)
        lows, highs = np.quantile(some, [OUTLIERS, 1 - OUTLIERS], axis=0)
        is_flat = highs <= lows  # apart from its outliers, which then are all that it says
        lows, highs = np.where(is_flat, [values.min(axis=0), values.max(axis=0)], [lows, highs])
        steps = np.where(highs > lows, (highs - lows) / top, 1)
        return cls(offsets=lows.tolist(), steps=steps.tolist(), label_position=label_position)

    def edges(self, channel: int, bits: int) -> np.ndarray:
        """A sample is above k where the raw value is above edge k."""
        return self.offsets[channel] + self.steps[channel] * (np.arange(2**bits - 1) + 0.5)

    def samples(self, values: np.ndarray, bits: int) -> np.ndarray:
        """The nearest sample to each value. The last axis is the channel."""
        samples = np.empty(values.shape, np.min_scalar_type(2**bits - 1))
        for channel in range(values.shape[-1]):
            edges, raw = self.edges(channel, bits), values[..., channel]
            if raw.dtype == np.uint8:  # a table is many times quicker than a search for each
                samples[..., channel] = edges.searchsorted(np.arange(256)).astype(np.uint16)[raw]
            else:
                samples[..., channel] = edges.searchsorted(raw)
        return samples


def sampling_of(network: Network, scan: Scan) -> Sampling:
    """What the network's file says. Without the key, raw values are the samples themselves."""
    channels = scan.frame[2]
    try:
        sampling = Sampling.model_validate(
            network.extras.get("sampling", Sampling.identity(channels))
        )
    except ValidationError as errors:
        error = errors.errors()[0]
        raise InputError(
            f"{'.'.join(map(str, ('sampling', *error['loc'])))}: {error['msg']}"
        ) from None
    if {len(sampling.offsets), len(sampling.steps)} != {channels}:
        raise InputError(f"sampling: each of the {channels} channels needs one offset and one step")
    if (sampling.label_position or 0) > prod(scan.frame):
        raise InputError(f"sampling.label_position: must be at most {prod(scan.frame)}")
    return sampling


def frame_shape(scan: Scan) -> tuple[int, ...]:
    """The shape of a raw frame, in which a single channel has no axis."""
    return scan.frame[: 2 if scan.frame[2] == 1 else 3]


def encode_frames(scan: Scan, sampling: Sampling, rows: pd.DataFrame) -> np.ndarray:
    """One vector for each row, which holds a frame in raster order."""
    if is_transposed(rows, scan.frame) or rows.shape[1] != prod(scan.frame):
        found = " x ".join(map(str, rows.attrs.get("shape", rows.shape[1:])))
        raise InputError(
            f"a frame has {found} values, but the network scans "
            f"{' x '.join(map(str, scan.frame))}: rows, columns and channels, in that order"
        )
    values = rows.to_numpy()
    if values.dtype.kind not in "biuf":
        values = np.column_stack([numbers_in(cells) for _, cells in rows.items()])
    for row, column in np.argwhere(np.isnan(values))[:1] if values.dtype.kind == "f" else ():
        raise InputError(f"frame {row + 1} lacks value {column + 1}, and the chip needs them all")
    return scan.vectors_of(sampling.samples(values.reshape(-1, *scan.frame), scan.bits))
