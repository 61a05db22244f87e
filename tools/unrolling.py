"""Writes a scanning network out as an ordinary one, with a term for each position."""

from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.fields import inside
from modpla.chip.network import MOST_TERMS, Literal, Network, Term
from modpla.chip.network_file import load_network
from modpla.chip.scan.geometry import Scan, Tap
from modpla.chip.theory.conversion import Conversion
from modpla.tools.data.encoding import Encoding, Test
from modpla.tools.data.frames import frame_shape, sampling_of
from modpla.tools.learn.model import describe

# Which value of the frame is compared, with what, and whether the result is inverted.
Comparison = tuple[int, int, bool]


def unroll(network: Network) -> Network:
    """The ordinary network that gives the same `y` for the same raw frames."""
    if not (scan := network.scan):
        raise InputError("only a scanning network can be unrolled, and this one does not scan")
    sampling = sampling_of(network, scan)
    weights = np.array([output.weights for output in network.outputs], np.int64).T
    totals: defaultdict[frozenset[Comparison], np.ndarray | int] = defaultdict(int)
    for term, term_weights in zip(network.terms, weights, strict=True):
        for copy in _copies(scan, term) if term_weights.any() else ():
            totals[copy] = totals[copy] + term_weights
        if len(totals) > MOST_TERMS:
            raise InputError(f"unrolled, the network would pass the limit of {MOST_TERMS:,} terms")
    compared = sorted({(value, above) for term in totals for value, above, _ in term}) or [(0, 0)]
    input_of = {comparison: index for index, comparison in enumerate(compared)}
    edges = [sampling.edges(channel, scan.bits) for channel in range(scan.frame[2])]
    encoding = Encoding(
        shape=frame_shape(scan),
        inputs=tuple(Test(column=v, above=edges[v % len(edges)][above]) for v, above in compared),
        label_position=sampling.label_position,
    )
    by_output = np.reshape(list(totals.values()), (-1, len(network.outputs))).T.astype(np.int64)
    return Network(
        network.name,
        network.readout,
        tuple(f"{value}>{above}" for value, above in compared),  # short, as each recurs so often
        tuple(tuple(Literal(input_of[v, k], no) for v, k, no in sorted(term)) for term in totals),
        tuple(
            replace(output, weights=(column % output.modulus).tolist())
            for output, column in zip(network.outputs, by_output, strict=True)
        ),
        {key: value for key, value in network.extras.items() if key != "sampling"}
        | {"encoding": encoding.saved()},
        regression=network.regression,
    )


def unroll_file(path: str | Path, name: str | None = None) -> Conversion:
    network = load_network(path)
    with inside(path):
        unrolled = unroll(replace(network, name=name or network.name))
    return Conversion(unrolled, 0.0, f"{describe(unrolled)}\nEqual on every frame")


def _copies(scan: Scan, term: Term) -> list[frozenset[Comparison]]:
    """The term at each position that passes its tests. The bias has just one copy."""
    if not term:
        return [frozenset()]
    _, width, channels = scan.frame
    taps = [
        ((tap.row * width + tap.column) * channels + tap.channel, tap.above, inverted)
        for index, inverted in term
        if isinstance(tap := scan.inputs[index], Tap)
    ]
    origins = ((row * width + column) * channels for row, column in product(*scan.spans(term)))
    return [frozenset((origin + v, above, no) for v, above, no in taps) for origin in origins]
