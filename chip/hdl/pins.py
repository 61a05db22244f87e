"""What a test bench needs to know about a chip."""

from collections.abc import Mapping
from dataclasses import dataclass

from modpla.chip.hdl.kernel import Wire, bit, bus

# Input values for one clock cycle; pins not named are 0. They are applied just after a rising
# edge of `clk`, and the outputs are sampled just before the next one.
Step = Mapping[str, int]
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
        return {"clk": bit()} | {name: bus(width) for name, width in widths.items()}
