"""Switch-level simulation of the transistors that a layout holds."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modpla.chip.circuit import CLOCK
from modpla.chip.execution import from_lanes, to_lanes
from modpla.chip.steps import Levels, Step, cycle, lane_count
from modpla.chip.vector_file import as_vectors
from modpla.layout.verify.transistors import Extracted
from modpla.sim.switch.simulator import UNKNOWN, Simulator, SwitchError

__all__ = ["UNKNOWN", "Simulator", "SwitchError", "play_on_switches", "simulate_transistors"]

LANES = 1024  # enough to fill vector instructions, while a stage still fits the fastest cache


def simulate_transistors(extracted: Extracted, vectors: NDArray[np.uint8]) -> NDArray[Any]:
    """The macro's `y` for each vector, after one precharge and one evaluation.

    Each vector starts from unknown charge, and so stands for every history before it. Raises
    SwitchError if an output is unknown or floats, or if current flows in either clock phase.
    """
    vectors = as_vectors(vectors, len(extracted.bus("x")))
    y = np.empty((len(vectors), len(extracted.bus("y"))), np.uint8)
    if len(vectors):
        y = play_on_switches(extracted, [*cycle({"x": vectors}, {"y": y})])[-1]["y"]
    return from_lanes(to_lanes(y), len(vectors))


def play_on_switches(
    extracted: Extracted,
    steps: Sequence[Step],
    has_races: bool = False,
    watch: Callable[[Simulator], None] = lambda _: None,
) -> list[Levels]:
    """For each step, the ports that it expects something of. Each lane starts from unknown charge.

    Every pin that changes passes through the unknown level. A row or a latch that any glitch or
    skew could disturb then becomes unknown, so the result holds for all delays. That is left out
    with `has_races`, for storage that closes as its data changes, which only timing can judge.
    `watch` is called whenever a step with the clock low has settled.
    """
    count = lane_count(steps)
    simulator = Simulator(extracted, min(LANES, count))
    shown = [{p: np.empty_like(bits) for p, bits in (s.expected or {}).items()} for s in steps]
    for start in range(0, count, LANES):
        lanes = np.resize(np.arange(start, min(start + LANES, count)), simulator.lanes)
        simulator.reset()
        driven: dict[str, NDArray] = {}
        for number, (clk, inputs, _) in enumerate(steps):
            changes = [{CLOCK: np.array(clk)}, _by_pin(extracted, inputs, lanes)]
            try:
                for levels in changes if number else [changes[0] | changes[1]]:
                    _drive(simulator, driven, levels, through_unknown=not has_races)
                if number >= len(steps) - 2:  # earlier, some storage may still be unknown
                    simulator.check_quiet()
                if not clk:
                    watch(simulator)
                for port, bits in shown[number].items():
                    bits[lanes] = simulator.read(_pins(extracted, port, bits))
            except SwitchError as error:
                vector, phase = int(lanes[error.lane]), "precharge" if clk else "evaluation"
                raise SwitchError(f"vector {vector}, {phase}: {error}", vector) from None
    return [*shown]


def _pins(extracted: Extracted, port: str, bits: NDArray) -> list[str]:
    return [port] if port in extracted.ports else [f"{port}[{k}]" for k in range(bits.shape[1])]


def _by_pin(extracted: Extracted, inputs: Levels, lanes: NDArray) -> dict[str, NDArray]:
    return {
        pin: column
        for port, bits in inputs.items()
        for pin, column in zip(_pins(extracted, port, bits), bits[lanes].T, strict=True)
    }


def _drive(
    simulator: Simulator,
    driven: dict[str, NDArray],
    levels: dict[str, NDArray],
    through_unknown: bool,
) -> None:
    """`driven` holds the pins' levels, and is brought up to date."""
    changed = {pin: new for pin, new in levels.items() if np.any(new != driven.get(pin, UNKNOWN))}
    if not changed:
        return
    if through_unknown and driven:
        simulator.step(
            {pin: np.where(new == driven.get(pin), new, UNKNOWN) for pin, new in changed.items()}
        )
    simulator.step(changed)
    driven |= changed
