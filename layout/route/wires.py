"""Draws routes: one rectangle for each run along a track, and the pads, jogs and vias."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from modpla.layout.floorplan.floor import Floor
from modpla.layout.geometry import Box, Layer
from modpla.layout.physical import Pin
from modpla.layout.process.stack import RoutingLayer, Tracks
from modpla.layout.route.grid import Grids
from modpla.layout.route.search import Graph
from modpla.layout.route.terminals import AT_DIODE, AT_EDGE, AT_FIXED_PIN, BY_VIA, ON_METAL


class Route(NamedTuple):
    edges: np.ndarray
    claims: np.ndarray


class Drawing:
    """Rows of (left, bottom, right, top, net) by layer, the ports' pins and the diodes' spots."""

    def __init__(
        self, floor: Floor, grids: Grids, graph: Graph, routes: Mapping[str, Route]
    ) -> None:
        self.grids, self.graph, self.stack = grids, graph, floor.process.stack
        self.names, fixed_pins = list(routes), {pin.name: pin for pin in floor.fixed_pins}
        self.boxes: dict[Layer, list[np.ndarray]] = defaultdict(list)
        self.pins: list[Pin] = []
        self.diodes: list[tuple[int, int, int]] = []  # x, y and net
        self._ends: list[np.ndarray] = []  # what the runs must cover: a box and its run

        claims = np.concatenate([route.claims for route in routes.values()])
        nets = np.repeat(np.arange(len(routes)), [len(route.claims) for route in routes.values()])
        order = np.argsort(claims)[: np.count_nonzero(claims < graph.first_terminal)]
        self._nodes, self._nets = claims[order], nets[order]
        self._levels = graph.nodes["level"][self._nodes]
        self._xs, self._ys, is_first = self._locate()
        breaks = (np.diff(self._nodes) != 1) | (np.diff(self._nets) != 0) | is_first[1:]
        self._runs = np.concatenate([[0], np.cumsum(breaks)])

        edges = np.concatenate([route.edges for route in routes.values()])
        to_terminal = edges[:, 1] >= graph.first_terminal
        lower, upper = self._nodes.searchsorted(edges[~to_terminal].T)
        self._draw_vias(lower, upper)
        self._draw_jogs(lower, upper)
        self._draw_accesses(edges[to_terminal], fixed_pins)
        self._draw_runs()

    def _locate(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        located = []
        for level, grid in enumerate(self.grids):
            track, stop = np.divmod(
                self._nodes[self._levels == level] - grid.first, len(grid.stops)
            )
            across, along = grid.tracks[track], grid.stops[stop]
            located.append(
                (*((along, across) if grid.is_horizontal else (across, along)), stop == 0)
            )
        xs, ys, is_first = map(np.concatenate, zip(*located, strict=True))
        return xs, ys, is_first

    def _add(self, layer: Layer, boxes: np.ndarray, at: np.ndarray) -> None:
        """`at` holds, for each box, the index of a node of its net."""
        self.boxes[layer].append(np.column_stack([boxes, self._nets[at]]))

    def _end(self, at: np.ndarray, boxes: np.ndarray) -> None:
        self._ends.append(np.column_stack([boxes, at]))

    def _draw_vias(self, lower: np.ndarray, upper: np.ndarray) -> None:
        for level, via in enumerate(self.stack.vias):
            cut, pads = via.cut, (via.lower_pad, via.upper_pad)
            is_via = (self._levels[lower] == level) & (self._levels[upper] == level + 1)
            below, above = lower[is_via], upper[is_via]
            sideways, upright = (
                (below, above) if self.stack[level].is_horizontal else (above, below)
            )
            x, y = self._xs[upright], self._ys[sideways]
            self._add(cut, _centred(x, y, cut.width, cut.width), below)
            for at, pad in zip((below, above), pads, strict=True):
                self._end(at, _centred(x, y, *pad))

    def _draw_jogs(self, lower: np.ndarray, upper: np.ndarray) -> None:
        is_jog = (self._levels[lower] == self._levels[upper]) & (
            self._runs[lower] != self._runs[upper]
        )
        ends = np.stack([lower[is_jog], upper[is_jog]])
        # A second jog between two runs would close a hole too small to make.
        ends = ends[:, np.unique(self._runs[ends], axis=1, return_index=True)[1]]
        for level, routing in enumerate(self.stack.layers):
            one, two = ends[:, self._levels[ends[0]] == level]
            width = routing.width
            first, last = (_centred(self._xs[at], self._ys[at], width, width) for at in (one, two))
            self._add(routing.layer, np.hstack([first[:, :2], last[:, 2:]]), one)
            for at in (one, two):
                self._end(at, _centred(self._xs[at], self._ys[at], *routing.pad))

    def _draw_accesses(self, edges: np.ndarray, fixed_pins: Mapping[str, Pin]) -> None:
        graph, stack = self.graph, self.stack
        pin_layer, pin_via = stack[stack.pin_level], stack.vias[stack.pin_level].cut
        terminals = graph.first_terminal + graph.accesses["terminal"].astype(np.int64)
        keys = edges[:, 0].astype(np.int64) << 32 | edges[:, 1]
        is_used = np.isin(graph.accesses["node"].astype(np.int64) << 32 | terminals, keys)
        kinds = graph.terminals["kind"][graph.accesses["terminal"]]
        # The pads of a pin one level up count even where no route meets them, for their notches.
        is_bridge = (kinds == ON_METAL) & (graph.accesses["level"] == stack.column_level)
        is_used |= is_bridge & np.isin(terminals, edges[:, 1])
        used, kinds, is_bridge = graph.accesses[is_used], kinds[is_used], is_bridge[is_used]
        at, x, y = self._nodes.searchsorted(used["node"]), used["x"], used["y"]

        for padded, level in (
            (is_bridge | (kinds == BY_VIA), stack.column_level),
            (kinds == AT_DIODE, stack.pin_level),
        ):
            self._end(at[padded], _centred(x[padded], y[padded], *stack[level].pad))
        bare = (kinds == ON_METAL) & ~is_bridge
        self._end(at[bare], _centred(x[bare], y[bare], pin_layer.width, pin_layer.width))
        via = kinds == BY_VIA
        self._add(pin_via, _centred(x[via], y[via], *[pin_via.width] * 2), at[via])
        self._add(pin_layer.layer, _centred(x[via], y[via], *pin_layer.pad), at[via])
        self.diodes = np.column_stack([x, y, self._nets[at]])[kinds == AT_DIODE].tolist()

        for index in np.flatnonzero((kinds == AT_EDGE) | (kinds == AT_FIXED_PIN)).tolist():
            name, node = self.names[self._nets[at[index]]], at[index : index + 1]
            if kinds[index] == AT_EDGE:
                self.pins.append(
                    Pin(name, stack[used[index]["level"]].layer, self._port(used[index]))
                )
                self._end(node, np.array([self.pins[-1].box]))
            else:
                self._reach_fixed_pin(node, fixed_pins[name])

    def _port(self, access: np.record) -> Box:
        level, inner = int(access["level"]), self._nodes.searchsorted(access["extra"])
        edge, half = np.array([access["x"], access["y"]]), self.stack[level].width // 2
        tip = np.array([self._xs[inner], self._ys[inner]])
        tip += np.sign(tip - edge) * self.stack[level].port_reach
        sideways = half * (tip == edge)
        return Box(
            *(np.minimum(edge, tip) - sideways).tolist(),
            *(np.maximum(edge, tip) + sideways).tolist(),
        )

    def _reach_fixed_pin(self, at: np.ndarray, pin: Pin) -> None:
        """Along the track up to the pin's foot, and then sideways to it."""
        pad = self.stack[self.stack.level(pin.layer)].pad
        corner = _centred(self._xs[at], np.array([pin.box.bottom + pad.height // 2]), *pad)
        self._end(at, corner)
        left, bottom, right, top = corner[0]
        foot = [min(left, pin.box.left), bottom, max(right, pin.box.right), top]
        self._add(pin.layer, np.array([foot]), at)

    def _draw_runs(self) -> None:
        ends = np.concatenate(self._ends)
        for level, grid in enumerate(self.grids):
            routing, here = grid.routing, ends[self._levels[ends[:, 4]] == level]
            low, high = (0, 2) if grid.is_horizontal else (1, 3)
            here = np.unique(here, axis=0)
            here = here[np.lexsort((here[:, low], self._runs[here[:, 4]]))]
            if not len(here):
                continue
            pads, at = here[:, :4], here[:, 4]
            starts = np.flatnonzero(np.diff(self._runs[at], prepend=-1))
            first = at[starts]
            runs = _centred(self._xs[first], self._ys[first], routing.width, routing.width)
            runs[:, low] = np.minimum.reduceat(pads[:, low], starts)
            runs[:, high] = np.maximum.reduceat(pads[:, high], starts)
            if shortest := routing.shortest:
                is_short = runs[:, high] - runs[:, low] < shortest
                stops = (self._xs if grid.is_horizontal else self._ys)[first][is_short]
                runs[is_short, low] = np.minimum(runs[is_short, low], stops - shortest // 2)
                runs[is_short, high] = np.maximum(runs[is_short, high], stops + shortest // 2)
            self._add(routing.layer, runs, first)
            is_pad = pads[:, 3 - low] - pads[:, 1 - low] > routing.width
            self._add(routing.layer, pads[is_pad], at[is_pad])
            if routing.tracks is Tracks.COLUMNS:
                self._fill_notches(routing, pads[is_pad], at[is_pad])

    def _fill_notches(self, routing: RoutingLayer, pads: np.ndarray, at: np.ndarray) -> None:
        """Between the pads of one vertical run, which are in order."""
        apart = self._runs[at] << 32  # keeps each run's pads far above those of the last
        gaps = (pads[:, 1] + apart)[1:] - np.maximum.accumulate(pads[:, 3] + apart)[:-1]
        notches = np.flatnonzero((gaps > 0) & (gaps < routing.layer.space))
        top, at = pads[notches + 1, 1], at[notches + 1]
        fills = _centred(self._xs[at], top, routing.pad.width, 0)
        fills[:, 1] -= gaps[notches]
        self._add(routing.layer, fills, at)


def _centred(x: np.ndarray, y: np.ndarray, width: int, height: int) -> np.ndarray:
    return np.column_stack([x - width // 2, y - height // 2, x + width // 2, y + height // 2])
