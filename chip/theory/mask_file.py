"""Reads the file of a mask perceptron with real weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from modpla.chip.fields import inside, refuse
from modpla.chip.network import Network, checked_inputs
from modpla.chip.network_file import FORMAT as NETWORK_FORMAT
from modpla.chip.network_file import (
    check_header,
    parse_network,
    parse_outputs,
    parse_terms,
    read_document,
)
from modpla.chip.theory.perceptron import MaskPerceptron, RealOutput

FORMAT = "modpla-mask-perceptron"
REQUIRED_KEYS = ("format", "version", "name", "inputs", "terms", "outputs")


class _Decimal(float):
    """A float that still prints as it stood in the file, so that a weight loses no digits."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


def load_mask_perceptron(path: str | Path) -> MaskPerceptron:
    return _parse(read_document(path, _Decimal), path)


def load_as_network(path: str | Path) -> Network:
    """The network in a file of either format. Real weights are converted exactly."""
    document = read_document(path, _Decimal)
    if document["format"] == NETWORK_FORMAT:
        return parse_network(document, path)
    from modpla.chip.theory.exact import exact_conversion

    if not is_mask_perceptron(document):
        refuse(f"{path}: format", f"must be {NETWORK_FORMAT!r} or {FORMAT!r}", document["format"])
    perceptron = _parse(document, path)
    with inside(path):
        return exact_conversion(perceptron)


def is_mask_perceptron(document: Mapping[str, Any]) -> bool:
    return document.get("format") == FORMAT


def _parse(document: Mapping[str, Any], source: str | Path) -> MaskPerceptron:
    with inside(source):
        check_header(document, FORMAT, REQUIRED_KEYS)
        if "readout" in document:
            refuse("readout", "must be left out of a mask perceptron", document["readout"])
        outputs = parse_outputs(document["outputs"], RealOutput._fields)
        inputs = checked_inputs(document["inputs"])
        return MaskPerceptron(
            document["name"],
            inputs,
            parse_terms(document["terms"], inputs),
            tuple(RealOutput(**output) for output in outputs),
            {key: value for key, value in document.items() if key not in REQUIRED_KEYS},
        )
