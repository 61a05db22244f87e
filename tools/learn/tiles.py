"""Fits a network into a Tiny Tapeout tile, with its loader and all."""

from modpla.chip.errors import InputError
from modpla.chip.network import Network
from modpla.layout.compact import lay_out, lay_out_tile
from modpla.layout.floorplan.tile import tile_pins
from modpla.layout.process.catalogue import DEFAULT_PROCESS
from modpla.sim.specification import tile_specification
from modpla.tools.learn.fitting import Fitting

USABLE = 0.92  # of a tile: its margins, its pins and its fixed shape take the rest
RETREAT, MOST_RETREATS = 0.95, 6


def tile_budget(tiles: str) -> float:
    """The µm² that a tile's circuit may take when it is laid out freely."""
    if not (size := DEFAULT_PROCESS.tiles.sizes.get(tiles)):
        sizes = ", ".join(DEFAULT_PROCESS.tiles.sizes)
        raise InputError(f"the tiles must be one of {sizes}, but are {tiles!r}")
    return USABLE * size[0] * size[1] / 1e6


def within_tile(fitting: Fitting, tiles: str, network: Network) -> tuple[Network, float]:
    """A network that has been laid out in the tile, and the area that its circuit needs."""
    budget, size = tile_budget(tiles), DEFAULT_PROCESS.tiles.sizes[tiles]
    for _ in range(MOST_RETREATS):
        network, area = fitting.within(budget, network, _free_area)
        circuit = tile_specification(network).circuit
        try:
            lay_out_tile(
                circuit, lambda netlist: netlist, size, tile_pins(DEFAULT_PROCESS, size[1])
            )
            return network, area
        except InputError:
            budget = RETREAT * area
    raise InputError(f"no network that was tried fits a {tiles} tile")


def _free_area(network: Network) -> float:
    macro = lay_out(tile_specification(network).circuit)
    return macro.width * macro.height / 1e6
