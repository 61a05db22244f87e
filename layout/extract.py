"""Finds the transistors, nets and ports in a GDS file."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from modpla.layout.physical import Wires
from modpla.layout.process import Process
from modpla.layout.verify.artwork import Artwork, read_artwork
from modpla.layout.verify.rectangles import locate, middles, sizes
from modpla.layout.verify.transistors import Extracted, microns

__all__ = ["Extracted", "extract"]


def extract(gds: Path | str | Artwork, process: Process | None = None) -> Extracted:
    """What the polygons hold. Whatever no netlist can express is listed in `flaws`."""
    artwork = read_artwork(gds, process)
    wiring, layers = artwork.wiring, artwork.layers
    net_of = np.append(wiring.nets(), -1)  # so that no node is on no net
    flaws = [
        f"{layer.name} has slanted edges, which are not extracted"
        for layer, slanted in artwork.slanted.items()
        if not slanted.is_empty()
    ]

    location, drain, source, width, length = _channels(artwork, flaws)
    well = _wells(artwork, location)
    terminals = np.stack(
        [
            net_of[drain],
            net_of[wiring.node_at(layers.poly, location)],
            net_of[source],
            _bulk_nets(artwork, net_of, flaws)[well],
        ]
    )
    ports = _ports(artwork, net_of, flaws)

    used = np.union1d(terminals, np.array(list(ports.values()), int))
    number = np.full(wiring.count + len(artwork[artwork.layers.nwell]) + 1, -1, np.int32)
    number[used] = np.arange(len(used))
    ports = {name: int(number[net]) for name, net in ports.items()}
    names = {net: name for name, net in ports.items()}
    pins = {layer: artwork.pins(layer).boxes for layer in layers.conductors}
    return Extracted.from_table(
        artwork.top.name,
        tuple(names.get(net, f"net#{net}") for net in range(len(used))),
        ports,
        np.column_stack([well > 0, *number[terminals], width, length, location]),
        process=artwork.process,
        flaws=tuple(flaws),
        pins={
            layer: Wires(
                boxes.astype(np.int32), number[net_of[wiring.node_at(layer, middles(boxes))]]
            )
            for layer, boxes in pins.items()
        },
        wires={
            layer: Wires(
                wiring.shapes[layer].boxes.astype(np.int32), number[net_of[wiring.box_nodes(layer)]]
            )
            for layer in (
                layers.diff,
                layers.poly,
                *layers.conductors,
                layers.contact,
                *layers.vias,
            )
        },
    )


def _channels(artwork: Artwork, flaws: list[str]) -> tuple[NDArray, ...]:
    """Each gate's middle, the nodes on its two sides, its width and its length."""
    gates = artwork.gates
    middle, size = middles(gates.boxes), sizes(gates.boxes)
    sides = np.empty((4, len(middle)), int)
    for side, step in enumerate((-1, -1, 1, 1)):
        beside = middle.copy()
        beside[:, side % 2] = gates.boxes[:, side] + step
        sides[side] = artwork.wiring.node_at(artwork.layers.diff, beside)
    left, below, right, above = sides
    across = (left >= 0) & (right >= 0) & (below < 0) & (above < 0)
    upright = (below >= 0) & (above >= 0) & (left < 0) & (right < 0)
    sound = (across | upright) & (np.bincount(gates.polygon)[gates.polygon] == 1)
    flaws += [
        f"the gate at {microns(*point)} is no rectangle between a source and a drain"
        for point in middle[~sound]
    ]
    found = np.where(across, [left, right, *size.T[::-1]], [below, above, *size.T])
    return middle[sound], *found[:, sound]


def _wells(artwork: Artwork, points: NDArray) -> NDArray:
    """The n-well that holds each point, counted from 1, or 0 for the substrate."""
    wells = artwork[artwork.layers.nwell]
    return np.append(wells.polygon + 1, 0)[locate(points, wells.boxes)]


def _bulk_nets(artwork: Artwork, net_of: NDArray, flaws: list[str]) -> NDArray:
    """The net of the substrate and of each well: that of most of its taps, or else its own."""
    points = middles(artwork[artwork.layers.tap].boxes)
    taps = np.column_stack(
        [_wells(artwork, points), net_of[artwork.wiring.box_nodes(artwork.layers.tap)]]
    )
    bulk = artwork.wiring.count + np.arange(len(artwork[artwork.layers.nwell]) + 1)
    kinds, counts = np.unique(taps, axis=0, return_counts=True)
    for well, net in kinds[np.argsort(counts, kind="stable")]:
        bulk[well] = net
    flaws += [
        f"the tap at {microns(*point)} is not wired to the other taps of its well"
        for point in points[bulk[taps[:, 0]] != taps[:, 1]]
    ]
    return bulk


def _ports(artwork: Artwork, net_of: NDArray, flaws: list[str]) -> dict[str, int]:
    ports: dict[str, int] = {}
    names: dict[int, str] = {}
    for layer in artwork.layers.conductors:
        texts, points = artwork.labels(layer)
        pins = artwork.pins(layer)
        nets = net_of[artwork.wiring.node_at(layer, points)].tolist()
        held = np.append(pins.polygon, -1)[locate(points, pins.boxes)]
        for name, point, net, pin in zip(texts, points, nets, held, strict=True):
            port = f"port {name} at {microns(*point)}"
            if net < 0:
                flaws.append(f"{port} lies on no {layer.name}")
                continue
            if pin < 0:
                flaws.append(f"{port} has no pin shape")
            if ports.setdefault(name, net) != net:
                flaws.append(f"{port} is cut off from the rest of {name}")
            elif names.setdefault(net, name) != name:
                flaws.append(f"{port} is shorted to {names[net]}")
        flaws += [
            f"the {layer.name} pin shape at {microns(*point)} has no label"
            for point in middles(pins.boxes)[~np.isin(pins.polygon, held)]
        ]
    return ports
