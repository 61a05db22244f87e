"""The array's power mesh.

A line of the same supply lies over each rail, and feeds it through a stack of vias at each cell.
The periphery's stripes run on down over the whole array, and feed those lines.
"""

from collections.abc import Iterator, Sequence

from modpla.layout.floorplan.floor import Floor
from modpla.layout.floorplan.supply import via_row
from modpla.layout.geometry import Box, Shape, centred, cut
from modpla.layout.physical import Pin
from modpla.layout.process import Process


def lowest_margin(process: Process) -> int:
    """The room that the mesh needs under the bottom rail."""
    stack = process.stack
    return max(max(via.lower_pad.height, via.upper_pad.height) for via in stack.vias) // 2


def power_mesh(
    floor: Floor, feeds: Sequence[int], stripes: Sequence[Pin]
) -> Iterator[tuple[str, Shape]]:
    """Each shape with its supply. `feeds` are the xs of the stacks."""
    stack = floor.process.stack
    line = stack[stack.side_level]
    left = min(floor.x(0), *(stripe.box.left for stripe in stripes))
    right = max(floor.x(floor.columns), *(stripe.box.right for stripe in stripes))
    feed = [
        shape
        for level in range(stack.pin_level, stack.side_level)
        for via in [stack.vias[level]]
        for shape in (
            (stack[level].layer, centred(0, 0, *via.lower_pad)),
            cut(via.cut, 0, 0),
            (stack[level + 1].layer, centred(0, 0, *via.upper_pad)),
        )
    ]
    upper = stack.vias[stack.side_level]
    for y, supply in floor.rails.items():
        shapes = [(line.layer, Box(left, y - line.width // 2, right, y + line.width // 2))]
        shapes += [(layer, box.moved(x, y)) for layer, box in feed[:-1] for x in feeds]
        for stripe in stripes:
            if stripe.name == supply:
                shapes += [cut(upper.cut, x, y) for x in via_row(upper, stripe.box)]
        yield from ((supply, shape) for shape in shapes)
