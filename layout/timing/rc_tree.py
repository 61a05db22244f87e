"""Elmore delay in trees of resistors and capacitors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from modpla.chip.compiled import compiled


class RcTrees(NamedTuple):
    """Each array has an entry for each node. A net's source is its own parent."""

    net: NDArray
    parent: NDArray
    ohms: NDArray  # to the parent
    femtofarads: NDArray

    @staticmethod
    def of(
        net: NDArray, ends: NDArray, ohms: NDArray, femtofarads: NDArray, sources: NDArray
    ) -> "RcTrees":
        """From resistors between pairs of nodes. Of a loop, the paths of least resistance stay."""
        count = len(net)
        graph = coo_array((ohms.clip(1e-3), ends.T.astype(np.int32)), shape=(count, count)).tocsr()
        paths, parent, _ = dijkstra(graph, False, sources, True, min_only=True)
        parent, paths = (
            np.where(parent < 0, np.arange(count), parent),
            np.nan_to_num(paths, posinf=0),
        )
        return RcTrees(net, parent, paths - paths[parent], femtofarads)

    def delays(self) -> NDArray:
        """From the source to each node, in ns."""
        return _elmore(self.parent.astype(np.int64), self.ohms, self.femtofarads) / 1e6

    def ohms_by_net(self, count: int) -> NDArray:
        """The resistance of one even wire with each net's capacitance and its longest delay."""
        longest = np.zeros(count)
        np.maximum.at(longest, self.net, self.delays())
        return 2e6 * longest / np.bincount(self.net, self.femtofarads, count).clip(1e-9)


@compiled
def _elmore(parent: NDArray, ohms: NDArray, femtofarads: NDArray) -> NDArray:
    children = np.zeros(len(parent), np.int64)
    for node in range(len(parent)):
        children[parent[node]] += parent[node] != node
    # Each leaf hands its capacitance up, as far as a node that still waits for another child.
    below, order, count = femtofarads.copy(), np.empty(len(parent), np.int64), 0
    for leaf in range(len(parent)):
        node = leaf
        while children[node] == 0 and parent[node] != node:
            children[node], order[count], count = -1, node, count + 1
            below[parent[node]] += below[node]
            children[parent[node]] -= 1
            node = parent[node]
    delays = np.zeros(len(parent))
    for index in range(count - 1, -1, -1):
        node = order[index]
        delays[node] = delays[parent[node]] + ohms[node] * below[node]
    return delays
