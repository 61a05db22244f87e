"""Carries bits from one logic graph to another, or to the same one with some nodes replaced."""

from collections.abc import Mapping

from modpla.sim.proof.logic import FALSE, Logic


class Substitution:
    """Called with a bit of `old`, gives its function in `new`, where `nodes` are other bits.

    In another graph, each remaining free node becomes a free node of that graph.
    """

    def __init__(self, old: Logic, new: Logic, nodes: Mapping[int, int]) -> None:
        self._old, self._new, self._replaced = old, new, nodes
        self._bits = [FALSE]  # by node

    def __call__(self, bit: int) -> int:
        for number in range(len(self._bits), (bit >> 1) + 1):
            self._bits.append(self._carried(number))
        return self._bits[bit >> 1] ^ bit & 1

    def _carried(self, number: int) -> int:
        if number in self._replaced:
            return self._replaced[number]
        kind, before = self._old.nodes[number]
        after = tuple(self._bits[bit >> 1] ^ bit & 1 for bit in before)
        if self._new is self._old and after == before:
            return 2 * number
        return self._new.like(kind, after) if after else self._new.free()


def assuming(logic: Logic, levels: Mapping[int, int]) -> Substitution:
    """Gives each bit as it is while these free bits have these levels."""
    return Substitution(logic, logic, {bit >> 1: level ^ bit & 1 for bit, level in levels.items()})
