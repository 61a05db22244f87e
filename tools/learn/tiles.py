"""Fits a network into a Tiny Tapeout tile, with its loader and all."""

from functools import partial

from modpla.chip.errors import InputError
from modpla.chip.network import Network
from modpla.layout.macro import lay_out, lay_out_tile
from modpla.layout.process import Process
from modpla.sim.specification import tile_specification
from modpla.tools.learn.fitting import Fitting
from modpla.tools.progress import Progress

USABLE = 0.92  # of a tile: its margins, its pins and its fixed shape take the rest
RETREAT, MOST_RETREATS = 0.95, 6
# A scanning chip's wires fill one direction of a tile before the other, so only a try can tell.
SCANNING_USABLE, SCANNING_STEP, MOST_STEPS = 0.9, 0.025, 10


def tile_budget(tiles: str, process: Process, scans: bool = False) -> float:
    """The µm² that a tile's circuit may take when it is laid out freely."""
    if not (size := process.tiles.sizes.get(tiles)):
        sizes = ", ".join(process.tiles.sizes)
        raise InputError(f"the tiles must be one of {sizes}, but are {tiles!r}")
    return (SCANNING_USABLE if scans else USABLE) * size[0] * size[1] / 1e6


def within_tile(
    fitting: Fitting, tiles: str, network: Network, progress: Progress
) -> tuple[Network, float]:
    """A network that has been laid out in the tile, and the area that its circuit needs."""
    process = fitting.process
    if network.scan:
        return _filling(fitting, tiles, network, progress)
    budget = tile_budget(tiles, process)
    for _ in range(MOST_RETREATS):
        network, area = fitting.within(budget, network, partial(_free_area, process))
        if _area_in_tile(network, tiles, process):
            return network, area
        budget = RETREAT * area
    raise InputError(f"no network that was tried fits a {tiles} tile")


def _filling(
    fitting: Fitting, tiles: str, network: Network, progress: Progress
) -> tuple[Network, float]:
    """Grows the network while it leaves room, or prunes it in ever larger steps until it fits."""
    best, misses = None, 0
    for _ in range(MOST_STEPS):
        progress(f"Laying out {len(network.terms)} terms in the tile")
        if area := _area_in_tile(network, tiles, fitting.process):
            best = network, area
            wants_no_more = fitting.estimated_area < (1 - SCANNING_STEP) * fitting.limit.area
            if misses or wants_no_more or area > tile_budget(tiles, fitting.process):
                break
            network = fitting.resized(1 + SCANNING_STEP)
        elif best:
            break
        else:
            misses += 1
            network = fitting.resized(1 - SCANNING_STEP * max(1, misses - 1))
    if not best:
        raise InputError(f"no network that was tried fits a {tiles} tile")
    return best


def _area_in_tile(network: Network, tiles: str, process: Process) -> float | None:
    """The µm² down to its lowest cell, or None if it does not fit."""
    try:
        macro = lay_out_tile(tile_specification(network).circuit, tiles, process=process)
    except InputError:
        return None
    return macro.width * (macro.height - min(site.box.bottom for site in macro.sites)) / 1e6


def _free_area(process: Process, network: Network) -> float:
    macro = lay_out(tile_specification(network).circuit, process=process)
    return macro.width * macro.height / 1e6
