"""A model's weights, as they are and rounded to a network."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csc_array

from modpla.chip.errors import InputError
from modpla.chip.network import Network
from modpla.tools.data.encoding import with_encoding
from modpla.tools.data.words import on_words
from modpla.tools.importers.ensemble import REGRESSION, Ensemble
from modpla.tools.importers.samples import raw_frame
from modpla.tools.learn.bits import columns_of, firing_samples, pack_rows
from modpla.tools.learn.model import Model, as_regression, summed

MOST_BITS = 30
FLOAT_ERROR = 1e-5  # of a library's sums, as a share of the largest that they can be


class Rounder:
    """Holds a term for the bias and for each leaf, with a weight for each class or one in all."""

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble, self.is_regression = ensemble, ensemble.task == REGRESSION
        self.encoding, place = ensemble.encoding()
        self._terms, scores = [np.zeros(0, np.int64)], [np.array(ensemble.bias, float)]
        self.groups = []
        for group in ensemble.groups:
            self.groups.append(slice(len(scores), len(scores) + len(group)))
            for path, leaf in group:
                codes = [2 * place[test] + 1 - bit for test, bit in path.items()]
                self._terms.append(np.array(codes, np.int64))
                scores.append(leaf)
        self._scores = np.array(scores, float)
        if not np.isfinite(self._scores).all():
            raise InputError("a weight is not a finite number")
        self.float_error = FLOAT_ERROR * self._reach()
        self._scores = self._against_first(self._scores)
        self._zero = self._take_out_offset() if self.is_regression else 0.0
        # A power of two, so that weights that are integers or votes come out exact.
        self._unit = 2.0 ** np.ceil(np.log2(abs(self._scores[1:]).max(initial=0) or 1))
        spare_bits = int(np.ceil(np.log2(1 + self._reach() / self._unit)))
        self.most_bits = max(0, MOST_BITS - 1 - spare_bits)

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """The unrounded model's scores: rows by classes."""
        scores = Model(self._terms, self._scores).scores(self._packed(rows)).T + self._zero
        if self.ensemble.slopes is not None:
            scores += np.nan_to_num(rows) @ self._against_first(self.ensemble.slopes)
        return scores

    def rounded_scores(self, firings: csc_array, bits: int) -> np.ndarray:
        return firings @ self._weights(bits) * (self._unit / 2**bits) + self._zero

    def outcomes(self, scores: np.ndarray) -> np.ndarray:
        """Each row's class or number."""
        return scores[:, 0] if self.is_regression else scores.argmax(axis=1)

    def firings(self, rows: np.ndarray) -> csc_array:
        """Rows by terms."""
        columns = columns_of(self._packed(rows), np.arange(len(rows)))
        fired = [firing_samples(columns, term, len(rows)).copy() for term in self._terms]
        starts, samples = np.cumsum([0, *map(len, fired)]), np.concatenate(fired)
        return csc_array((np.ones(len(samples), np.int8), samples, starts), (len(rows), len(fired)))

    def network(self, bits: int, name: str) -> Network:
        weights = self._weights(bits)
        low, high = weights[0].copy(), weights[0].copy()
        for group in (weights[span] for span in self.groups):
            low += group.min(axis=0) if len(group) > 1 else group[0].clip(max=0)
            high += group.max(axis=0) if len(group) > 1 else group[0].clip(min=0)
            if len(group) > 1:  # one leaf always fires, so the commonest score can go to the bias
                values, counts = np.unique(group, axis=0, return_counts=True)
                common = values[counts.argmax()] if counts.max() > 1 else 0
                weights[0] += common
                group -= common
        model = replace(summed(zip(self._terms, weights, strict=True)), unit=self._unit / 2**bits)
        reach = int(low.min()), int(high.max())
        if self.is_regression:
            residues = as_regression(model, *reach, float(self._unit / 2**bits), self._zero)
        else:
            residues = model.wrapped(*reach)
        labels = {"labels": list(self.ensemble.labels)} if self.ensemble.labels else {}
        network = replace(
            residues.network(name, self.encoding.input_names()),
            extras={"encoding": self.encoding.saved()} | labels | residues.extras,
        )
        if self.encoding.words:
            return on_words(network, self.encoding)
        has_idle_inputs = self.ensemble.keeps_columns or self.ensemble.only_bits
        return network if has_idle_inputs else with_encoding(network, self.encoding)

    def _against_first(self, scores: np.ndarray) -> np.ndarray:
        """Of two classes, the first always scores 0."""
        if self.is_regression or scores.shape[1] > 2:
            return scores
        margins = scores[:, -1] - scores[:, 0] * (scores.shape[1] - 1)
        return np.column_stack([0 * margins, margins])

    def _take_out_offset(self) -> float:
        """What every prediction shares needs no bits on the chip."""
        offset, self._scores[0] = self._scores[0, 0], 0
        for span in self.groups:
            if span.stop - span.start > 1 or not len(self._terms[span.start]):
                offset += (least := self._scores[span].min())
                self._scores[span] -= least
        return float(offset)

    def _reach(self) -> float:
        return abs(self._scores[0]).max() + sum(abs(self._scores[g]).max() for g in self.groups)

    def _weights(self, bits: int) -> np.ndarray:
        return np.rint(self._scores * (2**bits / self._unit)).astype(np.int64)

    def _packed(self, rows: np.ndarray) -> np.ndarray:
        return pack_rows(self.encoding.encode(raw_frame(self.ensemble, rows)))
