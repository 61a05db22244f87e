"""Test vectors that reach what random ones miss."""

import numpy as np
from numpy.typing import NDArray

from modpla.chip.network import Network

RANDOM_VECTORS = 256


def directed_vectors(network: Network, seed: int = 0) -> NDArray[np.uint8]:
    """Vectors that fire each term and miss it by each one literal, then random ones."""
    rng = np.random.default_rng(seed)
    batches = []
    for term in network.terms:
        inputs = [literal.input for literal in term]
        batch = np.tile(
            rng.integers(2, size=len(network.inputs), dtype=np.uint8), (len(term) + 1, 1)
        )
        batch[:, inputs] = [not literal.inverted for literal in term]
        batch[np.arange(len(term)), inputs] ^= 1
        batches.append(batch)
    batches.append(rng.integers(2, size=(RANDOM_VECTORS, len(network.inputs)), dtype=np.uint8))
    return np.concatenate(batches)
