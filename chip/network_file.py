"""Reads and writes the network file."""

import json
from pathlib import Path

from modpla.chip.network import Literal, Network, Output, Readout

FORMAT = "modpla-network"
VERSION = 1
REQUIRED_KEYS = ("format", "version", "name", "readout", "inputs", "terms", "outputs")


def load_network(path: str | Path) -> Network:
    document = json.loads(Path(path).read_bytes())
    index = {name: i for i, name in enumerate(document["inputs"])}
    return Network(
        document["name"],
        Readout(document["readout"]),
        tuple(document["inputs"]),
        tuple(
            tuple(Literal(index[name.removeprefix("~")], name.startswith("~")) for name in term)
            for term in document["terms"]
        ),
        tuple(Output(o["name"], o["modulus"], tuple(o["weights"])) for o in document["outputs"]),
        {key: value for key, value in document.items() if key not in REQUIRED_KEYS},
    )


def save_network(network: Network, path: str | Path) -> None:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "name": network.name,
        "readout": network.readout,
        "inputs": network.inputs,
        "terms": [
            ["~" * literal.inverted + network.inputs[literal.input] for literal in term]
            for term in network.terms
        ],
        "outputs": [vars(output) for output in network.outputs],
        **network.extras,
    }
    Path(path).write_text(json.dumps(document) + "\n", encoding="utf-8")


def parse_network(document: dict, source: str = "network") -> Network:
    index = {name: i for i, name in enumerate(document["inputs"])}
    return Network(
        document["name"],
        Readout(document["readout"]),
        tuple(document["inputs"]),
        tuple(
            tuple(Literal(index[name.removeprefix("~")], name.startswith("~")) for name in term)
            for term in document["terms"]
        ),
        tuple(Output(o["name"], o["modulus"], tuple(o["weights"])) for o in document["outputs"]),
        {key: value for key, value in document.items() if key not in REQUIRED_KEYS},
    )
