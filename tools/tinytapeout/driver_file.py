"""The MicroPython file for one tile: `driver.py`, and a subclass with the chip's facts."""

import math
from pathlib import Path
from typing import Any

from modpla.chip.network import Network
from modpla.chip.reference import evaluate
from modpla.chip.tile.pinout import Pinout
from modpla.chip.vector_file import Vectors
from modpla.tools.data.encoding import labels_of
from modpla.tools.tinytapeout.examples import Example, row_encoding


def driver_text(
    network: Network,
    pinout: Pinout,
    vectors: Vectors,
    examples: list[Example],
    module: str,
    wait: int,
) -> str:
    """The self-test tries `vectors` and `examples`. `wait` is in nanoseconds."""
    encoding = row_encoding(network)
    tests = {slot: encoding.inputs[index] for index, slot in pinout.slot_of.items()}
    read = {test.column for test in tests.values()}
    results = evaluate(network, vectors).tolist()
    facts: dict[str, Any] = {
        "MODULE": module,
        "WAIT_US": math.ceil(wait / 1000),
        "INPUTS": [
            (slot, t.column, _text(t.above), t.among, t.missing, t.zero_is_missing, t.bit)
            for slot, t in tests.items()
        ],
        "COLUMNS": list(encoding.columns),
        "WIDTH": encoding.width,
        "CATEGORIES": {c: names for c, names in encoding.categories.items() if c in read},
        "WORDS": {
            column: (word.bits, _text(word.low), _text(word.step), int(word.missing))
            for column, word in encoding.words.items()
        },
        "FLOAT32": encoding.float32,
        "ONLY_BITS": encoding.only_bits,
        "MISSING_MARKS": [mark.lower() for mark in encoding.missing_marks],
        "MISSING_VALUE": _text(encoding.missing_value),
        "ADDRESSES": tuple(pinout.stored_bytes) if pinout.is_loaded else None,
        "Y_BITS": pinout.y_width,
        "LABELS": labels_of(network) or (),
        "REGRESSION": tuple(network.regression or ()),
        "TEST_SLOTS": [(slots_of(pinout, x), y) for x, y in zip(vectors, results, strict=True)],
        "TEST_ROWS": [(tuple(map(str, example.row)), example.y) for example in examples],
    }
    source = Path(__file__).with_name("driver.py").read_text(encoding="utf-8")
    lines = [f"    {name} = {_literal(value)}" for name, value in facts.items()]
    return "\n".join([source, "", "class Chip(Driver):", *lines, ""])


def slots_of(pinout: Pinout, x: Vectors) -> int:
    return sum(int(x[index]) << slot for index, slot in pinout.slot_of.items())


def _text(number: float | None) -> str:
    """As a float in the source, a number would lose digits on the board."""
    return "" if number is None else repr(number)


def _literal(value: Any) -> str:
    """A list becomes a tuple with a line for each item."""
    if isinstance(value, list):
        return "(" + "".join(f"\n        {item!a}," for item in value) + "\n    )" if value else "()"
    return ascii(value)
