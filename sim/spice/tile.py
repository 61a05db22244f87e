"""Follows a tile's protocol in ngspice, through its pins alone."""

from pathlib import Path

from modpla.chip.network import Network
from modpla.chip.tile.pinout import Pinout
from modpla.chip.vector_file import Vectors
from modpla.layout.process.corners import Corner
from modpla.layout.timing.analysis import time_corner
from modpla.layout.timing.graph import TimingGraph
from modpla.sim.spice.engine import play_in_spice
from modpla.sim.tile import tile_bench

PERIODS_PER_STEP = 1.5


def check_tile_in_spice(
    network: Network,
    pinout: Pinout,
    graph: TimingGraph,
    vectors: Vectors,
    corner: Corner,
    log: Path | None = None,
) -> list[str]:
    """How the tile's outputs differ from the reference, if they do."""
    bench, period = (
        tile_bench(network, pinout, vectors),
        time_corner(graph, graph.corners.slow).period,
    )
    return bench.findings(play_in_spice(graph, bench.steps, corner, PERIODS_PER_STEP * period, log))
