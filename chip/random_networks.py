"""Seeded random networks, for tests and benchmarks."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from modpla.chip.network import Literal, Network, Output, Readout
from modpla.chip.scan.geometry import AXES, PositionTest, Scan, Tap
from modpla.chip.vector_file import Vectors


def random_network(
    seed: int,
    *,
    inputs: int = 8,
    terms: int = 12,
    literals: tuple[int, int] = (0, 4),
    moduli: Sequence[int] = (8, 8),
    readout: Readout | str = Readout.SUM,
    complemented: float = 0.3,
    density: float = 0.8,
    largest_weight: int | None = None,
) -> Network:
    """A network with one output for each of `moduli`.

    A term has between `literals[0]` and `literals[1]` literals, a share `complemented` of them
    inverted. A share `density` of the weights is drawn, from within `largest_weight` of 0 if given.
    """
    rng = random.Random(seed)

    def term() -> tuple[Literal, ...]:
        chosen = rng.sample(range(inputs), min(inputs, rng.randint(*literals)))
        return tuple(Literal(i, rng.random() < complemented) for i in chosen)

    def weight(modulus: int) -> int:
        size = rng.randint(1, largest_weight or modulus - 1) * (rng.random() < density)
        return rng.choice((size, -size)) % modulus

    return Network(
        f"random{seed}",
        Readout(readout),
        tuple(f"in{i}" for i in range(inputs)),
        tuple(term() for _ in range(terms)),
        tuple(
            Output(f"out{j}", modulus, tuple(weight(modulus) for _ in range(terms)))
            for j, modulus in enumerate(moduli)
        ),
    )


def random_vectors(network: Network, count: int, seed: int = 0) -> Vectors:
    return np.random.default_rng(seed).integers(0, 2, (count, network.vector_width), np.uint8)


def shaped_network(shape: str, seed: int) -> Network:
    """A network of one of `SHAPES` or `LARGE_SHAPES`, with all else about it left to the seed."""
    rng = random.Random(f"{shape} {seed}")

    def draw(**fixed: Any) -> Network:
        free: dict = {
            "inputs": rng.randint(2, 16),
            "terms": rng.randint(2, 24),
            "literals": (0, rng.randint(1, 6)),
            "moduli": [2 ** rng.randint(1, 6) for _ in range(rng.randint(1, 4))],
            "readout": rng.choice(list(Readout)),
            "complemented": rng.choice((0, 0.3, 0.5)),
            "largest_weight": rng.choice((None, 2)),
        }
        return random_network(seed, **free | fixed)

    return (SHAPES | LARGE_SHAPES)[shape](draw, rng)


def any_network(seed: int) -> Network:
    """A small network. Successive seeds go through all of `SHAPES`."""
    return shaped_network(list(SHAPES)[seed % len(SHAPES)], seed)


def scanning_network(seed: int) -> Network:
    """`any_network(seed)` behind a window, on a small image or signal."""
    rng, network = random.Random(f"scan {seed}"), any_network(seed)
    if any(o.modulus.bit_count() > 1 and o.width > 20 for o in network.outputs):
        network = shaped_network("other moduli", seed)  # whole sums must fit their accumulators
    frame = rng.choice((1, 1, 2, 4, 5)), rng.randint(2, 9), rng.choice((1, 1, 2, 3))
    window, bits = (rng.randint(1, frame[0]), rng.randint(1, frame[1])), rng.choice((1, 2, 8, 9))

    def source() -> Tap | PositionTest:
        if rng.random() < 0.8:
            return Tap(*map(rng.randrange, (*window, frame[2], 2**bits - 1)))
        axis = rng.randrange(2)
        return PositionTest(AXES[axis], rng.randint(0, frame[axis] - window[axis]))

    return replace(network, scan=Scan(frame, window, bits, tuple(source() for _ in network.inputs)))


def _repeated_terms(network: Network, rng: random.Random) -> Network:
    terms = (rng.choice(network.terms[:3]) * rng.randint(1, 2) for _ in network.terms)
    return replace(network, terms=tuple(terms))


def _contradictory_terms(network: Network, rng: random.Random) -> Network:
    contradiction = (Literal(0), Literal(0, inverted=True))
    terms = (term + contradiction * rng.randint(0, 1) for term in network.terms)
    return replace(network, terms=tuple(terms))


def _identical_outputs(network: Network) -> Network:
    outputs = (replace(network.outputs[0], name=output.name) for output in network.outputs)
    return replace(network, outputs=tuple(outputs))


def _constant_output(network: Network, rng: random.Random) -> Network:
    first, *others = network.outputs
    bias_only = (rng.randrange(first.modulus),) + (0,) * (len(network.terms) - 1)
    outputs = (replace(first, weights=bias_only), *others)
    return replace(network, terms=((), *network.terms[1:]), outputs=outputs)


def _input_in_every_term(network: Network) -> Network:
    return replace(network, terms=tuple((Literal(0), *term) for term in network.terms))


Shape = Callable[[Callable[..., Network], random.Random], Network]
SHAPES: dict[str, Shape] = {
    "plain": lambda draw, _: draw(),
    "one input": lambda draw, _: draw(inputs=1),
    "one term": lambda draw, _: draw(terms=1),
    "no literals": lambda draw, _: draw(literals=(0, 0)),
    "zero weights": lambda draw, _: draw(density=0),
    "repeated terms": lambda draw, rng: _repeated_terms(draw(), rng),
    "contradictory terms": lambda draw, rng: _contradictory_terms(draw(), rng),
    "identical outputs": lambda draw, _: _identical_outputs(draw(moduli=(8, 8, 8))),
    "constant output": lambda draw, rng: _constant_output(draw(), rng),
    "unused inputs": lambda draw, rng: draw(inputs=rng.randint(40, 120), terms=4),
    "long terms": lambda draw, _: draw(inputs=48, terms=6, literals=(10, 48)),
    "many outputs": lambda draw, rng: draw(terms=6, moduli=[4] * rng.randint(9, 40)),
    "parity": lambda draw, rng: draw(moduli=[2] * rng.randint(1, 8)),
    "wide moduli": lambda draw, rng: draw(terms=5, moduli=(2**32, 2 ** rng.randint(7, 32), 2**17)),
    "other moduli": lambda draw, rng: draw(moduli=rng.sample((3, 5, 6, 7, 10, 12, 31, 100), 2)),
    "wide odd modulus": lambda draw, rng: draw(terms=4, moduli=[rng.randrange(2**8 + 1, 2**32, 2)]),
}
LARGE_SHAPES: dict[str, Shape] = {
    "term of 500 literals": lambda draw, _: draw(inputs=600, terms=3, literals=(500, 500)),
    "input in 2,000 terms": lambda draw, _: _input_in_every_term(
        draw(inputs=64, terms=2000, literals=(2, 3), moduli=[2], density=1, largest_weight=1)
    ),
}
