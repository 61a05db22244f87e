"""Single-stage static gates, whose output crosses from n to p on Metal1 at their right end."""

from collections.abc import Iterable
from itertools import pairwise

from modpla.layout.cells import GROUND, Cell
from modpla.layout.cells.sticks import NO_CONTACT, RAIL, Side
from modpla.layout.geometry import centred
from modpla.layout.process.gf180.frame import PAD, PITCH, TRACKS
from modpla.layout.process.gf180.layers import METAL1
from modpla.layout.process.gf180.sticks import LOW, MIDDLE, STRAP, Sticks, gate_x

CROSSING_INSET = METAL1.width // 2 + METAL1.space // 2


def static_gate(name: str, gates: str, nmos: str, pmos: str, symmetric: Iterable[str] = ()) -> Cell:
    """Each character names a gate, or the net of a column; the output is `y`."""
    sticks, hops = _wired(gates, nmos, pmos)
    last, crowded = len(gates), hops[Side.P] | {gate + 1 for gate in hops[Side.P]}
    for gate, net in enumerate(gates, 1):
        if net in gates[: gate - 1]:
            _further_finger(sticks, gate, last)
        else:
            y = MIDDLE if gate in crowded else TRACKS[2]
            sticks.gate_contact(gate_x(gate), y)
            sticks.via_pin(net, gate_x(gate), y, is_alone=True)

    crossing = sticks.width - CROSSING_INSET
    if gates.count(gates[-1]) > 1:
        _output_pin(sticks, last, MIDDLE, crossing)
    elif last not in crowded:
        _output_pin(sticks, last, TRACKS[1], crossing, LOW if last in hops[Side.N] else None)
    for side, nets in zip(Side, (nmos, pmos), strict=True):
        for gate, ends in enumerate(pairwise(nets), 1):
            if {*ends} == {"y", NO_CONTACT}:
                to_x = gate_x(gate) - PITCH // 2 if ends[0] == "y" else crossing
                hop = sticks.y(side, LOW) if gate in hops[side] else None
                _output_pin(sticks, gate, sticks.y(side, TRACKS[0]), to_x, hop)
    return sticks.cell(name, sorted(set(gates)), "y", symmetric)


def tie_high() -> Cell:
    """An inverter whose input is on VGND."""
    sticks, _ = _wired([GROUND], "0y", "0y")
    sticks.gate_contact(gate_x(1), LOW)
    sticks.metal1((gate_x(1) // 2, STRAP), (gate_x(1) // 2, LOW), (gate_x(1), LOW))
    _output_pin(sticks, 1, TRACKS[2], sticks.width - CROSSING_INSET)
    return sticks.cell("tie_high", "", "y")


def _wired(gates: str | list[str], nmos: str, pmos: str) -> tuple[Sticks, dict[Side, set[int]]]:
    """The transistors and their sources and drains. Also, the gates that Metal1 hops over."""
    sticks = Sticks(len(nmos))
    xs = sticks.chains(gates, nmos, pmos, [gate_x(gate) for gate in range(1, len(nmos))])
    crossing, last = sticks.width - CROSSING_INSET, len(gates)
    hops: dict[Side, set[int]] = {side: set() for side in Side}
    for side, nets in zip(Side, (nmos, pmos), strict=True):
        outputs = [column for column, net in enumerate(nets) if net == "y"]
        for column in outputs:
            y = STRAP if column == last else LOW
            sticks.metal1((xs[column], STRAP), (xs[column], y), (crossing, y), side=side)
            sticks.metal1((crossing, y), (crossing, MIDDLE), side=side)
        hops[side] |= {*range(outputs[0] + 1, last + 1)}
        inner = (c for c, net in enumerate(nets) if net not in ("y", RAIL, NO_CONTACT))
        for first, second in pairwise(inner):
            left, right = xs[first], xs[second]
            if outputs[0] < second:  # the output has the low track
                sticks.hop_on_metal2(side, left, right)
            else:
                sticks.metal1((left, STRAP), (left, LOW), (right, LOW), (right, STRAP), side=side)
                hops[side] |= {*range(first + 1, second + 1)}
    return sticks, hops


def _further_finger(sticks: Sticks, gate: int, last: int) -> None:
    """The last is joined on poly, which leaves its track to the output."""
    left, right = gate_x(gate - 1), gate_x(gate)
    if gate == last:
        sticks.join_gates(left, right, MIDDLE)
    else:
        sticks.gate_contact(right, MIDDLE)
        sticks.metal1((left, MIDDLE), (right, MIDDLE))
        sticks.via_pin("a", right, MIDDLE)


def _output_pin(sticks: Sticks, gate: int, y: int, to_x: int, hop: int | None = None) -> None:
    """A pad over a gate, joined sideways to `to_x`, and to a `hop` of the output at that height."""
    pad = centred(gate_x(gate), y, *PAD)
    bottom, top = min(pad.bottom, hop or y), max(pad.top, hop or y)
    sticks.box(METAL1, min(pad.left, to_x), bottom, max(pad.right, to_x), top)
    sticks.via_pin("y", gate_x(gate), y)
