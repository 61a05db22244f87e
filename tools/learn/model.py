"""Terms with signed integer weights, and the modulo perceptron that ranks classes as they do."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from modpla.chip.network import Literal, Network, Output, Readout, Term
from modpla.chip.reference import evaluate
from modpla.chip.words import Regression
from modpla.tools.learn.bits import columns_of, firing_samples
from modpla.tools.learn.loss import add_weights


class Residues(NamedTuple):
    """A network before it has names."""

    readout: Readout
    terms: Sequence[Term]
    moduli: Sequence[int]
    weights: np.ndarray  # terms by outputs
    regression: Regression | None = None
    score_unit: float | None = None  # the logit for one step of a sum, if sums are scores
    classes: np.ndarray | None = None  # the class for each `y`, if that is not `y` itself

    @property
    def extras(self) -> dict[str, float]:
        return {} if self.score_unit is None else {"score_unit": float(f"{self.score_unit:.6g}")}

    def network(self, name: str, inputs: Sequence[str], outputs: Sequence[str] = ()) -> Network:
        if len(outputs) != len(self.moduli):
            outputs = [f"y{j}" for j in range(len(self.moduli))]
        sums = zip(outputs, self.moduli, self.weights.T.tolist(), strict=True)
        parts = tuple(inputs), tuple(self.terms), tuple(Output(*s) for s in sums)
        return Network(name, self.readout, *parts, self.extras, regression=self.regression)

    def classify(self, vectors: np.ndarray) -> np.ndarray:
        y = evaluate(self.network("trial", [str(i) for i in range(vectors.shape[1])]), vectors)
        return y if self.classes is None else self.classes[y]


def side_by_side(parts: Sequence[Residues]) -> Residues:
    """One network with the outputs of all the parts, which share a readout and any equal terms."""
    if len(parts) == 1:
        return parts[0]
    place = {term: t for t, term in enumerate(dict.fromkeys(t for p in parts for t in p.terms))}
    blocks = [np.zeros((len(place), len(part.moduli)), np.int64) for part in parts]
    for block, part in zip(blocks, parts, strict=True):
        block[[place[term] for term in part.terms]] = part.weights
    moduli = [modulus for part in parts for modulus in part.moduli]
    return Residues(parts[0].readout, list(place), moduli, np.hstack(blocks))


@dataclass(frozen=True)
class Model:
    """The class with the highest score wins. With two classes, the first always scores 0."""

    terms: Sequence[np.ndarray]  # of literal codes; the empty term is the bias
    weights: np.ndarray  # terms by classes
    unit: float = 1  # of a score: in logits, or for a regression in the units of its targets
    is_exclusive: bool = False  # whether at most one term fires, beside the bias

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """Classes by samples."""
        columns = columns_of(rows, np.arange(len(rows)))
        kind = float if self.weights.dtype == float else np.int32
        scores = np.zeros((self.weights.shape[1], len(rows)), kind)
        for term, weights in zip(self.terms, self.weights, strict=True):
            add_weights(scores, firing_samples(columns, term, len(rows)), weights)
        return scores

    def bounds(self) -> tuple[int, int]:
        """Scores that no input can fall below or pass."""
        is_bias = np.array([not len(term) for term in self.terms])[:, None]
        bias, weights = (self.weights * is_bias).sum(axis=0), self.weights * ~is_bias
        low, high = weights.clip(max=0), weights.clip(min=0)
        if self.is_exclusive:
            return int((bias + low.min(axis=0)).min()), int((bias + high.max(axis=0)).max())
        return int((bias + low.sum(axis=0)).min()), int((bias + high.sum(axis=0)).max())

    def biased(self, bias: np.ndarray) -> "Model":
        """With these logits added to the classes' scores."""
        steps = bias / self.unit
        return self._plus(np.rint(steps) if len(bias) != 2 else [0, np.ceil(steps[1] - steps[0])])

    def renumbered(self, numbers: np.ndarray, keeps_ties: bool) -> "Model":
        """With class c as class `numbers[c]`. To settle ties as before may take a few low bits."""
        if len(numbers) == 2:
            return replace(self, weights=-self.weights)._plus([0, 1]) if numbers[0] else self
        # Each class must be ahead of the next, unless its new number makes it so.
        leads = np.r_[np.cumsum((np.diff(numbers) < 0)[::-1])[::-1], 0] * keeps_ties
        scale, order = _power_of_two(int(leads[0]) + 1), np.argsort(numbers)
        scaled = replace(self, weights=scale * self.weights[:, order], unit=self.unit / scale)
        return scaled._plus(leads[order])

    def _plus(self, bias: ArrayLike) -> "Model":
        extra = np.zeros(0, np.int64), np.array(bias, np.int64)
        total = summed([*zip(self.terms, self.weights, strict=True), extra])
        return replace(self, terms=total.terms, weights=total.weights)

    def bias_first(self) -> tuple[list[Term], np.ndarray]:
        terms = [(), *(as_term(term) for term in self.terms if len(term))]
        is_bias = np.array([not len(term) for term in self.terms])
        return terms, np.vstack([self.weights[is_bias].sum(axis=0), self.weights[~is_bias]])

    def wrapped(self, low: int, high: int) -> Residues:
        """The smallest power-of-two modulus that decides alike for scores from `low` to `high`."""
        terms, weights = self.bias_first()
        # Factors of two that all weights share would only be idle low bits.
        shared = int(np.bitwise_or.reduce(weights[1:], axis=None))
        step = shared & -shared or 1
        if weights.shape[1] == 2:
            # Shifted so that the second class wins from 0 up; the readout then wants M/4 to 3M/4.
            weights, low, high = weights[:, 1:].copy(), (low - 1) // step, (high - 1) // step
            weights[0] -= 1
            weights //= step
            modulus = max(4, _power_of_two(2 * max(high, 1 - low)))
            weights[0] += modulus // 4
            return Residues(
                Readout.THRESHOLD, terms, [modulus], weights % modulus, None, self.unit * step
            )
        shared = step | int(np.bitwise_or.reduce(weights[0]))
        step = shared & -shared
        weights, low, high = weights // step, low // step, high // step
        modulus = max(2, _power_of_two(high - low + 1))
        weights[0] += (modulus - 1 - high - low) // 2
        moduli = [modulus] * weights.shape[1]
        return Residues(Readout.ARGMAX, terms, moduli, weights % modulus, None, self.unit * step)


def as_regression(model: Model, low: int, high: int, unit: float, zero: float = 0) -> Residues:
    """The sum that cannot wrap, for a model whose single score lies from `low` to `high`.

    The number predicted is `zero + unit * score`.
    """
    terms, weights = model.bias_first()
    weights[0] -= low
    shared = int(np.bitwise_or.reduce(weights, axis=None))
    step = shared & -shared or 1
    modulus = max(2, _power_of_two((high - low) // step + 1))
    scale = Regression(zero + unit * low, unit * step)
    return Residues(Readout.SUM, terms, [modulus], weights // step % modulus, scale)


def summed(pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> Model:
    """The model of these terms and weights, with each distinct term once."""
    totals: dict[tuple[int, ...], np.ndarray] = {}
    for term, weights in pairs:
        key = tuple(sorted(set(term.tolist())))
        totals[key] = totals.get(key, 0) + weights
    kept = {term: weights for term, weights in totals.items() if weights.any() or not term}
    return Model([np.array(term, np.int64) for term in kept], np.array(list(kept.values())))


def describe(network: Network) -> str:
    return repr(network).removeprefix("<Network ").removesuffix(">")


def as_term(codes: Iterable[int]) -> Term:
    return tuple(Literal(int(code) >> 1, bool(code & 1)) for code in sorted(codes))


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
