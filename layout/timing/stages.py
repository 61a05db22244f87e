"""Reads transistors as inverting stages, each of a shape that has been characterised.

Timing is by stage and not by cell, because an adder's carry drives both a wire and its own sum.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import permutations, product
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from modpla.chip.circuit import Region
from modpla.chip.errors import InputError
from modpla.layout.cells import GROUND, POWER, Transistor
from modpla.layout.netlist import Instance, Netlist
from modpla.layout.process import Process
from modpla.layout.verify.latches import cut_at_latches
from modpla.layout.verify.transistors import Extracted, flatten

OUTPUT = "y"
MOST_INPUTS = 5
# A strip of any length has one shape, with these inputs. Its literals come last, and repeat.
STRIP_INPUTS = EVALUATE, KEEPER, LITERAL = "abc"
LATCH_INPUTS = DATA, OPEN, FEEDBACK, SHUT = "abcd"  # of its selector

Path = tuple[Transistor, ...]


class StageError(InputError):
    """Some transistors form no stage that has been characterised."""


@dataclass(frozen=True)
class Shape:
    # The paths from the output to ground and to power: "ab/a+b" is a NAND. Sizes other than the
    # smallest follow their letter.
    name: str
    inputs: str = field(compare=False)
    transistors: tuple[Transistor, ...] = field(compare=False)
    pull_downs: tuple[str, ...] = field(compare=False)  # the inputs along each path to ground
    pull_ups: tuple[str, ...] = field(compare=False)
    is_strip: bool = field(compare=False)
    is_latch: bool = field(compare=False, default=False)


class Stage(NamedTuple):
    shape: Shape
    inputs: tuple[int, ...]
    output: int
    inner: tuple[int, ...]
    transistors: list[int]

    @property
    def literals(self) -> tuple[int, ...]:
        return self.inputs[2:] if self.shape.is_strip else ()

    @property
    def feedback(self) -> int:
        """The output of the inverter that holds a strip's or a latch's node."""
        return self.net(KEEPER if self.shape.is_strip else FEEDBACK)

    def net(self, letter: str) -> int:
        return self.inputs[self.shape.inputs.index(letter)]


def read_stages(extracted: Extracted) -> list[Stage]:
    """Every stage that can switch, after its drivers, but for feedback and latched data."""
    groups, latches = cut_at_latches(extracted)
    latch_inputs = {
        groups.of_net[latch.node]: (latch.data, latch.open, latch.inverse, latch.shut)
        for latch in latches
    }
    rails = {extracted.ports[name]: name for name in (POWER, GROUND) if name in extracted.ports}
    # A gate on a supply is an input like any other, so here it has a number apart from the rail's.
    gates = np.where(np.isin(extracted.gate, [*rails]), ~extracted.gate, extracted.gate)
    columns = (extracted.is_pmos, extracted.drain, gates, extracted.source)
    rows = np.column_stack([*columns, extracted.width, extracted.length]).tolist()
    found = []
    smallest = extracted.process.devices.gate_width, extracted.process.devices.gate_length
    for number, loop in enumerate(groups.loop.tolist()):
        members = groups.members(number).tolist()
        # Numbering the nets as they come makes equal stages equal keys of the cache.
        local: dict[int, int | str] = dict(rails)
        key = tuple(
            (is_pmos, *[local.setdefault(net, len(local)) for net in nets], width, length)
            for is_pmos, *nets, width, length in map(rows.__getitem__, members)
        )
        as_latch = tuple(str(local[net]) for net in latch_inputs.get(number, ()))
        try:
            recognised = _recognise(key, smallest, as_latch)
        except StageError as error:
            raise StageError(f"{extracted.describe(members[0])} {error}") from None
        if recognised:
            shape, inputs, output, inner = recognised
            net = [max(net, ~net) for net in local].__getitem__
            stage = Stage(shape, (*map(net, inputs),), net(output), (*map(net, inner),), members)
            if not shape.is_strip and not rails.keys().isdisjoint(stage.inputs):
                if len(members) == 2:
                    continue  # a tie cell
                stage = _with_tied_inputs(stage, extracted.process)
            found.append((loop, not (shape.is_strip or shape.is_latch), number, stage))
    return [stage for *_, stage in sorted(found)]


@cache
def library_shapes(process: Process) -> list[Shape]:
    shapes = set()
    for cell in process.library:
        instance = Instance(cell, cell.pins, Region.ADDERS)
        chip = flatten(Netlist(cell.name, cell.inputs, cell.outputs, (instance,), process=process))
        shapes |= {stage.shape for stage in read_stages(chip)}
    return sorted(shapes, key=lambda shape: shape.name)


def _with_tied_inputs(stage: Stage, process: Process) -> Stage:
    """Several inputs on one supply look like one. This finds the library's shape behind that."""
    shape, letters = _untied(stage.shape, process)
    return stage._replace(shape=shape, inputs=tuple(map(stage.net, letters)))


@cache
def _untied(tied: Shape, process: Process) -> tuple[Shape, str]:
    """Also returns the input of `tied` that each of the shape's inputs is joined to."""

    def paths(name: str) -> list[list[str]]:
        return [sorted(side.split("+")) for side in name.split("/")]

    for shape in library_shapes(process):
        if len(shape.transistors) == len(tied.transistors) and not shape.is_latch:
            for letters in map("".join, product(tied.inputs, repeat=len(shape.inputs))):
                joined = shape.name.translate(str.maketrans(shape.inputs, letters))
                if paths(joined) == paths(tied.name):
                    return shape, letters
    return tied, tied.inputs


@cache
def _recognise(
    key: tuple, smallest: tuple[int, int], as_latch: tuple[str, ...]
) -> tuple[Shape, list[int], int, list[int]] | None:
    devices = [Transistor(bool(p), str(d), str(g), str(s), *size) for p, d, g, s, *size in key]
    n_nets, p_nets = (
        {net for t in devices if t.is_pmos == side for net in (t.drain, t.source)} - {POWER, GROUND}
        for side in (False, True)
    )
    gates = list(dict.fromkeys(t.gate for t in devices))
    outputs = n_nets & p_nets
    if not outputs:
        return None
    if len(outputs) > 1 or (n_nets | p_nets) & {*gates}:
        raise StageError("is in a stage that is neither a static gate nor a strip")
    (output,) = outputs
    inner = sorted((n_nets | p_nets) - outputs)
    if as_latch:
        shape = replace(_shape(devices, as_latch, output, False, smallest), is_latch=True)
        return shape, [*map(int, as_latch)], int(output), [*map(int, inner)]
    # Only a keeper has a gate that no NMOS of its stage shares.
    is_strip = bool({*gates} - {t.gate for t in devices if not t.is_pmos})
    if is_strip:
        gates, devices = _one_literal(devices, output)
        orders = [tuple(gates[:3])]
    elif len(gates) <= MOST_INPUTS:
        orders = list(permutations(gates))
    else:
        raise StageError(f"is in a static gate of more than {MOST_INPUTS} inputs")
    sides = _sides(devices, output)
    order = min(orders, key=lambda order: _name(sides, _letters(order), smallest))
    inputs = gates if is_strip else order
    return (
        _shape(devices, order, output, is_strip, smallest),
        [*map(int, inputs)],
        int(output),
        [*map(int, inner)],
    )


def _one_literal(devices: list[Transistor], output: str) -> tuple[list[str], list[Transistor]]:
    """A strip's inputs in order, and its transistors without all literals but one."""
    shared = {t.gate for t in devices if not t.is_pmos}
    pull_ups = sorted((t for t in devices if t.is_pmos), key=lambda t: t.gate not in shared)
    paths = list(_paths([t for t in devices if not t.is_pmos], output, GROUND))
    feet = {path[1:] for path in paths}
    sizes = {(path[0].width, path[0].length) for path in paths}
    if len(pull_ups) != 2 or len(sizes) != 1 or [len(foot) for foot in feet] != [1]:
        raise StageError("is in a strip that is not equal literals on one foot, with one keeper")
    if paths[0][1].gate != pull_ups[0].gate:
        raise StageError("is in a strip whose foot and precharge have different clocks")
    gates = [t.gate for t in pull_ups] + [path[0].gate for path in paths]
    return gates, [*pull_ups, *paths[0]]


def _shape(
    devices: list[Transistor],
    order: tuple[str, ...],
    output: str,
    is_strip: bool,
    smallest: tuple[int, int],
) -> Shape:
    letters, sides = _letters(order), _sides(devices, output)
    names = letters | {output: OUTPUT}
    renamed = tuple(
        t._replace(
            drain=names.get(t.drain, t.drain),
            gate=names[t.gate],
            source=names.get(t.source, t.source),
        )
        for t in devices
    )
    pull_downs, pull_ups = (
        tuple(sorted({"".join(letters[t.gate] for t in path) for path in paths})) for paths in sides
    )
    inputs = ascii_lowercase[: len(order)]
    return Shape(_name(sides, letters, smallest), inputs, renamed, pull_downs, pull_ups, is_strip)


def _letters(order: tuple[str, ...]) -> dict[str, str]:
    return dict(zip(order, ascii_lowercase, strict=False))


def _sides(devices: list[Transistor], output: str) -> list[list[Path]]:
    """The paths to ground, and those to power."""
    return [
        [*_paths([t for t in devices if t.is_pmos == is_pmos], output, rail)]
        for is_pmos, rail in ((False, GROUND), (True, POWER))
    ]


def _paths(devices: list[Transistor], start: str, rail: str) -> Iterator[Path]:
    if start == rail:
        yield ()
        return
    touching = [t for t in devices if start in (t.drain, t.source)]
    others = [t for t in devices if start not in (t.drain, t.source)]
    for t in touching:
        for rest in _paths(others, t.source if t.drain == start else t.drain, rail):
            yield (t, *rest)


def _name(sides: list[list[Path]], letters: dict[str, str], smallest: tuple[int, int]) -> str:
    def spell(t: Transistor) -> str:
        is_smallest = (t.width, t.length) == smallest
        return letters[t.gate] if is_smallest else f"{letters[t.gate]}[{t.width}x{t.length}]"

    return "/".join("+".join(sorted("".join(map(spell, p)) for p in paths)) for paths in sides)
