"""A scanning network as two ordinary ones, between which its accumulators stand."""

from dataclasses import replace
from math import prod
from typing import NamedTuple

from modpla.chip.network import Literal, Network, Output, Readout
from modpla.chip.scan.geometry import Scan
from modpla.chip.synthesis.addends import choose_addends
from modpla.chip.synthesis.plan import plan_sums


class Stages(NamedTuple):
    step: Network  # from the window's lines and the sums so far, to the sums after one position
    readout: Network  # from the last sums to `y`
    starts: list[int]  # of each sum, before the first position


def stages_of(network: Network, scan: Scan) -> Stages:
    """The sums lie side by side, as in the `y` of a `sum` readout."""
    bits = [(j, place) for j, out in enumerate(network.outputs) for place in range(out.width)]

    def sums_of(first: int) -> list[tuple[Literal, ...]]:
        return [(Literal(first + index),) for index in range(len(bits))]

    def places_of(output: int) -> tuple[int, ...]:
        return tuple(1 << place if j == output else 0 for j, place in bits)

    counted = [t for t, term in enumerate(network.terms) if term]
    step = Network(
        network.name,
        Readout.SUM,
        tuple(map(str, range(len(network.inputs) + len(bits)))),
        (*(network.terms[t] for t in counted), *sums_of(len(network.inputs))),
        tuple(
            replace(output, weights=(*(output.weights[t] for t in counted), *places_of(j)))
            for j, output in enumerate(network.outputs)
        ),
    )
    readout = Network(
        network.name,
        network.readout,
        tuple(f"bit {place} of sum {j}" for j, place in bits),
        tuple(sums_of(0)),
        tuple(replace(out, weights=places_of(j)) for j, out in enumerate(network.outputs)),
    )
    drifts, starts = _free_constants(step), []
    for output, drift in zip(network.outputs, drifts, strict=True):
        bias = sum(w for w, term in zip(output.weights, network.terms, strict=True) if not term)
        starts.append((bias - drift * prod(scan.positions)) % output.modulus)
    outputs = (
        Output(out.name, out.modulus, (*out.weights, drift % out.modulus))
        for out, drift in zip(step.outputs, drifts, strict=True)
    )
    return Stages(replace(step, terms=(*step.terms, ()), outputs=tuple(outputs)), readout, starts)


def _free_constants(step: Network) -> list[int]:
    """What each sum gains at every position, if the adders leave out their constants.

    A negative digit adds its term's complement and a constant. The starts make up for that once.
    """
    constants = [0] * len(step.outputs)
    for places in choose_addends(plan_sums(step)).values():
        for output, digit in places:
            constants[output] -= min(digit, 0)
    return constants
