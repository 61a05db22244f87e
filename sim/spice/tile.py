"""Follows a tile's protocol in ngspice, through its pins alone."""

from pathlib import Path

from modpla.chip.network import Network
from modpla.chip.tile.pinout import Pinout
from modpla.chip.vector_file import Vectors
from modpla.layout.process.corners import Corner
from modpla.layout.timing.graph import TimingGraph
from modpla.sim.spice.engine import play_in_spice, slow_pace
from modpla.sim.tile import tile_bench


def check_tile_in_spice(
    network: Network,
    pinout: Pinout,
    graph: TimingGraph,
    vectors: Vectors,
    corner: Corner,
    log: Path | None = None,
) -> list[str]:
    """How the tile's outputs differ from the reference, if they do."""
    bench = tile_bench(network, pinout, vectors)
    return bench.findings(play_in_spice(graph, bench.steps, corner, slow_pace(graph), log))
