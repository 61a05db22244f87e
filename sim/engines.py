"""One way to run a network on any of its models."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modpla.chip import reference
from modpla.chip.design import BUILT_VARIANTS, Design
from modpla.chip.errors import InputError
from modpla.chip.network import Network
from modpla.chip.programs import find_program
from modpla.chip.steps import Levels, Player, Step
from modpla.chip.vector_file import Vectors, as_vectors
from modpla.sim.choices import ENGINES, VARIANTS, check_choice

if TYPE_CHECKING:
    from modpla.layout.process import Process
    from modpla.layout.verify.transistors import Extracted


def simulate(
    network: Network,
    vectors: ArrayLike,
    engine: str | None = None,
    variant: str = "mask",
    *,
    style: str = "compact",
    size: tuple[int, int, int] | None = None,
    complements: bool = False,
    process: str | None = None,
) -> NDArray[Any]:
    """`y` for each vector: uint64, or Python integers when `y` is wider than 64 bits.

    The engine is `reference` by default, or `myhdl` for a variant other than `mask`. The
    last four choose the layout that the engines `layout` and `spice` read, as in `build`.
    """
    engine = engine or ("reference" if variant == "mask" else "myhdl")
    check_choice("engine", engine, ENGINES)
    check_choice("variant", variant, VARIANTS)
    is_laid_out = engine in ("layout", "spice")
    if is_laid_out and variant not in BUILT_VARIANTS:
        raise InputError(f"the {variant} variant has no layout: run it in myhdl or icarus")
    if process is not None:
        _process(process)  # a wrong name is refused by every engine
    design = Design(style, "mask" if variant == "mask" else "programmable", size, complements)
    vectors = as_vectors(vectors, network.vector_width)
    if engine == "reference" or not len(vectors):
        return reference.evaluate(network, vectors)
    if is_laid_out and (cells := design.programmable(network)):
        from modpla.sim.programmable import LANES, run_in_turn

        play = _player(network, engine, process, design)
        return run_in_turn(play, cells, [(network, vectors)], 1 if engine == "spice" else LANES)[0]
    if variant != "mask":
        from modpla.sim.variants import run_in_icarus, run_in_myhdl, simulate_variant

        runner = run_in_myhdl if engine == "myhdl" else run_in_icarus
        return simulate_variant(network, vectors, variant, runner)
    if network.scan:
        from modpla.sim.scanning import scan_frames

        return scan_frames(
            network, network.scan, vectors, _player(network, engine, process, design)
        )
    if engine in ("myhdl", "icarus"):
        return (_myhdl if engine == "myhdl" else _icarus)(network, vectors)
    network = design.fitted(network)
    vectors = np.pad(vectors, ((0, 0), (0, network.vector_width - vectors.shape[1])))
    return (_layout if engine == "layout" else _spice)(network, design, process, vectors)


# Each engine imports what it needs, so that the reference starts quickly.


def _myhdl(network: Network, vectors: Vectors) -> NDArray[Any]:
    from modpla.chip.synthesis import synthesise
    from modpla.sim.myhdl_bench import simulate_mask

    return simulate_mask(synthesise(network), vectors)


def _icarus(network: Network, vectors: Vectors) -> NDArray[Any]:
    from modpla.chip.hdl.mask import write_verilog
    from modpla.chip.synthesis import synthesise
    from modpla.sim.icarus import simulate_verilog

    with tempfile.TemporaryDirectory(prefix="modpla-") as folder:
        verilog = Path(folder, "chip.v")
        write_verilog(circuit := synthesise(network), verilog)
        return simulate_verilog(circuit, verilog, vectors)


def _layout(
    network: Network, design: Design, process: str | None, vectors: Vectors
) -> NDArray[Any]:
    from modpla.sim.switch import simulate_transistors

    return simulate_transistors(_extracted(network, process, design), vectors)


def _spice(network: Network, design: Design, process: str | None, vectors: Vectors) -> NDArray[Any]:
    from modpla.sim.spice.engine import simulate_spice

    _find_ngspice(process)
    return simulate_spice(_extracted(network, process, design), vectors)


def _find_ngspice(process: str | None) -> None:
    """Comes before the work of laying out."""
    from modpla.sim.spice.models import find_models

    find_program("ngspice")
    find_models(_process(process))


def _player(network: Network, engine: str, process: str | None, design: Design) -> Player:
    """What plays steps on the network's macro."""
    from modpla.chip.synthesis import synthesise

    if engine == "spice":
        from modpla.sim.spice.engine import spice_player

        _find_ngspice(process)
        return spice_player(_extracted(network, process, design))
    if engine == "layout":
        from modpla.sim.switch import play_on_switches

        return partial(play_on_switches, _extracted(network, process, design), has_races=True)
    circuit = synthesise(network)

    def in_myhdl(steps: Sequence[Step]) -> list[Levels]:
        from modpla.sim.myhdl_bench import trace

        return [moment.outputs for moment in trace(circuit, steps)]

    def in_icarus(steps: Sequence[Step]) -> list[Levels]:
        from modpla.chip.hdl.mask import write_verilog
        from modpla.sim.icarus import play_in_icarus

        with tempfile.TemporaryDirectory(prefix="modpla-") as folder:
            write_verilog(circuit, verilog := Path(folder, "chip.v"))
            return play_in_icarus(circuit, verilog, steps)

    return in_myhdl if engine == "myhdl" else in_icarus


def _process(name: str | None) -> "Process":
    from modpla.layout.process.catalogue import find_process

    return find_process(name)


def _extracted(network: Network, process: str | None, design: Design) -> "Extracted":
    """The transistors of the macro, as read back from its GDS file."""
    from modpla.layout.extract import extract
    from modpla.layout.macro import lay_out_design
    from modpla.layout.views.gds import write_gds

    with tempfile.TemporaryDirectory(prefix="modpla-") as folder:
        gds = Path(folder, "chip.gds")
        write_gds(lay_out_design(network, design, process=_process(process)), gds)
        return extract(gds)
