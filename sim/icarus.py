"""Runs Verilog in Icarus, from a bench that reads its steps from a file."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from string import hexdigits
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modpla.chip.execution import to_lanes
from modpla.chip.hdl.pins import CYCLES, Pins, Sample, Step
from modpla.chip.hdl.verilog import TIMESCALE
from modpla.chip.network import Network
from modpla.chip.programs import run_program
from modpla.chip.vector_file import Vectors
from modpla.sim.errors import SimulationError
from modpla.sim.myhdl_bench import HALF_PERIOD, HOLD

STEPS, SAMPLES, COMPILED = "steps.hex", "samples.hex", "bench.vvp"

BENCH = """\
{timescale}
// Applies a line of {steps} in each step, and writes a line of {samples}.
// Columns of {steps}: {inputs}
// Columns of {samples}: {outputs}, and the clock cycles that the step took
module {module}_bench;
    reg clk = 1;
{declarations}
    integer steps, samples, cycles;
    reg waiting;

    {module} chip ({connections});

    initial begin
        steps = $fopen("{steps}", "r");
        samples = $fopen("{samples}", "w");
        #{hold};
        while ($fscanf(steps, "{read_format}", {inputs}) == {input_count}) begin
            waiting = 1;
            for (cycles = 1; waiting; cycles = cycles + 1) begin
                #{rest} clk = 0;
                #{half} waiting = {ready} === 1'b0;
                if (!waiting) $fdisplay(samples, "{write_format}", {outputs}, cycles);
                clk = {clocked};
                #{hold};
            end
        end
        $fclose(samples);
        $finish;
    end
endmodule
"""


def simulate_verilog(network: Network, verilog: str | Path, vectors: Vectors) -> NDArray[Any]:
    """`y` for each vector, from the macro's Verilog as it is on disk."""
    pins = macro_pins(network)
    samples = run_bench(Path(verilog).read_bytes(), network.name, pins, macro_steps(vectors))
    return y_array(network, known(samples, "y"))


def macro_pins(network: Network) -> Pins:
    # Precharging flips every row, which costs Icarus ten times as much as a new vector does.
    # So bulk vectors run with clk low, and the co-simulation tries the clocking.
    return Pins({"x": len(network.inputs)}, {"y": network.y_width}, clocked=False)


def macro_steps(vectors: Vectors) -> list[Step]:
    return [{"x": word} for word in to_lanes(vectors.T)]


def y_array(network: Network, values: list[int]) -> NDArray[Any]:
    return np.array(values, np.uint64 if network.y_width <= 64 else object)


def run_bench(verilog: bytes, module: str, pins: Pins, steps: Sequence[Step]) -> list[Sample]:
    """A sample for each step. An output with an X or Z in it is left out of its sample."""
    with compiled(verilog, bench_text(module, pins)) as folder:
        (folder / STEPS).write_text(steps_text(pins, steps))
        run_program("vvp", "-n", COMPILED, cwd=folder)
        lines = (folder / SAMPLES).read_text().splitlines() if (folder / SAMPLES).exists() else []
    if len(lines) != len(steps):
        raise SimulationError(f"the simulation ended after {len(lines)} of {len(steps)} steps")
    columns = (zip([*pins.outputs, CYCLES], line.split(), strict=True) for line in lines)
    return [{pin: int(v, 16) for pin, v in line if not v.strip(hexdigits)} for line in columns]


def known(samples: Sequence[Sample], pin: str) -> list[int]:
    """The value of an output in each sample. It must never be X or Z."""
    for number, sample in enumerate(samples):
        if pin not in sample:
            raise SimulationError(f"vector {number}: {pin} is X or Z")
    return [sample[pin] for sample in samples]


@contextmanager
def compiled(verilog: bytes, bench: str) -> Iterator[Path]:
    """A scratch folder that holds COMPILED."""
    with tempfile.TemporaryDirectory(prefix="modpla-") as name:
        folder = Path(name)
        (folder / "chip.v").write_bytes(verilog)
        (folder / "bench.v").write_text(bench)
        # A warning counts too: a port of the wrong width is only that.
        sources = ("bench.v", "chip.v")
        if printed := run_program("iverilog", "-o", COMPILED, *sources, cwd=folder, check=False):
            raise SimulationError(f"iverilog: {printed.splitlines()[0]}")
        yield folder


def steps_text(pins: Pins, steps: Sequence[Step]) -> str:
    return "".join(" ".join(f"{step.get(n, 0):x}" for n in pins.inputs) + "\n" for step in steps)


def bench_text(module: str, pins: Pins) -> str:
    return BENCH.format(
        timescale=TIMESCALE,
        steps=STEPS,
        samples=SAMPLES,
        module=module,
        declarations="\n".join(_declare("reg", pins.inputs) + _declare("wire", pins.outputs)),
        connections=", ".join(f".{name}({name})" for name in ["clk", *pins.inputs, *pins.outputs]),
        inputs=", ".join(pins.inputs),
        input_count=len(pins.inputs),
        read_format=" ".join(["%h"] * len(pins.inputs)),
        outputs=", ".join(pins.outputs),
        write_format=" ".join(["%h"] * len(pins.outputs) + ["%0h"]),
        ready=pins.ready or "1'b1",
        clocked=int(pins.clocked),
        hold=HOLD,
        rest=HALF_PERIOD - HOLD,
        half=HALF_PERIOD,
    )


def _declare(kind: str, widths: Mapping[str, int]) -> list[str]:
    return [f"    {kind} [{width - 1}:0] {name};" for name, width in widths.items()]
