"""The route of one net while it is being changed: a forest of edges between nodes."""

from typing import NamedTuple

import numpy as np

from modpla.layout.compiled import tight
from modpla.layout.route.grid import CLAIMED, TERMINAL
from modpla.layout.route.search import Graph, via_claims
from modpla.layout.route.terminals import ON_METAL

# For each node. `edges` is the XOR of the numbers of its edges, which names a leaf's only one.
JOINT = np.dtype(
    [("degree", "i2"), ("is_anchor", "i2"), ("edges", "i4"), ("parent", "i4"), ("run", "i4")]
)
COUNTS = np.dtype([(name, "i4") for name in ("edges", "reached", "claims")])
REMOVED = -1


class Tree(NamedTuple):
    joints: np.ndarray
    edges: np.ndarray  # pairs of nodes, a terminal being the second
    reached: np.ndarray  # the nodes that searches start from
    claims: np.ndarray
    counts: np.ndarray  # how much of each of these three is in use


@tight
def add_edge(tree: Tree, a: int, b: int) -> None:
    edge = tree.counts[0].edges
    tree.edges[edge, 0], tree.edges[edge, 1] = min(a, b), max(a, b)
    tree.counts[0].edges += 1
    for end in range(2):
        tree.joints[tree.edges[edge, end]].degree += 1
        tree.joints[tree.edges[edge, end]].edges ^= edge


@tight
def remove_edge(tree: Tree, edge: int) -> None:
    for end in range(2):
        tree.joints[tree.edges[edge, end]].degree -= 1
        tree.joints[tree.edges[edge, end]].edges ^= edge
        tree.edges[edge, end] = REMOVED


@tight
def peel(tree: Tree, node: int, depth: int) -> int:
    """Cuts a dangling end back by up to `depth` edges, and returns the new end."""
    for _ in range(depth):
        joint = tree.joints[node]
        if joint.degree != 1 or joint.is_anchor:
            break
        edge = joint.edges
        node ^= tree.edges[edge, 0] ^ tree.edges[edge, 1]
        remove_edge(tree, edge)
    return node


@tight
def prune(tree: Tree) -> None:
    for edge in range(tree.counts[0].edges):
        for end in range(2):
            if tree.edges[edge, end] != REMOVED:
                peel(tree, tree.edges[edge, end], len(tree.edges))


@tight
def find(tree: Tree, node: int) -> int:
    while tree.joints[node].parent != node:
        parent = tree.joints[node].parent
        tree.joints[node].parent = tree.joints[parent].parent
        node = parent
    return node


@tight
def unite(tree: Tree, a: int, b: int) -> None:
    tree.joints[find(tree, a)].parent = find(tree, b)


@tight
def access_of(graph: Graph, node: int, terminal_node: int) -> int:
    access = graph.first_access[node]
    while graph.accesses[access].terminal != terminal_node - graph.first_terminal:
        access = graph.accesses[access].next
    return access


@tight
def edge_claims(graph: Graph, a: int, b: int, claims: np.ndarray) -> int:
    """Lists the nodes that an edge takes up, some being -1, and returns how many."""
    claims[0], claims[1], count = a, b, 2
    level = graph.nodes[b].level
    if level == TERMINAL:
        terminal = graph.terminals[b - graph.first_terminal]
        claims[count], count = graph.accesses[access_of(graph, a, b)].extra, count + 1
        for access in range(terminal.start, terminal.end if terminal.kind == ON_METAL else 0):
            claims[count], count = graph.accesses[access].node, count + 1
    elif level != graph.nodes[a].level and graph.levels[level - 1].via_is_wide:
        for claim in via_claims(graph.nodes, a) + via_claims(graph.nodes, b):
            claims[count], count = claim, count + 1
    return count


@tight
def gather_claims(graph: Graph, tree: Tree, scratch: np.ndarray) -> None:
    """Adds the nodes that the edges take up to the tree's claims, and flags them."""
    counts = tree.counts[0]
    for edge in range(counts.edges):
        if tree.edges[edge, 0] != REMOVED:
            for index in range(
                edge_claims(graph, tree.edges[edge, 0], tree.edges[edge, 1], scratch)
            ):
                node = scratch[index]
                if node >= 0 and not graph.nodes[node].flags & CLAIMED:
                    graph.nodes[node].flags |= CLAIMED
                    tree.claims[counts.claims] = node
                    counts.claims += 1
