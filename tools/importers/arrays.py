"""Plain arrays of masks and weights, and the clauses of Tsetlin machines."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.fields import refuse
from modpla.chip.network import MOST_INPUTS, MOST_TERMS, Literal, Readout, Term
from modpla.chip.theory.conversion import Conversion, convert
from modpla.chip.theory.perceptron import MaskPerceptron, RealOutput
from modpla.tools.data.encoding import Test
from modpla.tools.data.labels import saved_labels
from modpla.tools.data.rows import bit_rows
from modpla.tools.importers.conversion import convert_ensemble
from modpla.tools.importers.ensemble import Ensemble
from modpla.tools.learn.model import Residues, describe

WEIGHT_KEYS = ("weights", "weights_by_output", "weights_by_term")
OPTIONAL_KEYS = ("complements", "bias", "modulus", "readout", "inputs", "labels")
KEYS = ("masks", "clauses", *WEIGHT_KEYS, *OPTIONAL_KEYS)


def from_arrays(
    arrays: Mapping[str, Any], data: Any = None, *, name: str = "model", bits: int | None = None
) -> Conversion:
    """`masks` or `clauses`, with `weights`; docs/convert.md lists every key."""
    given = {key: np.asarray(value) for key, value in arrays.items()}
    for key in given.keys() - set(KEYS):
        refuse("arrays", f"each must be one of {', '.join(KEYS)}", key)
    plain, inverted = _masks(given)
    weights = _weights(given, len(plain))
    if "clauses" in given:  # a Tsetlin machine's empty clause has no vote
        weights[~(plain | inverted).any(axis=1)] = 0
    bias = _numbers(given, "bias").ravel() if "bias" in given else np.zeros(1)
    if len(bias) not in (1, weights.shape[1]):
        raise InputError(f"bias: there are {len(bias)}, but {weights.shape[1]} outputs")
    weights = np.vstack([np.broadcast_to(bias, weights.shape[1]), weights])
    terms: list[Term] = [()]
    for masks in np.stack([plain, inverted], axis=2):
        terms.append(tuple(Literal(i, bool(no)) for i, no in np.argwhere(masks).tolist()))
    inputs = [
        str(n) for n in np.ravel(given.get("inputs", [f"x{i}" for i in range(plain.shape[1])]))
    ]
    if len(inputs) != plain.shape[1]:
        raise InputError(f"inputs: there are {len(inputs)} names, but {plain.shape[1]} inputs")
    is_vote = weights.shape[1] > 1 and "modulus" not in given
    readout: Any = str(given.get("readout", Readout.ARGMAX if is_vote else Readout.THRESHOLD))
    extras = {"labels": saved_labels(given["labels"].ravel())} if "labels" in given else {}
    if "modulus" in given:
        moduli = _numbers(given, "modulus").ravel()
        if len(moduli) not in (1, weights.shape[1]) or moduli.min() < 2 or (weights % 1).any():
            raise InputError("modulus: needs integer weights, and 2 or more for each output")
        moduli = np.broadcast_to(moduli, weights.shape[1])
        network = Residues(readout, terms, moduli.tolist(), weights % moduli).network(name, inputs)
        return Conversion(
            replace(network, extras=extras), 0.0, f"{describe(network)}\nTaken as given"
        )
    if readout == Readout.THRESHOLD:
        outputs = tuple(RealOutput(f"y{j}", w) for j, w in enumerate(weights.T.tolist()))
        perceptron = MaskPerceptron(name, tuple(inputs), tuple(terms), outputs, extras)
        return convert(
            perceptron, bits=bits, vectors=None if data is None else bit_rows(inputs, data)
        )
    if readout != Readout.ARGMAX or weights.shape[1] < 2:
        refuse("readout", "without a modulus, must be threshold, or argmax of several", readout)
    columns = inputs if "inputs" in given else len(inputs)
    ensemble = Ensemble(columns, weights[0], only_bits=True, labels=extras.get("labels"))
    for term, scores in zip(terms[1:], weights[1:], strict=True):
        path = {Test(column=i, above=0.5): not no for i, no in term}
        if len(path) == len(term):  # or else it holds an input and its complement
            ensemble.groups.append([(path, scores)])
    return convert_ensemble(ensemble, name, data, bits)


def _numbers(given: dict[str, np.ndarray], key: str) -> np.ndarray:
    array = given[key]
    if (
        array.dtype.kind not in "biuf"
        or not array.size
        or not (abs(array) < np.float64(2**53)).all()
    ):
        raise InputError(f"{key}: must hold finite numbers, below 2^53")
    return array


def _masks(given: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Terms by inputs: where an input is a literal, and where its complement is."""
    if ("masks" in given) == ("clauses" in given):
        raise InputError("needs either an array masks or an array clauses")
    key = "masks" if "masks" in given else "clauses"
    masks = _numbers(given, key)
    if masks.ndim == 3:
        masks = masks.reshape(-1, masks.shape[2])
    if masks.ndim != 2 or len(masks) >= MOST_TERMS or masks.shape[1] > 2 * MOST_INPUTS:
        raise InputError(f"{key}: must be terms by inputs, within the limits, not {masks.shape}")
    if key == "clauses":
        if masks.shape[1] % 2 or not np.isin(masks, (0, 1)).all():
            raise InputError("clauses: needs a 0 or 1 for each input, then for each complement")
        return masks[:, : masks.shape[1] // 2] == 1, masks[:, masks.shape[1] // 2 :] == 1
    complements = _numbers(given, "complements") if "complements" in given else 0 * masks
    if complements.size != masks.size or not np.isin(complements, (0, 1)).all():
        raise InputError("complements: must be like masks, with only 0 and 1")
    if not np.isin(masks, (-1, 0, 1)).all():
        raise InputError("masks: must hold 1 for an input, -1 for its complement and 0 for neither")
    return masks == 1, (masks == -1) | (complements.reshape(masks.shape) == 1)


def _weights(given: dict[str, np.ndarray], terms: int) -> np.ndarray:
    """Terms by outputs."""
    keys = [key for key in WEIGHT_KEYS if key in given]
    if len(keys) != 1:
        raise InputError("needs one array of weights")
    weights = _numbers(given, keys[0])
    # Through their text, single-precision weights keep the short decimals they stand for.
    weights = np.atleast_2d(
        weights.astype(str if weights.dtype == np.float32 else float).astype(float)
    )
    shape = given.get("masks", given.get("clauses", weights)).shape
    if len(shape) == 3 and weights.shape == shape[:2]:  # each class has terms of its own
        return weights.reshape(-1, 1) * np.eye(shape[0]).repeat(shape[1], axis=0)
    readings = {"weights_by_output": weights.T, "weights_by_term": weights}
    fits = [w for key, w in readings.items() if len(w) == terms and keys[0] in ("weights", key)]
    if weights.ndim != 2 or not fits:
        raise InputError(f"{keys[0]}: needs one for each of {terms} terms, not {weights.shape}")
    if not np.array_equal(fits[0], fits[-1]):
        raise InputError(
            "weights: a square array can be read two ways; "
            "name it weights_by_output or weights_by_term, for what a row is"
        )
    return fits[0].copy()
