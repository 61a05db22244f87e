"""What a source does at the pins of a scanning chip, and when the results come."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from modpla.chip.scan.geometry import Scan
from modpla.chip.steps import Levels, Step, cycle
from modpla.chip.vector_file import Vectors

LATENCY = 2  # a frame's last sample is on the pins this many cycles before its result


class Cycle(NamedTuple):
    """The pins from one rising edge to the next. Each array has a row for each lane."""

    x: Vectors
    valid: bool
    start: bool
    done: bool | None = None  # None while it still depends on the state at power-up
    y: Vectors | None = None


def cycles(
    scan: Scan, frames: Vectors, results: Vectors, pauses: float = 0.0, width: int | None = None
) -> list[Cycle]:
    """Each lane's frames, back to back. They and the bits of `y` go by frames, lanes and bits.

    A share `pauses` of the cycles have `valid` low, and noise on the other inputs. On fewer pins
    than its `width`, a sample takes several cycles, lowest bits first, with `valid` in the last.
    """
    rng, width = np.random.default_rng(0), width or scan.sample_width
    samples = frames.reshape(*frames.shape[:2], scan.sample_count, scan.sample_width)
    samples = np.pad(samples, [(0, 0)] * 3 + [(0, -scan.sample_width % width)])
    stream: list[Cycle] = []
    due = {}

    def pause() -> Cycle:
        noise = rng.integers(2, size=(frames.shape[1], width), dtype=np.uint8)
        return Cycle(noise * bool(pauses), False, rng.random() < 2 * pauses)

    stream.append(pause())
    for frame, y in zip(samples, results, strict=True):
        for index in range(scan.sample_count):
            while rng.random() < pauses:
                stream.append(pause())
            *earlier, last = np.hsplit(frame[:, index], frame.shape[2] // width)
            stream += [*(Cycle(x, False, False) for x in earlier), Cycle(last, True, index == 0)]
        due[len(stream) - 1 + LATENCY] = y
    stream += [pause() for _ in range(LATENCY)]
    return [
        pins if time < LATENCY else pins._replace(done=time in due, y=due.get(time))
        for time, pins in enumerate(stream)
    ]


def macro_steps(stream: list[Cycle]) -> Iterator[Step]:
    levels = np.zeros((2, len(stream[0].x), 1), np.uint8)
    levels[1] = 1
    for x, valid, start, done, y in stream:
        expected: Levels = {} if done is None else {"done": levels[int(done)]}
        inputs = {"x": x, "valid": levels[int(valid)], "start": levels[int(start)]}
        yield from cycle(inputs, expected if y is None else {**expected, "y": y})
