"""Puts questions about a logic graph to a SAT solver."""

from collections.abc import Iterator
from itertools import combinations, product

from pysat.solvers import Solver

from modpla.sim.proof.errors import Unproved
from modpla.sim.proof.logic import TRUE, Kind, Logic, Node

_MOST_CONFLICTS = 30_000


def satisfy(logic: Logic, goal: int) -> set[int] | None:
    """The nodes that are 1 in some case where the goal is."""
    clauses = [[TRUE], [goal]]
    needed = {goal >> 1}
    for number in range(goal >> 1, 0, -1):
        if number in needed and (node := logic.nodes[number]).bits:
            needed.update(bit >> 1 for bit in node.bits)
            clauses += _definition(2 * number, node)
    with Solver("cadical195") as solver:
        for clause in clauses:
            solver.add_clause([-(bit >> 1) - 1 if bit & 1 else (bit >> 1) + 1 for bit in clause])
        solver.conf_budget(_MOST_CONFLICTS)
        if (satisfiable := solver.solve_limited()) is None:
            raise Unproved(f"the SAT solver gave up after {_MOST_CONFLICTS:,} conflicts")
        return {v - 1 for v in solver.get_model() if v - 1 in needed} if satisfiable else None


def are_equal(logic: Logic, a: int, b: int) -> bool:
    return a == b or satisfy(logic, logic.function(0b0110, (a, b))) is None


def _definition(out: int, node: Node) -> Iterator[list[int]]:
    if node.kind is Kind.AND:
        yield [out, *(bit ^ 1 for bit in node.bits)]
        yield from ([out ^ 1, bit] for bit in node.bits)
    elif node.kind is Kind.MAJORITY:
        for (a, b), value in product(combinations(node.bits, 2), (0, 1)):
            yield [a ^ value, b ^ value, out ^ value ^ 1]
    else:
        for values in product((0, 1), repeat=len(node.bits)):
            unless = [bit ^ value for bit, value in zip(node.bits, values, strict=True)]
            yield [*unless, out ^ 1 ^ sum(values) & 1]
