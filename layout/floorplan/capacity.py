"""Refuses a network that is too large for any floor, before the work of finding that out."""

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.network import Network

# Past any of these, the wires need more than the router's largest floor.
MOST_TERMS, MOST_LITERALS, MOST_WEIGHT_BITS = 40_000, 300_000, 400_000


def check_capacity(network: Network) -> None:
    """Only distinct terms count, and only if they have a weight."""
    weights = np.array([output.weights for output in network.outputs], np.int64)
    moduli = np.array([[output.modulus] for output in network.outputs])
    bits = np.minimum(np.bitwise_count(weights), np.bitwise_count(-weights % moduli)).sum(axis=0)
    terms = {frozenset(t): int(n) for t, n in zip(network.terms, bits, strict=True) if n}
    for count, limit, what in (
        (len(terms), MOST_TERMS, "terms"),
        (sum(map(len, terms)), MOST_LITERALS, "literals"),
        (sum(terms.values()), MOST_WEIGHT_BITS, "set bits in its weights"),
    ):
        if count > limit:
            raise InputError(
                f"{network.name} is too large to lay out: it has {count:,} {what}, "
                f"over the limit of {limit:,}"
            )
