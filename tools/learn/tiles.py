"""Fits a network into a Tiny Tapeout tile, with its loader and all."""

from functools import partial

from modpla.chip.errors import InputError
from modpla.chip.network import Network
from modpla.layout.compact import lay_out, lay_out_tile
from modpla.layout.process import Process
from modpla.sim.specification import tile_specification
from modpla.tools.learn.fitting import Fitting

USABLE = 0.92  # of a tile: its margins, its pins and its fixed shape take the rest
RETREAT, MOST_RETREATS = 0.95, 6


def tile_budget(tiles: str, process: Process) -> float:
    """The µm² that a tile's circuit may take when it is laid out freely."""
    if not (size := process.tiles.sizes.get(tiles)):
        sizes = ", ".join(process.tiles.sizes)
        raise InputError(f"the tiles must be one of {sizes}, but are {tiles!r}")
    return USABLE * size[0] * size[1] / 1e6


def within_tile(fitting: Fitting, tiles: str, network: Network) -> tuple[Network, float]:
    """A network that has been laid out in the tile, and the area that its circuit needs."""
    process = fitting.process
    budget = tile_budget(tiles, process)
    for _ in range(MOST_RETREATS):
        network, area = fitting.within(budget, network, partial(_free_area, process))
        circuit = tile_specification(network).circuit
        try:
            lay_out_tile(circuit, tiles, process=process)
            return network, area
        except InputError:
            budget = RETREAT * area
    raise InputError(f"no network that was tried fits a {tiles} tile")


def _free_area(process: Process, network: Network) -> float:
    macro = lay_out(tile_specification(network).circuit, process=process)
    return macro.width * macro.height / 1e6
