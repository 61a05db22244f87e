"""Lays out a circuit, or a network as the design that was chosen for it."""

from dataclasses import dataclass

from modpla.chip.circuit import Circuit
from modpla.chip.design import Design
from modpla.chip.errors import InputError
from modpla.chip.network import Network
from modpla.chip.progress import Progress, silent
from modpla.chip.synthesis import synthesise
from modpla.chip.synthesis.programmable import programmable_circuit
from modpla.layout.array import lay_out_array, macro_blocks
from modpla.layout.array.stored import lay_out_stored
from modpla.layout.compact import place_and_route
from modpla.layout.floorplan.capacity import check_capacity
from modpla.layout.floorplan.fitting import Brief
from modpla.layout.floorplan.sizing import Outline
from modpla.layout.floorplan.tile import tile_outline
from modpla.layout.physical import Macro
from modpla.layout.process import Process
from modpla.layout.process.catalogue import DEFAULT_PROCESS
from modpla.layout.route.grid import LONGEST_SIDE

MOST_EFFORT = 100


@dataclass(frozen=True)
class LayoutOptions:
    """`width` and `height` are in microns."""

    effort: int = 1
    width: float | None = None
    height: float | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.effort <= MOST_EFFORT:
            raise InputError(f"the effort must be from 1 to {MOST_EFFORT}, but is {self.effort}")
        for name, side in (("width", self.width), ("height", self.height)):
            if side is not None and not 1 <= side <= LONGEST_SIDE // 1000:
                raise InputError(
                    f"the {name} must be from 1 to {LONGEST_SIDE // 1000} µm, but is {side:g}"
                )

    def outline(self, grid: int) -> Outline:
        """The sides, rounded down to the manufacturing grid."""
        width, height = (
            None if side is None else round(side * 1000) // grid * grid
            for side in (self.width, self.height)
        )
        return Outline(width, height)


def lay_out(
    circuit: Circuit,
    options: LayoutOptions | None = None,
    progress: Progress = silent,
    process: Process = DEFAULT_PROCESS,
) -> Macro:
    """Raises InputError if the circuit does not fit the sides that `options` gives."""
    options = options or LayoutOptions()
    outline = options.outline(process.rules.grid)
    return place_and_route(Brief(circuit, process, outline, options.effort, progress))


def lay_out_tile(
    circuit: Circuit, tiles: str, progress: Progress = silent, process: Process = DEFAULT_PROCESS
) -> Macro:
    """Raises InputError if the circuit does not fit a Tiny Tapeout tile of this size."""
    return place_and_route(Brief(circuit, process, tile_outline(process, tiles), 1, progress))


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
