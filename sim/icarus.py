"""Runs Verilog in Icarus, from a bench that reads its steps from a file."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from string import hexdigits
from typing import Any

from numpy.typing import NDArray

from modpla.chip.circuit import CLOCK, Circuit
from modpla.chip.execution import from_lanes, to_lanes
from modpla.chip.hdl.mask import NO_CLOCK_CHECK
from modpla.chip.hdl.pins import CYCLES, Pins, Sample, Stimulus
from modpla.chip.hdl.verilog import TIMESCALE
from modpla.chip.programs import run_program
from modpla.chip.steps import Levels, Step, cycle, one_by_one, to_bits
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
                clk = 1;
                #{hold};
            end
        end
        $fclose(samples);
        $finish;
    end
endmodule
"""

# Takes the clock's level from each line too, so that a protocol may be anything.
STEP_BENCH = """\
{timescale}
{defines}
module {module}_bench;
    reg clk = 0, next_clk;
{declarations}
    integer steps, samples;

    {module} chip ({connections});

    initial begin
        steps = $fopen("{steps}", "r");
        samples = $fopen("{samples}", "w");
        #{hold};
        while ($fscanf(steps, "%h", next_clk) == 1) begin
            clk = next_clk;
            #{hold} if ($fscanf(steps, "{read_format}", {inputs}) == {input_count})
                #{rest} $fdisplay(samples, "{write_format}", {outputs}, 1);
        end
        $fclose(samples);
        $finish;
    end
endmodule
"""


def simulate_verilog(circuit: Circuit, verilog: Path, vectors: Vectors) -> NDArray[Any]:
    """`y` for each vector on `x`, from a macro's Verilog as it is on disk."""
    y = play_in_icarus(circuit, verilog, [*cycle({"x": vectors}, {"y": vectors[:, :0]})])[-1]["y"]
    return from_lanes(to_lanes(y), len(y))


def play_in_icarus(circuit: Circuit, verilog: Path, steps: Sequence[Step]) -> list[Levels]:
    """For each step, the ports that it expects something of. Lanes take turns on one chip."""
    # Precharging flips every row, which costs Icarus ten times as much as a new vector does. So a
    # circuit without storage skips it here, and the co-simulation tries its clocking.
    is_clocked = bool(circuit.storage)
    pins, played, lines = pins_of(circuit), [], []
    levels = dict.fromkeys(pins.inputs, 0)
    for _, number, inputs in one_by_one(steps):
        levels |= inputs
        if is_clocked or steps[number].expected:
            played.append(number)
            lines.append(f"{steps[number].clk} {steps_text(pins, [levels])}")
    defines = "" if is_clocked else f"`define {NO_CLOCK_CHECK}"
    bench = bench_text(circuit.name, pins, STEP_BENCH, defines=defines)
    samples: list[list[Sample]] = [[] for _ in steps]
    for number, sample in zip(played, _run(verilog.read_bytes(), bench, pins, lines), strict=True):
        samples[number].append(sample)
    return shown_levels(pins, steps, samples)


def pins_of(circuit: Circuit) -> Pins:
    inputs, outputs = (
        {port.name: len(port.signals) for port in ports}
        for ports in (circuit.inputs, circuit.outputs)
    )
    return Pins(inputs, outputs)


def shown_levels(
    pins: Pins, steps: Sequence[Step], samples: Sequence[Sequence[Sample]]
) -> list[Levels]:
    """What each step expects something of, from its sample in each lane."""
    return [
        {port: to_bits(known(lanes, port), pins.outputs[port]) for port in step.expected or ()}
        for step, lanes in zip(steps, samples, strict=True)
    ]


def run_bench(verilog: bytes, module: str, pins: Pins, steps: Sequence[Stimulus]) -> list[Sample]:
    """A sample for each clock cycle."""
    lines = steps_text(pins, steps).splitlines(keepends=True)
    return _run(verilog, bench_text(module, pins), pins, lines)


def _run(verilog: bytes, bench: str, pins: Pins, steps: Sequence[str]) -> list[Sample]:
    """A sample for each line. An output with an X or Z in it is left out of its sample."""
    with compiled(verilog, bench) as folder:
        (folder / STEPS).write_text("".join(steps))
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


def steps_text(pins: Pins, steps: Sequence[Stimulus]) -> str:
    return "".join(" ".join(f"{step.get(n, 0):x}" for n in pins.inputs) + "\n" for step in steps)


def bench_text(module: str, pins: Pins, template: str = BENCH, defines: str = "") -> str:
    return template.format(
        defines=defines,
        timescale=TIMESCALE,
        steps=STEPS,
        samples=SAMPLES,
        module=module,
        declarations="\n".join(_declare("reg", pins.inputs) + _declare("wire", pins.outputs)),
        connections=", ".join(f".{name}({name})" for name in [CLOCK, *pins.inputs, *pins.outputs]),
        inputs=", ".join(pins.inputs),
        input_count=len(pins.inputs),
        read_format=" ".join(["%h"] * len(pins.inputs)),
        outputs=", ".join(pins.outputs),
        write_format=" ".join(["%h"] * len(pins.outputs) + ["%0h"]),
        ready=pins.ready or "1'b1",
        hold=HOLD,
        rest=HALF_PERIOD - HOLD,
        half=HALF_PERIOD,
    )


def _declare(kind: str, widths: Mapping[str, int]) -> list[str]:
    start = " = 0" if kind == "reg" else ""
    return [f"    {kind} [{width - 1}:0] {name}{start};" for name, width in widths.items()]
