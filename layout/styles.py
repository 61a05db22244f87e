"""Lays a network out as the design that was chosen for it."""

from modpla.chip.design import Design
from modpla.chip.errors import InputError
from modpla.chip.network import Network
from modpla.chip.progress import Progress, silent
from modpla.chip.synthesis import synthesise
from modpla.chip.synthesis.programmable import programmable_circuit
from modpla.layout.array import lay_out_array, macro_blocks
from modpla.layout.array.stored import lay_out_stored
from modpla.layout.compact import LayoutOptions, lay_out
from modpla.layout.floorplan.capacity import check_capacity
from modpla.layout.floorplan.fitting import Brief
from modpla.layout.macro import Macro
from modpla.layout.process import Process
from modpla.layout.process.catalogue import DEFAULT_PROCESS


def lay_out_design(
    network: Network,
    design: Design,
    options: LayoutOptions | None = None,
    progress: Progress = silent,
    process: Process = DEFAULT_PROCESS,
) -> Macro:
    check_capacity(network)
    if size := design.programmable(network):
        options = options or LayoutOptions()
        circuit, outline = (
            programmable_circuit(size, network.name),
            options.outline(process.rules.grid),
        )
        return lay_out_stored(Brief(circuit, process, outline, options.effort, progress), size)
    if not (array := design.array(network)):
        return lay_out(synthesise(network), options, progress, process)
    if options not in (None, LayoutOptions()):
        raise InputError("an array's outline follows from its size: it takes no effort or side")
    blocks = macro_blocks(array, process)
    return lay_out_array(blocks, synthesise(array.network), progress)
