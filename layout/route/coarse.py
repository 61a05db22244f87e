"""Global routing: the grid, what each net must reach, and a corridor for each connection."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from modpla.layout.floorplan.floor import Floor
from modpla.layout.floorplan.supply import power_grid
from modpla.layout.netlist import Netlist
from modpla.layout.physical import Site
from modpla.layout.route.bins import track_supply
from modpla.layout.route.grid import Grids, build_nodes, plan_grids
from modpla.layout.route.guides import Guides, plan_guides
from modpla.layout.route.terminals import Terminals, list_terminals, nodes_in_cells


@dataclass(frozen=True)
class RoutePlan:
    netlist: Netlist
    sites: tuple[Site, ...]
    floor: Floor
    grids: Grids
    nodes: np.ndarray
    table: Terminals
    names: list[str]  # of the nets that need a route
    starts: np.ndarray  # of each one's part of `wanted`
    wanted: np.ndarray  # groups of terminals
    bins: tuple[int, ...]  # up and across
    guides: Guides

    @property
    def fullness(self) -> tuple[float, float]:
        """Across and along. It tells at little cost whether detailed routing is worth a try."""
        return self.guides.fullness


def route_globally(netlist: Netlist, sites: Sequence[Site], floor: Floor) -> RoutePlan:
    grids = plan_grids(floor)
    table = list_terminals(netlist, sites, floor, grids)
    obstacles = [shape for _, shape in power_grid(floor).shapes]
    in_cells = nodes_in_cells(netlist, sites, grids)
    nodes = build_nodes(floor, grids, obstacles, in_cells, len(table.terminals))
    wants = {name: groups for name, groups in table.wanted.items() if len(groups) > 1}
    starts = np.cumsum([0, *map(len, wants.values())])
    wanted = np.array([group for groups in wants.values() for group in groups], np.int64)
    supply = track_supply(floor, nodes, grids, table)
    guides = plan_guides(supply, table.groups, starts, wanted)
    layout = netlist, tuple(sites), floor, grids, nodes, table
    return RoutePlan(*layout, list(wants), starts, wanted, supply.shape[1:], guides)
