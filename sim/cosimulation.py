"""Drives the macro's Verilog in Icarus from a MyHDL bench, through MyHDL's VPI module."""

import hashlib
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

from myhdl import Cosimulation, CosimulationError, delay
from numpy.typing import NDArray

from modpla.chip.compiled import cache_folder
from modpla.chip.execution import to_lanes
from modpla.chip.hdl.kernel import Wire, bit, bus, fresh_kernel, run
from modpla.chip.hdl.verilog import TIMESCALE
from modpla.chip.network import Network
from modpla.chip.programs import find_program, run_program, time_limit
from modpla.chip.vector_file import Vectors
from modpla.sim.errors import SimulationError
from modpla.sim.icarus import COMPILED, compiled, y_array
from modpla.sim.myhdl_bench import HALF_PERIOD

VPI_SOURCES = ("myhdl.c", "myhdl_table.c")
# The VPI module overruns its buffer near 16,000 bits, so x and y cross it in words.
WORD = 2048

BENCH = """\
{timescale}
module {module}_bench;
    reg clk = 1;
    reg [31:0] x_address = 0, y_address = 0;
    reg [{word}-1:0] x_word = 0;
    reg [{x_words}*{word}-1:0] x = 0;
    wire [{y_width}-1:0] y;
    wire [{word}-1:0] y_word = y >> y_address * {word};
    wire unknown = ^y === 1'bx;  // the VPI module would turn X and Z into numbers

    {module} chip (.x(x[{x_width}-1:0]), .clk(clk), .y(y));

    always @(x_address, x_word) x[x_address * {word} +: {word}] = x_word;
    initial begin
        $from_myhdl(clk, x_address, y_address, x_word);
        $to_myhdl(y_word, unknown);
    end
endmodule
"""


def cosimulate(network: Network, verilog: str | Path, vectors: Vectors) -> NDArray[Any]:
    """`y` for each vector, from the macro's Verilog as it is on disk."""
    x_words, y_words = -(-len(network.inputs) // WORD), -(-network.y_width // WORD)
    results: list[int] = []

    def bench(pins: dict[str, Wire]) -> Iterator[Any]:
        for vector in to_lanes(vectors.T):
            pins["clk"].next = 1
            for address in range(x_words):
                pins["x_address"].next, pins["x_word"].next = address, vector >> address * WORD
                yield delay(HALF_PERIOD)
            pins["clk"].next = y = 0
            for address in range(y_words):
                pins["y_address"].next = address
                yield delay(HALF_PERIOD)
                y |= int(pins["y_word"]) << address * WORD
            if pins["unknown"]:
                raise SimulationError(f"vector {len(results)}: y is X or Z")
            results.append(y)

    text = BENCH.format(
        timescale=TIMESCALE,
        module=network.name,
        word=WORD,
        x_words=x_words,
        x_width=len(network.inputs),
        y_width=network.y_width,
    )
    with compiled(Path(verilog).read_bytes(), text) as folder, fresh_kernel():
        pins = {"clk": bit(), "unknown": bit(), "x_word": bus(WORD), "y_word": bus(WORD)}
        pins |= {"x_address": bus(32), "y_address": bus(32)}
        with _icarus(folder / COMPILED, pins) as icarus:
            run(icarus, bench(pins))
    return y_array(network, results)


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
