"""Each class's score, from the sums that the chip decides by."""

from typing import Any

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.fields import as_number
from modpla.chip.network import Network, Readout
from modpla.chip.progress import Progress, silent
from modpla.chip.reference import evaluate, sums
from modpla.tools.data.encoding import labels_of
from modpla.tools.data.rows import encode_rows

SURE = 8.0  # the lead in logits of a class that a rule names without giving scores


def score_unit_of(network: Network) -> float | None:
    """The logit for one step of a sum. Only sums that cannot wrap have one."""
    unit = network.extras.get("score_unit")
    is_one_bit = network.readout == Readout.THRESHOLD and len(network.outputs) == 1
    if unit is None or not (is_one_bit or network.readout == Readout.ARGMAX):
        return None
    return abs(as_number(unit, "score_unit"))


def class_scores(network: Network, data: Any, note: Progress = silent) -> np.ndarray:
    """Logits, rows by classes, around a mean of 0. A row's first largest is the chip's class."""
    labels, unit = labels_of(network), score_unit_of(network)
    is_argmax = network.readout == Readout.ARGMAX
    if network.regression or not (labels or is_argmax or network.y_width == 1):
        raise InputError(f"{network.name} gives no classes, and so has no scores for them")
    vectors = encode_rows(network, data, note)
    if unit is None:
        note("this network's sums may wrap and are no scores, so its class gets a fixed lead")
        count = len(labels) if labels else len(network.outputs) if is_argmax else 2
        scores = SURE * (evaluate(network, vectors)[:, None] == np.arange(count))
    elif is_argmax:
        scores = unit * sums(network, vectors)
    else:
        # The second class wins from a quarter of the modulus, and the margin spans all of it.
        modulus = network.outputs[0].modulus
        steps = (sums(network, vectors) + modulus // 4 - 1) % modulus - modulus // 2 + 1
        scores = unit * (steps + 0.5) * np.array([0, 1])
    return scores - scores.mean(axis=1, keepdims=True)
