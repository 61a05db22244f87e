"""Test vectors that reach what random ones miss: long terms, and the readout's boundaries."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from modpla.chip.network import Network, Readout
from modpla.chip.reference import read_out, sums
from modpla.chip.vector_file import Vectors
from modpla.sim.frames import directed_frames
from modpla.sim.word_vectors import as_inputs, edge_vectors

RANDOM_VECTORS = 256
# Past these, a random sample of the terms or of the outputs is tested.
MOST_TERM_VECTORS, MOST_BYTES = 1 << 16, 1 << 27
MOST_OUTPUTS = 32

_BACKGROUNDS = 24  # tried for each term
_MUTANTS = 24  # in each round of the search for a boundary
_ROUNDS, _PATIENCE = 64, 10  # the most rounds in all, and without coming nearer


class _Goal(NamedTuple):
    """An output's sum is `value`; or, given a rival, is largest and leads that by `value`."""

    output: int
    value: int
    rival: int = -1


class _Masks(NamedTuple):
    """Rows for some terms: which inputs each reads, and the values that fire it."""

    terms: NDArray[np.int64]
    reads: NDArray[np.bool_]
    fires: Vectors


def directed_vectors(network: Network, seed: int = 0) -> Vectors:
    """Vectors that fire each term, miss it by each literal, seek the boundaries, or are random."""
    if network.scan:
        return directed_frames(network, network.scan, seed)
    rng = np.random.default_rng(seed)
    masks = _masks(network, rng)
    density = np.where(np.arange(RANDOM_VECTORS) % 2, 0.5, np.linspace(0, 1, RANDOM_VECTORS))
    random = (rng.random((RANDOM_VECTORS, len(network.inputs))) < density[:, None]).view(np.uint8)
    if not len(masks.terms):
        return random
    boundaries = _seek(network, _goals(network, rng), masks, random, rng)
    fired = _fire(network, masks, np.concatenate([boundaries, random[: len(boundaries)]]), rng)
    terms, inputs = np.nonzero(masks.reads)
    missed = fired[terms]
    missed[np.arange(len(terms)), inputs] ^= 1
    return np.concatenate(
        [fired, missed, edge_vectors(network, masks.terms, fired), boundaries, random]
    )


def _masks(network: Network, rng: Generator) -> _Masks:
    cubes = [as_inputs(network, t, rng) if network.comparisons else t for t in network.terms]
    lengths = np.array([len(cube) for cube in cubes], np.int64)
    order = rng.permutation(np.flatnonzero(lengths))
    most = min(MOST_TERM_VECTORS, MOST_BYTES // len(network.inputs))
    terms = np.sort(order[np.cumsum(lengths[order] + 1) <= most])
    reads = np.zeros((len(terms), len(network.inputs)), bool)
    fires = np.zeros(reads.shape, np.uint8)
    for row, term in enumerate(terms):
        for source, inverted in cubes[term]:
            reads[row, source], fires[row, source] = True, not inverted
    return _Masks(terms, reads, fires)


def _goals(network: Network, rng: Generator) -> list[_Goal]:
    goals = []
    count = len(network.outputs)
    for output in sorted(rng.permutation(count)[:MOST_OUTPUTS].tolist()):
        modulus = network.outputs[output].modulus
        values = {0, modulus - 1}
        if network.readout == Readout.THRESHOLD:
            first, last = -(-modulus // 4), 3 * modulus // 4
            values |= {first - 1, first, last, (last + 1) % modulus}
        goals += [_Goal(output, value) for value in sorted(values)]
        if network.readout == Readout.ARGMAX:
            rivals = sorted({(output - 1) % count, (output + 1) % count} - {output})
            goals += [_Goal(output, lead, rival) for rival in rivals for lead in (0, 1)]
    return goals


def _distances(network: Network, goals: NDArray[np.int64], vectors: Vectors) -> NDArray[np.int64]:
    """How far each vector is from the goal in the same row."""
    output, value, rival = goals.T
    totals, rows = sums(network, vectors), np.arange(len(vectors))
    own = totals[rows, output]
    modulus = np.array([output.modulus for output in network.outputs])[output]
    around = np.minimum((own - value) % modulus, (value - own) % modulus)
    from_tie = np.abs(own - totals[rows, rival] - value) + totals.max(axis=1) - own
    return np.where(rival < 0, around, from_tie)


def _seek(
    network: Network, goals: Sequence[_Goal], masks: _Masks, starts: Vectors, rng: Generator
) -> Vectors:
    """For each goal, the nearest vector that a hill climb finds. A move fires or spoils a term."""
    table = np.array(goals, np.int64)
    best = starts[rng.integers(len(starts), size=len(goals))]
    distances = _distances(network, table, best)
    idle = np.zeros(len(goals), np.int64)
    for _ in range(_ROUNDS):
        if not len(unmet := np.flatnonzero((distances > 0) & (idle < _PATIENCE))):
            break
        mutants = best[unmet].repeat(_MUTANTS, axis=0)
        # The second move, made by half of the mutants, gets them out of shallow traps.
        for moving in mutants, mutants[::2]:
            rows = rng.integers(len(masks.terms), size=len(moving))
            spoilt = rng.integers(2, size=(len(moving), 1), dtype=np.uint8)
            noise = spoilt & rng.integers(2, size=moving.shape, dtype=np.uint8)
            np.copyto(moving, masks.fires[rows] ^ noise, where=masks.reads[rows])
        found = _distances(network, table[unmet].repeat(_MUTANTS, axis=0), mutants)
        nearest = found.reshape(-1, _MUTANTS).argmin(axis=1) + _MUTANTS * np.arange(len(unmet))
        idle[unmet] = np.where(found[nearest] < distances[unmet], 0, idle[unmet] + 1)
        kept = found[nearest] <= distances[unmet]
        best[unmet[kept]], distances[unmet[kept]] = mutants[nearest[kept]], found[nearest[kept]]
    return best


def _fire(network: Network, masks: _Masks, backgrounds: Vectors, rng: Generator) -> Vectors:
    """Fires each term, if possible on a background where its weights decide `y`."""
    weights = np.array([output.weights for output in network.outputs], np.int64).T[masks.terms]
    moduli = np.array([output.modulus for output in network.outputs])
    fired = np.empty_like(masks.fires)
    hidden = np.arange(len(fired))
    for _ in range(_BACKGROUNDS):
        chosen = backgrounds[rng.integers(len(backgrounds), size=len(hidden))]
        fired[hidden] = np.where(masks.reads[hidden], masks.fires[hidden], chosen)
        totals = sums(network, fired[hidden])
        without = (totals - weights[hidden]) % moduli
        if not len(hidden := hidden[read_out(network, totals) == read_out(network, without)]):
            break
    return fired
