"""Steps with the results that a chip must give, and how an engine's results differ from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from modpla.chip.network import Network
from modpla.chip.reference import evaluate
from modpla.chip.scan.geometry import Scan
from modpla.chip.scan.protocol import Cycle, cycles, macro_steps
from modpla.chip.steps import Levels, Step, cycle, in_lanes, to_bits, to_numbers
from modpla.chip.vector_file import Vectors
from modpla.sim.mismatches import SHOWN

SHORT_FRAME = 256  # samples


class Bench(NamedTuple):
    steps: Sequence[Step]
    vectors: Vectors | None = None  # what each lane tries, to name it in a finding

    def only(self, lanes: slice | np.ndarray) -> "Bench":
        vectors = None if self.vectors is None else self.vectors[lanes]
        return Bench(in_lanes(self.steps, lanes), vectors)

    def findings(self, shown: Sequence[Levels]) -> list[str]:
        """A line for each of the first wrong results, and a count of the rest."""
        lines: list[str] = []
        wrong_lanes: set[int] = set()
        for number, (step, levels) in enumerate(zip(self.steps, shown, strict=True)):
            for port, wanted in (step.expected or {}).items():
                wrong = np.flatnonzero((levels[port] != wanted).any(axis=1))
                wrong_lanes.update(wrong.tolist())
                for lane in wrong[: SHOWN - len(lines)]:
                    found, right = to_numbers(np.stack([levels[port][lane], wanted[lane]]))
                    lines.append(f"{port} is {found}, not {right}, {self._place(number, lane)}")
        if len(wrong_lanes) > SHOWN:
            lines.append(f"{len(wrong_lanes)} of {len(wanted)} runs go wrong")
        return lines

    def _place(self, step: int, lane: int) -> str:
        if self.vectors is None:
            return f"at step {step} of run {lane}"
        return f"for the vector {''.join(map(str, self.vectors[lane]))}"


def reference_bits(network: Network, vectors: Vectors) -> Vectors:
    """The bits of `y` for each vector, from the reference perceptron."""
    return to_bits(evaluate(network, vectors).tolist(), network.y_width)


def frame_stream(
    network: Network, scan: Scan, vectors: Vectors, width: int | None = None
) -> list[Cycle]:
    """A lane for each frame, with pauses. Another frame follows it, unless that takes too long."""
    orders = [np.roll(vectors, k, axis=0) for k in range(1 + (scan.sample_count <= SHORT_FRAME))]
    results = [reference_bits(network, frames) for frames in orders]
    pauses = min(0.2, 8 / scan.sample_count)
    return cycles(scan, np.stack(orders), np.stack(results), pauses, width)


def macro_bench(network: Network, vectors: Vectors) -> Bench:
    """One cycle of a macro for each vector, or for a scanning one a stream of frames."""
    if network.scan:
        return Bench([*macro_steps(frame_stream(network, network.scan, vectors))])
    return Bench([*cycle({"x": vectors}, {"y": reference_bits(network, vectors)})], vectors)
