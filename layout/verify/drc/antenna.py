"""Antenna rules: while a layer is etched, its charge drains through the gates joined to it."""

import numpy as np

from modpla.layout.process import ANTENNA_RATIO, ANTENNA_RELIEF, DIFF, POLY, TAP, THICKNESS
from modpla.layout.verify.artwork import Artwork
from modpla.layout.verify.drc.measures import Findings
from modpla.layout.verify.rectangles import middles, sizes


def antenna_rules(artwork: Artwork) -> Findings:
    """Judges each layer by itself, on the nets as they stand when it is made."""
    wiring = artwork.wiring
    gates = artwork.gates.boxes
    gate_nodes = wiring.node_at(POLY, middles(gates))
    diodes = np.concatenate([wiring.nodes[DIFF], wiring.nodes[TAP]])
    diode_areas = np.concatenate([artwork.junctions.areas(), artwork[TAP].areas()])

    for layer, ratio in ANTENNA_RATIO.items():
        net, shapes = wiring.nets(layer), artwork[layer]
        exposed = shapes.perimeters() * THICKNESS[layer] if layer in THICKNESS else shapes.areas()
        antenna = np.bincount(net[wiring.nodes[layer]], exposed, wiring.count)
        oxide = np.bincount(net[gate_nodes], sizes(gates).prod(axis=1), wiring.count)
        diode = np.bincount(net[diodes], diode_areas, wiring.count)
        at_once, per_square_micron = ANTENNA_RELIEF.get(layer, (0, 0))
        limit = ratio + at_once * (diode > 0) + per_square_micron * diode / 1e6
        yield f"{layer.name} antenna", gates[(antenna > limit * oxide)[net[gate_nodes]]]
