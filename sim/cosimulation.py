"""Drives a circuit's Verilog in Icarus from a MyHDL bench, through MyHDL's VPI module."""

import hashlib
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import metadata
from itertools import accumulate
from pathlib import Path
from typing import Any

from myhdl import Cosimulation, CosimulationError, delay

from modpla.chip.circuit import CLOCK, Circuit
from modpla.chip.compiled import cache_folder
from modpla.chip.hdl.kernel import Wire, bit, bus, fresh_kernel, run
from modpla.chip.hdl.pins import Pins, Sample
from modpla.chip.hdl.verilog import TIMESCALE
from modpla.chip.programs import find_program, run_program, time_limit
from modpla.chip.steps import Levels, Step, one_by_one
from modpla.sim.errors import SimulationError
from modpla.sim.icarus import COMPILED, compiled, pins_of, shown_levels
from modpla.sim.myhdl_bench import HALF_PERIOD

VPI_SOURCES = ("myhdl.c", "myhdl_table.c")
# The VPI module overruns its buffer near 16,000 bits, so ports cross it in words.
WORD = 2048

BENCH = """\
{timescale}
module {module}_bench;
    reg clk = 0;
    reg [31:0] write_address = 0, read_address = 0;
    reg [{word}-1:0] written = 0;
    reg [{input_words}*{word}-1:0] inputs = 0;
    wire [{output_words}*{word}-1:0] outputs;
    wire [{word}-1:0] shown = outputs[read_address * {word} +: {word}];
    wire unknown = ^shown === 1'bx;  // the VPI module would turn X and Z into numbers
{padding}

    {module} chip (.clk(clk), {connections});

    always @(write_address, written) inputs[write_address * {word} +: {word}] = written;
    initial begin
        $from_myhdl(clk, write_address, read_address, written);
        $to_myhdl(shown, unknown);
    end
endmodule
"""


def cosimulate(circuit: Circuit, verilog: Path, steps: Sequence[Step]) -> list[Levels]:
    """For each step, the ports that it expects something of. Lanes take turns on one chip."""
    widths = pins_of(circuit)
    addresses = _addresses(widths.inputs) | _addresses(widths.outputs)
    samples: list[list[Sample]] = [[] for _ in steps]

    def bench(pins: dict[str, Wire]) -> Iterator[Any]:
        for _, number, inputs in one_by_one(steps):
            pins[CLOCK].next = steps[number].clk
            yield delay(HALF_PERIOD)
            for port, value in inputs.items():
                for place, address in enumerate(addresses[port]):
                    pins["write_address"].next = address
                    pins["written"].next = value >> place * WORD
                    yield delay(HALF_PERIOD)
            sample: Sample = {}
            for port in steps[number].expected or ():
                value, is_known = 0, True
                for place, address in enumerate(addresses[port]):
                    pins["read_address"].next = address
                    yield delay(HALF_PERIOD)
                    value |= int(pins["shown"]) << place * WORD
                    is_known &= not pins["unknown"]
                if is_known:
                    sample[port] = value
            samples[number].append(sample)

    text = _bench_text(circuit.name, widths, addresses)
    with compiled(verilog.read_bytes(), text) as folder, fresh_kernel():
        pins = {CLOCK: bit(), "unknown": bit(), "written": bus(WORD), "shown": bus(WORD)}
        pins |= {"write_address": bus(32), "read_address": bus(32)}
        with _icarus(folder / COMPILED, pins) as icarus:
            run(icarus, bench(pins))
    return shown_levels(widths, steps, samples)


def _addresses(widths: Mapping[str, int]) -> dict[str, range]:
    """The words of each port. No two ports share one."""
    starts = [0, *accumulate(-(-width // WORD) for width in widths.values())]
    return dict(zip(widths, map(range, starts, starts[1:]), strict=True))


def _bench_text(module: str, pins: Pins, addresses: Mapping[str, range]) -> str:
    connections, padding = [], []
    for side, widths in ("inputs", pins.inputs), ("outputs", pins.outputs):
        for port, width in widths.items():
            first, end = addresses[port].start * WORD, addresses[port].stop * WORD
            connections.append(f".{port}({side}[{first + width - 1}:{first}])")
            if side == "outputs" and first + width < end:
                padding.append(f"    assign outputs[{end - 1}:{first + width}] = 0;")
    return BENCH.format(
        timescale=TIMESCALE,
        module=module,
        word=WORD,
        input_words=sum(len(addresses[port]) for port in pins.inputs),
        output_words=sum(len(addresses[port]) for port in pins.outputs),
        padding="\n".join(padding),
        connections=", ".join(connections),
    )


@contextmanager
def _icarus(design: Path, pins: dict[str, Wire]) -> Iterator[Cosimulation]:
    """MyHDL would wait for ever on a hung Icarus, and leave it running after an error."""
    command = [find_program("vvp"), "-n", "-m", str(vpi_module()), str(design)]
    # Made in two steps, since `__init__` already waits for the child that it starts.
    icarus = Cosimulation.__new__(Cosimulation)

    def stop() -> None:
        if child := getattr(icarus, "_child", None):
            child.kill()
            child.wait()

    watchdog = threading.Timer(time_limit(), stop)
    watchdog.start()
    try:
        Cosimulation.__init__(icarus, command, **pins)
        yield icarus
    except (CosimulationError, BrokenPipeError):
        raise SimulationError("the simulation ended early, or hung and was stopped") from None
    finally:
        watchdog.cancel()
        stop()


def vpi_module() -> Path:
    """MyHDL's VPI module, compiled once for this Icarus and kept in the user's cache folder."""
    sources = [
        Path(str(file.locate()))
        for file in metadata.files("myhdl") or ()
        if file.parent.name == "icarus" and file.name in VPI_SOURCES
    ]
    vvp = Path(find_program("vvp")).resolve()
    key = hashlib.sha256(f"{vvp} {vvp.stat().st_mtime_ns} {metadata.version('myhdl')}".encode())
    cache = cache_folder()
    module = cache / f"myhdl-{key.hexdigest()[:16]}.vpi"
    if not module.exists():
        # `iverilog-vpi` would do this, but some packages tie it to a compiler that is absent.
        headers = vvp.parents[1] / "include" / "iverilog"
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            built = Path(folder, module.name)
            run_program("gcc", "-shared", "-fPIC", "-O2", "-I", headers, "-o", built, *sources)
            built.replace(module)
    return module
