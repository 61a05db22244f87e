"""Finds the latches among flat transistors by their structure, and cuts the circuit at them."""

from typing import NamedTuple

import numpy as np

from modpla.layout.cells import GROUND, POWER
from modpla.layout.verify.transistors import Extracted, Stages, find_stages

SELECTOR_TRANSISTORS = 8


class Latch(NamedTuple):
    """The nets of a selector, and of the inverter that feeds it back. A register is two.

    `node` is the complement of `data` while `open` is high and `shut` low, and else of `inverse`.
    """

    data: int
    open: int
    inverse: int
    shut: int
    node: int
    transistors: tuple[int, ...]  # the selector's


def cut_at_latches(extracted: Extracted) -> tuple[Stages, list[Latch]]:
    """Stages in which a latch follows its clocks but need not follow its data, and the latches.

    In a sound circuit the only loops left are a latch or a strip, each with its inverter.
    """
    stages = find_stages(extracted)
    candidates = (np.diff(stages.starts) == SELECTOR_TRANSISTORS) & (
        np.bincount(stages.loop)[stages.loop] > 1
    )
    found = (_read_latch(extracted, stages, stage) for stage in np.flatnonzero(candidates).tolist())
    if not (latches := [latch for latch in found if latch]):
        return stages, []
    cut = [t for latch in latches for t in latch.transistors if extracted.gate[t] == latch.data]
    return find_stages(extracted, cut), latches


def _read_latch(extracted: Extracted, stages: Stages, stage: int) -> Latch | None:
    members = stages.members(stage).tolist()
    if 2 * extracted.is_pmos[members].sum() != len(members):
        return None
    for inverse in set(extracted.gate[members].tolist()):
        if (node := _inverter_input(extracted, stages, inverse)) is None:
            continue
        down, up = (_stacks(extracted, members, node, is_pmos) for is_pmos in (False, True))
        feedback = [
            [gates - {inverse} for gates in side if inverse in gates] for side in (down, up)
        ]
        if len(down) == len(up) == 2 and all(len(side) == 1 for side in feedback):
            ((shut,),), ((opening,),) = feedback
            for data in set().union(*down) - {inverse, shut, opening}:
                if {data, opening} in down and {data, shut} in up and shut != opening:
                    return Latch(data, opening, inverse, shut, node, tuple(members))
    return None


def _ends(extracted: Extracted, transistor: int) -> set[int]:
    return {int(extracted.drain[transistor]), int(extracted.source[transistor])}


def _supply(extracted: Extracted, is_pmos: bool) -> int:
    return extracted.ports.get(POWER if is_pmos else GROUND, -1)


def _inverter_input(extracted: Extracted, stages: Stages, net: int) -> int | None:
    """The input of the plain inverter that drives a net, if one does."""
    if stages.of_net[net] < 0:
        return None
    members = stages.members(stages.of_net[net])
    gates, types = set(extracted.gate[members].tolist()), extracted.is_pmos[members]
    if len(gates) > 1 or types.all() or not types.any():
        return None
    for transistor, is_pmos in zip(members, types, strict=True):
        if _ends(extracted, transistor) != {net, _supply(extracted, is_pmos)}:
            return None
    return gates.pop()


def _stacks(extracted: Extracted, members: list[int], node: int, is_pmos: bool) -> list[set[int]]:
    """The gates of each pair in series from `node` to a supply, with nothing else between them."""
    supply, stacks = _supply(extracted, is_pmos), []
    ends = {transistor: _ends(extracted, transistor) for transistor in members}
    for middle in set().union(*ends.values()) - {node, supply}:
        pair = [transistor for transistor in members if middle in ends[transistor]]
        gates = set(extracted.gate[pair].tolist())
        if (
            len(pair) == len(gates) == 2
            and (extracted.is_pmos[pair] == is_pmos).all()
            and ends[pair[0]] ^ ends[pair[1]] == {node, supply}
        ):
            stacks.append(gates)
    return stacks
