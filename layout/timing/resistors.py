"""The wires of an extracted layout as a network of resistors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modpla.layout.geometry import Layer
from modpla.layout.physical import Wires
from modpla.layout.verify.rectangles import Rectangles, closer_than, locate, meeting, middles, sizes
from modpla.layout.verify.transistors import Extracted

LEAST_OHMS = 1e-3


class Resistors(NamedTuple):
    """A node is a point where a rectangle meets another, a cut or a pin."""

    net: NDArray  # of each node
    ends: NDArray  # rows of two nodes
    ohms: NDArray
    lengths: NDArray  # of wire; 0 for a via
    vias: dict[Layer, tuple[NDArray, NDArray]]  # their resistors and their points
    contacts: NDArray  # the node over each contact to a gate, to diffusion or to a tap
    contact_points: NDArray
    pins: NDArray  # the nodes within a port's pin


def wire_resistors(extracted: Extracted, nets: NDArray) -> Resistors:
    """Those of some nets. Current is taken to flow along each rectangle's longer side."""
    process, layers = extracted.process, extracted.process.layers
    is_wanted = np.zeros(len(extracted.nets) + 1, bool)
    is_wanted[nets] = True

    def wanted(wires: Wires) -> tuple[Rectangles, NDArray]:
        kept = is_wanted[wires.nets]
        return wires.boxes[kept].astype(np.int64), wires.nets[kept]

    cuts = [middles(wanted(extracted.wires[cut])[0]) for cut in (layers.contact, *layers.vias)]
    node_nets, pins, chains, tops, bottoms, count = [], [], [], [], [], 0
    for level, layer in enumerate(layers.conductors):
        boxes, box_nets = wanted(extracted.wires[layer])
        below, above = cuts[level], cuts[level + 1] if level < len(layers.vias) else cuts[0][:0]
        pin_boxes = wanted(extracted.pins[layer])[0]
        one, other, x, y = meeting(boxes, boxes)
        one, other = (end[(one < other) & (x + y > 0)] for end in (one, other))
        seams = np.hstack(
            [
                np.maximum(boxes[one], boxes[other])[:, :2],
                np.minimum(boxes[one], boxes[other])[:, 2:],
            ]
        )
        points = np.vstack([below, above, middles(pin_boxes), middles(seams)])
        nodes, singles = count + np.arange(len(points)), len(points) - len(seams)
        holders = np.concatenate([locate(points[:singles], boxes), one])
        tops.append(nodes[: len(below)])
        bottoms.append(nodes[len(below) : len(below) + len(above)])
        pins.append(nodes[locate(points, pin_boxes) >= 0])
        node_nets.append(np.append(box_nets, -1)[holders])
        members = np.concatenate([nodes, nodes[singles:]]), np.concatenate([holders, other])
        ends, lengths, widths = _chains(boxes, np.vstack([points, points[singles:]]), *members)
        ohms = process.conductors[layer].sheet_ohms * lengths / widths.clip(layer.width)
        chains.append((ends, ohms, lengths))
        count += len(points)

    vias, first = {}, sum(len(ohms) for _, ohms, _ in chains)
    for via, points, lower, upper in zip(layers.vias, cuts[1:], bottoms, tops[1:], strict=False):
        ohms = np.full(len(points), process.cuts[via].ohms)
        chains.append((np.column_stack([lower, upper]), ohms, 0 * ohms))
        vias[via], first = (first + np.arange(len(points)), points), first + len(points)
    ends, ohms, lengths = map(np.concatenate, zip(*chains, strict=True))
    found = np.concatenate(node_nets), ends, ohms.clip(LEAST_OHMS), lengths
    return Resistors(*found, vias, tops[0], cuts[0], np.concatenate(pins))


def _chains(
    boxes: NDArray, points: NDArray, nodes: NDArray, holders: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Joins the nodes of each rectangle in order. Returns the pairs, their lengths and widths."""
    points, nodes, holders = (values[holders >= 0] for values in (points, nodes, holders))
    sides = sizes(boxes)[holders]
    along = np.where(sides[:, 1] > sides[:, 0], points[:, 1], points[:, 0])
    order = np.lexsort((along, holders))
    joined = np.flatnonzero(np.diff(holders[order]) == 0)
    first, second = order[joined], order[joined + 1]
    ends = np.column_stack([nodes[first], nodes[second]])
    return ends, along[second] - along[first], sides[first].min(axis=1, initial=1 << 40)


def contacts_of_transistors(extracted: Extracted, resistors: Resistors) -> tuple[NDArray, NDArray]:
    """The nodes over the contacts of gates, and of sources and drains, but not of diodes."""
    layers = extracted.process.layers
    poly, diffusion = (
        extracted.wires[each].boxes.astype(np.int64) for each in (layers.poly, layers.diff)
    )
    beside_gates = diffusion[np.unique(closer_than(diffusion, poly, 1)[0])]
    on_gates, on_channels = (locate(resistors.contact_points, b) >= 0 for b in (poly, beside_gates))
    return resistors.contacts[on_gates], resistors.contacts[on_channels]
