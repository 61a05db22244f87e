"""Antenna rules: while a layer is etched, its charge drains through the gates joined to it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modpla.layout.geometry import Layer
from modpla.layout.verify.artwork import Artwork
from modpla.layout.verify.drc.exposure import BARRED, LINK, PIECE, overloaded_pieces
from modpla.layout.verify.drc.measures import Findings
from modpla.layout.verify.rectangles import closer_than, grown, middles, sizes
from modpla.layout.verify.shapes import Shapes
from modpla.layout.verify.transistors import connected_groups


class _Pieces(NamedTuple):
    """The nets as they stand when a layer is made. Areas are in µm²."""

    of_node: NDArray
    antenna: NDArray
    gates: NDArray
    diffusion: NDArray


def antenna_rules(artwork: Artwork) -> Findings:
    """Judges each layer by itself, both by the rule and as Magic reads it."""
    wiring, layers = artwork.wiring, artwork.layers
    gates = artwork.gates.boxes
    gate_nodes = wiring.node_at(layers.poly, middles(gates))
    drains = np.concatenate([wiring.nodes[layers.diff], wiring.nodes[layers.tap]])
    drain_areas = np.concatenate([artwork.junctions.areas(), artwork[layers.tap].areas()])

    for layer, rule in artwork.process.rules.antennas.items():
        piece, shapes = wiring.nets(layer), artwork[layer]
        exposed = shapes.perimeters() * rule.thickness if rule.thickness else shapes.areas()
        pieces = _Pieces(
            piece,
            np.bincount(piece[wiring.nodes[layer]], exposed, wiring.count) / 1e6,
            np.bincount(piece[gate_nodes], sizes(gates).prod(axis=1), wiring.count) / 1e6,
            np.bincount(piece[drains], drain_areas, wiring.count) / 1e6,
        )
        protected = pieces.gates + rule.gate_by_area * pieces.diffusion
        is_faulty = pieces.antenna > rule.limit(pieces.diffusion) * protected
        if layer in layers.conductors[:-1]:
            is_faulty |= _through_stacked_vias(artwork, layer, pieces)
        yield f"{layer.name} antenna", gates[is_faulty[piece[gate_nodes]]]


def _through_stacked_vias(artwork: Artwork, layer: Layer, lower: _Pieces) -> NDArray[np.bool_]:
    """Magic judges a layer and the vias that lead up from it on the same pieces."""
    wiring, layers, count = artwork.wiring, artwork.layers, artwork.wiring.count
    level = layers.conductors.index(layer)
    via = layers.vias[level]
    is_stacked, via_areas = _vias_in_magic(artwork, level)
    cuts, metal = np.unique(wiring.links[via], axis=1)
    piece_under = np.zeros(count, np.int64)
    piece_under[cuts] = lower.of_node[metal]
    ways, upper = _upper_pieces(artwork, level)
    # A supply has diffusion enough for any wire, and too many loops for this search.
    net = wiring.nets()
    is_signal = ~np.isin(net[ways], net[wiring.nodes[layers.tap]])
    ways, upper = ways[is_signal], count + upper[is_signal]
    pairs, link_of = np.unique(piece_under[ways] << 32 | upper, return_inverse=True)
    links = np.zeros(len(pairs), LINK)
    links["lower"], links["upper"] = pairs >> 32, pairs & 0xFFFFFFFF
    links["is_stacked"][link_of[is_stacked[ways]]] = True

    pieces = np.zeros(upper.max(initial=count) + 1, PIECE)
    pieces["is_upper"][count:] = True
    pieces["has_gates"][links["lower"]] = lower.gates[links["lower"]] > 0
    is_drained = lower.diffusion > 0
    # Whatever a piece is gathered with, there is at least its own diffusion, and at least a diode.
    least = np.maximum(lower.diffusion, lower.diffusion[is_drained].min(initial=1))
    vias = np.bincount(lower.of_node[metal], via_areas[cuts], count)
    is_faulty = np.zeros(count, bool)
    for etched, antenna in ((layer, lower.antenna), (via, vias)):
        rule = artwork.process.rules.antennas[etched]
        undrained = np.where(is_drained, BARRED, antenna / rule.ratio - lower.gates)
        drained = antenna / rule.limit(least) - lower.gates - rule.gate_by_area * lower.diffusion
        for excess in (undrained, drained):
            pieces["excess"][:count] = excess
            is_faulty |= overloaded_pieces(pieces, links)[:count]
    return is_faulty


def _upper_pieces(artwork: Artwork, level: int) -> tuple[NDArray, NDArray]:
    """Pairs of the node of a via up from a level, and a piece of the layers above that it meets.

    Magic does not cross such a via on its upper layer, so one that is as wide as its pad parts
    the wire there.
    """
    wiring, layers, count = artwork.wiring, artwork.layers, artwork.wiring.count
    via, *higher = layers.vias[level : level + 2]
    tiles, nodes = _contact_tiles(artwork, via), wiring.box_nodes(via)
    contacts = artwork[via].region.sized(_margin(artwork, via))
    parts = Shapes((artwork[layers.conductors[level + 1]].region - contacts).merged())
    at, part = closer_than(tiles, parts.boxes, 1)
    ways, joins = [(nodes[at], count + parts.polygon[part])], [np.empty((2, 0), int)]
    for other in higher:
        other_tiles, other_nodes = _contact_tiles(artwork, other), wiring.box_nodes(other)
        at, over = closer_than(tiles, other_tiles, 0)
        ways.append((nodes[at], other_nodes[over]))
        over, part = closer_than(other_tiles, parts.boxes, 1)
        joins.append(np.stack([other_nodes[over], count + parts.polygon[part]]))
        joins += [*wiring.links.values()][[*wiring.links].index(other) + 1 :]
    cuts, met = np.hstack(ways)
    return cuts, connected_groups(count + len(parts), *np.hstack(joins))[met].astype(np.int64)


def _vias_in_magic(artwork: Artwork, level: int) -> tuple[NDArray[np.bool_], NDArray]:
    """For the node of each via up from a level: whether Magic may slip up it, and its µm² there.

    A contact below cuts the via into a tile for each side on which it juts out, and each
    counts as a whole cut. Four of them wall that contact in, so that only a via above leads on.
    """
    wiring = artwork.wiring
    below, via, *above = (artwork.layers.contact, *artwork.layers.vias)[level : level + 3]
    tiles, lower_tiles = _contact_tiles(artwork, via), _contact_tiles(artwork, below)
    over, under = closer_than(tiles, lower_tiles, 0)
    sides = ((tiles[over] - lower_tiles[under]) * (-1, -1, 1, 1) > 0).sum(axis=1)
    nodes, is_stacked = wiring.box_nodes(via), np.zeros(wiring.count, bool)
    is_stacked[nodes[over[sides < 4]]] = True
    for other in above:
        is_stacked[nodes[closer_than(tiles, _contact_tiles(artwork, other), 0)[0]]] = True
    cuts = np.maximum(np.bincount(over, sides, len(tiles)), 1)
    areas = cuts * sizes(artwork[via].boxes).prod(axis=1) / 1e6
    return is_stacked, np.bincount(nodes, areas, wiring.count)


def _margin(artwork: Artwork, cut: Layer) -> int:
    return (artwork.process.rules.enclosed_width(cut) - cut.width) // 2


def _contact_tiles(artwork: Artwork, cut: Layer) -> NDArray:
    return grown(artwork[cut].boxes, _margin(artwork, cut), _margin(artwork, cut))
