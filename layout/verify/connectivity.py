"""Which polygons conduct to which. Wells and the substrate join nothing, and nor do labels."""

import numpy as np
from numpy.typing import NDArray

from modpla.layout.process import CONDUCTORS, CUTS, DIFF, LI, LICON, POLY, TAP, Layer
from modpla.layout.verify.rectangles import closer_than, locate
from modpla.layout.verify.shapes import Shapes
from modpla.layout.verify.transistors import Indices, connected_groups

# The layers in the order of manufacture, and what each touches below it.
STACK: dict[Layer, tuple[Layer, ...]] = {DIFF: (), TAP: (), POLY: ()}
STACK |= {LICON: (DIFF, TAP, POLY), LI: (LICON,)}
for _below, _cut, _above in zip(CONDUCTORS, CUTS, CONDUCTORS[1:], strict=False):
    STACK |= {_cut: (_below,), _above: (_cut,)}


class Connectivity:
    """Numbers every conducting polygon as a node. DIFF stands for diffusion outside the gates."""

    def __init__(self, layers: dict[Layer, Shapes]) -> None:
        self.shapes = {layer: layers[layer] for layer in STACK}
        ends = np.cumsum([len(shapes) for shapes in self.shapes.values()])
        self.count = int(ends[-1])
        self.nodes = {
            layer: np.arange(end - len(shapes), end)
            for (layer, shapes), end in zip(self.shapes.items(), ends, strict=True)
        }
        self._links = {
            layer: np.hstack([np.empty((2, 0), int), *(self._link(layer, b) for b in below)])
            for layer, below in STACK.items()
        }

    def nets(self, last: Layer = CONDUCTORS[-1]) -> Indices:
        """The net of each node, once the layers up to `last` are made."""
        made = list(self._links.values())[: list(STACK).index(last) + 1]
        return connected_groups(self.count, *np.hstack(made))

    def node_at(self, layer: Layer, points: NDArray) -> NDArray:
        """The node on `layer` under each point, or -1."""
        return np.append(self.box_nodes(layer), -1)[locate(points, self.shapes[layer].boxes)]

    def box_nodes(self, layer: Layer) -> NDArray:
        return self.nodes[layer][self.shapes[layer].polygon]

    def _link(self, upper: Layer, lower: Layer) -> NDArray:
        one, other = closer_than(self.shapes[upper].boxes, self.shapes[lower].boxes, 0)
        return np.stack([self.box_nodes(upper)[one], self.box_nodes(lower)[other]])
