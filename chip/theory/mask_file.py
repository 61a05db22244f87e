"""Reads the file of a mask perceptron with real weights."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from modpla.chip.fields import inside, refuse
from modpla.chip.network import Network, checked_inputs
from modpla.chip.network_file import FORMAT as NETWORK_FORMAT
from modpla.chip.network_file import (
    MOST_FILE_BYTES,
    check_header,
    parse_document,
    parse_network,
    parse_outputs,
    parse_terms,
)
from modpla.chip.text_file import read_text
from modpla.chip.theory.perceptron import MaskPerceptron, RealOutput, blank_network

FORMAT = "modpla-mask-perceptron"
REQUIRED_KEYS = ("format", "version", "name", "inputs", "terms", "outputs")


def load_mask_perceptron(path: str | Path) -> MaskPerceptron:
    text = read_text(path, MOST_FILE_BYTES)
    return _parse(parse_document(text, path), text, path)


def load_as_network(path: str | Path) -> Network:
    """The network in a file of either format. Real weights are converted exactly."""
    text = read_text(path, MOST_FILE_BYTES)
    document = parse_document(text, path)
    if document["format"] == NETWORK_FORMAT:
        return parse_network(document, path)
    from modpla.chip.theory.exact import exact_conversion

    if document["format"] != FORMAT:
        refuse(f"{path}: format", f"must be {NETWORK_FORMAT!r} or {FORMAT!r}", document["format"])
    perceptron = _parse(document, text, path)
    with inside(path):
        return exact_conversion(perceptron)


def _parse(document: Mapping[str, Any], text: str, source: str | Path) -> MaskPerceptron:
    with inside(source):
        check_header(document, FORMAT, REQUIRED_KEYS)
        if "readout" in document:
            refuse("readout", "must be left out of a mask perceptron", document["readout"])
        outputs = [RealOutput(**o) for o in parse_outputs(document["outputs"], RealOutput._fields)]
        inputs = checked_inputs(document["inputs"])
        terms = parse_terms(document["terms"], inputs)
        blank_network(document["name"], inputs, terms, outputs)
        # Read again with decimals as text, so that a weight loses no digits.
        exact = json.loads(text, parse_float=str)["outputs"]
        return MaskPerceptron(
            document["name"],
            inputs,
            terms,
            tuple(RealOutput(**output) for output in exact),
            {key: value for key, value in document.items() if key not in REQUIRED_KEYS},
        )
