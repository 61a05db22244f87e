"""What a test bench needs to know about a chip."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from modpla.chip.circuit import CLOCK
from modpla.chip.hdl.image import Image
from modpla.chip.hdl.kernel import Wire, bit, bus
from modpla.chip.hdl.verilog import to_verilog

# Input values for one clock cycle; pins not named are 0. They are applied just after a rising
# edge of `clk`, and the outputs are sampled just before the next one.
Stimulus = Mapping[str, int]
Sample = dict[str, int]  # the outputs at the end of a step, and under CYCLES how long it lasted
CYCLES = "cycles"


@dataclass(frozen=True)
class Pins:
    """The width of each pin but `clk`."""

    inputs: Mapping[str, int]
    outputs: Mapping[str, int]
    ready: str | None = None  # a step is held for more cycles while this output is 0

    def signals(self) -> dict[str, Wire]:
        widths = {**self.inputs, **self.outputs}
        return {CLOCK: bit()} | {name: bus(width) for name, width in widths.items()}


@dataclass(frozen=True)
class Chip:
    """One of the paper's chips. It takes `x` and gives `sums`, to which the readout is applied."""

    block: Any
    parameters: Mapping[str, Any]
    pins: Pins
    loading: Callable[[Image], list[Stimulus]]  # the steps that store a network
    inference: Callable[[int], list[Stimulus]]  # the steps after which `sums` belongs to this `x`

    def verilog(self, name: str) -> str:
        return to_verilog(self.block, name, **self.parameters, **self.pins.signals())
