"""Fits a network into an array or a programmable chip of a given size."""

from collections.abc import Set
from dataclasses import replace

import numpy as np
from scipy.linalg import qr

from modpla.chip.errors import InputError
from modpla.chip.hdl.image import needed_size
from modpla.chip.network import Network
from modpla.chip.progress import Progress
from modpla.tools.data.dataset import Dataset
from modpla.tools.learn.flat import FlatFitting
from modpla.tools.learn.model import Model, Residues
from modpla.tools.learn.settings import TrainOptions

COARSER = 0.85  # each step, of weights whose sums take too many bits
JUDGING_SAMPLES = 4000


class SizedFitting(FlatFitting):
    """The learners keep to the terms. Inputs are withdrawn, and weights rounded, until it fits."""

    def __init__(
        self,
        samples: Dataset,
        name: str,
        options: TrainOptions,
        progress: Progress,
        kept: Set[str] | None = None,
    ) -> None:
        assert options.size
        self._most_inputs, terms, self._most_bits = options.size
        options = replace(options, max_terms=min(options.max_terms or terms, terms))
        super().__init__(samples, name, options, progress, kept)
        if not self.encoding and len(self._names) > self._most_inputs:
            raise InputError(f"the function has {len(self._names)} inputs, more than the chip")

    def learn(self) -> Network:
        network = super().learn()
        if len(network.inputs) > self._most_inputs:
            # Withdrawing half at a time lets the rest make up for those that went.
            count = max(self._most_inputs, len(network.inputs) // 2)
            kept = set(self._most_useful(network)[:count])
            fewer = SizedFitting(self._samples, self._name, self._options, self._progress, kept)
            network = fewer.learn()
            self.learners = fewer.learners
        if (bits := needed_size(network).output_bits) > self._most_bits:
            raise InputError(
                f"the sums need {bits} output bits, but the chip has {self._most_bits}"
            )
        return network

    def _most_useful(self, network: Network) -> list[str]:
        """Its inputs, each next the one that adds most to those before: a near copy adds little."""
        index = {name: column for column, name in enumerate(self._names)}
        rows = self._vectors[:: 1 + len(self._vectors) // JUDGING_SAMPLES]
        bits = rows[:, [index[name] for name in network.inputs]]
        _, order = qr((bits - bits.mean(axis=0)) * _stakes(network), mode="r", pivoting=True)
        return [network.inputs[column] for column in order]

    def _residues(self, fit: Model | Residues) -> Residues:
        residues, scale = super()._residues(fit), 1.0
        share = self._most_bits // len(self.learners)
        while isinstance(fit, Model) and sum(m.bit_length() - 1 for m in residues.moduli) > share:
            scale *= COARSER
            weights = np.rint(scale * fit.weights).astype(np.int64)
            live = [t for t, term in enumerate(fit.terms) if weights[t].any() or not len(term)]
            if not any(len(fit.terms[t]) for t in live):
                break
            terms = [fit.terms[t] for t in live]
            coarse = replace(fit, terms=terms, weights=weights[live], unit=fit.unit / scale)
            residues = super()._residues(coarse)
        return residues


def _stakes(network: Network) -> np.ndarray:
    """For each input, its share of the weights of the terms that read it."""
    totals = np.zeros(len(network.inputs))
    for t, term in enumerate(network.terms):
        size = sum(min(o.weights[t], o.modulus - o.weights[t]) for o in network.outputs)
        for literal in term:
            totals[literal.input] += size / len(term)
    return totals
