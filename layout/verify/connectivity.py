"""Which polygons conduct to which. Wells and the substrate join nothing, and nor do labels."""

import numpy as np
from numpy.typing import NDArray

from modpla.layout.geometry import Layer
from modpla.layout.process.rules import Layers
from modpla.layout.verify.rectangles import closer_than, locate
from modpla.layout.verify.shapes import Shapes
from modpla.layout.verify.transistors import Indices, connected_groups


def touching(layers: Layers) -> dict[Layer, tuple[Layer, ...]]:
    """The conducting layers in the order of manufacture, and what each touches below it."""
    front = (layers.diff, layers.tap, layers.poly)
    order: dict[Layer, tuple[Layer, ...]] = dict.fromkeys(front, ())
    below: tuple[Layer, ...] = front
    for cut, conductor in zip((layers.contact, *layers.vias), layers.conductors, strict=True):
        order |= {cut: below, conductor: (cut,)}
        below = (conductor,)
    return order


class Connectivity:
    """Numbers every conducting polygon as a node. Diffusion counts only outside the gates."""

    def __init__(self, layers: Layers, shapes: dict[Layer, Shapes]) -> None:
        order = touching(layers)
        self.shapes = {layer: shapes[layer] for layer in order}
        ends = np.cumsum([len(shapes) for shapes in self.shapes.values()])
        self.count = int(ends[-1])
        self.nodes = {
            layer: np.arange(end - len(shapes), end)
            for (layer, shapes), end in zip(self.shapes.items(), ends, strict=True)
        }
        # By layer, the pairs of one of its nodes and one that it touches below.
        self.links = {
            layer: np.hstack([np.empty((2, 0), int), *(self._link(layer, b) for b in below)])
            for layer, below in order.items()
        }

    def nets(self, last: Layer | None = None) -> Indices:
        """The net of each node, once the layers up to `last` are made."""
        made = list(self.links.values())[: list(self.links).index(last) + 1 if last else None]
        return connected_groups(self.count, *np.hstack(made))

    def node_at(self, layer: Layer, points: NDArray) -> NDArray:
        """The node on `layer` under each point, or -1."""
        return np.append(self.box_nodes(layer), -1)[locate(points, self.shapes[layer].boxes)]

    def box_nodes(self, layer: Layer) -> NDArray:
        return self.nodes[layer][self.shapes[layer].polygon]

    def _link(self, upper: Layer, lower: Layer) -> NDArray:
        one, other = closer_than(self.shapes[upper].boxes, self.shapes[lower].boxes, 0)
        return np.stack([self.box_nodes(upper)[one], self.box_nodes(lower)[other]])
