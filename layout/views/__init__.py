"""What another flow needs in order to use a macro: LEF, Liberty and a Verilog black box."""

from pathlib import Path

from modpla.layout.physical import Macro
from modpla.layout.timing.analysis import Timing, analyse
from modpla.layout.timing.graph import TimingGraph
from modpla.layout.views.black_box import write_black_box
from modpla.layout.views.lef import write_lef
from modpla.layout.views.liberty import write_liberty


def write_views(
    macro: Macro, graph: TimingGraph, folder: Path, slowest: TimingGraph | None = None
) -> Timing:
    """Write the views of a macro, given the graph of its extracted GDS. Returns their timing."""
    name, timing = macro.netlist.name, analyse(graph, slowest)
    write_lef(macro, graph.extracted, folder / f"{name}.lef")
    write_black_box(macro.circuit, folder / f"{name}.vh")
    for corner, figures in timing.corners.items():
        suffix = "" if corner == macro.process.corners.typical else f"_{corner.process}"
        write_liberty(macro, figures, folder / f"{name}{suffix}.lib")
    return timing
