"""The MicroPython file for one tile: `driver.py`, and a subclass with the chip's facts."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from modpla.chip.hdl.image import group_width
from modpla.chip.network import Network
from modpla.chip.reference import evaluate
from modpla.chip.scan.geometry import Scan
from modpla.chip.tile.pinout import Pinout
from modpla.chip.tile.programmable import ProgrammablePinout
from modpla.chip.tile.scanning import DONE, StreamPinout
from modpla.chip.vector_file import Vectors
from modpla.tools.data.encoding import labels_of
from modpla.tools.data.frames import sampling_of
from modpla.tools.tinytapeout.driver import spelling_of
from modpla.tools.tinytapeout.examples import Example, row_encoding


def driver_text(
    network: Network,
    pinout: Pinout | StreamPinout,
    vectors: Vectors,
    examples: list[Example],
    module: str,
    wait: int,
) -> str:
    """The self-test tries `vectors` and `examples`. `wait` is in nanoseconds."""
    tested = zip(vectors, evaluate(network, vectors).tolist(), strict=True)
    facts: dict[str, Any] = {
        "MODULE": module,
        "WAIT_US": math.ceil(wait / 1000),
        "WIDTH": row_encoding(network).width,
        "Y_BITS": pinout.y_width,
        "LABELS": labels_of(network) or (),
        "REGRESSION": tuple(network.regression or ()),
    }
    if isinstance(pinout, StreamPinout):
        base, facts = "ScanningDriver", facts | _frame_facts(network, pinout.scan)
    else:
        base, facts = "Driver", facts | _row_facts(network, pinout)
    if isinstance(pinout, ProgrammablePinout):
        base, facts = "ProgrammableDriver", facts | _loading_facts(network, pinout)
    facts["TEST_SLOTS"] = [(_Hex(slots_of(pinout, x)), y) for x, y in tested]
    facts["TEST_ROWS"] = [(tuple(map(_cell, example.row)), example.y) for example in examples]
    source = Path(__file__).with_name("driver.py").read_text(encoding="utf-8")
    lines = [f"    {name} = {_literal(value)}" for name, value in facts.items()]
    return "\n".join([source, "", f"class Chip({base}):", *lines, ""])


def slots_of(pinout: Pinout | StreamPinout, x: Vectors) -> int:
    """The vector as the driver's `run` takes it."""
    if isinstance(pinout, StreamPinout):
        return int.from_bytes(np.packbits(x, bitorder="little").tobytes(), "little")
    return sum(int(x[index]) << slot for index, slot in pinout.slot_of.items())


def _row_facts(network: Network, pinout: Pinout) -> dict[str, Any]:
    encoding = row_encoding(network)
    tests = {slot: encoding.inputs[index] for index, slot in pinout.slot_of.items()}
    read = {test.column for test in tests.values()}
    return {
        "UIO_INPUTS": pinout.driven_uio.start,
        "ADDRESSES": tuple(pinout.stored_bytes) if pinout.is_loaded else None,
        "INPUTS": [
            (slot, t.column, _text(t.above), t.among, t.missing, t.zero_is_missing, t.bit)
            for slot, t in tests.items()
        ],
        "COLUMNS": list(encoding.columns),
        "CATEGORIES": {c: names for c, names in encoding.categories.items() if c in read},
        "WORDS": {
            column: (word.bits, _text(word.low), _text(word.step), int(word.missing))
            for column, word in encoding.words.items()
        },
        "FLOAT32": encoding.float32,
        "ONLY_BITS": encoding.only_bits,
        "MISSING_MARKS": list(map(spelling_of, encoding.missing_marks)),
        "MISSING_VALUE": _text(encoding.missing_value),
    }


def _loading_facts(network: Network, pinout: ProgrammablePinout) -> dict[str, Any]:
    writes = bytes(byte for write in pinout.loading() for byte in write)
    return {
        "WRITES": [writes[start : start + 16] for start in range(0, len(writes), 16)],
        "READOUT": network.readout.value,
        "OUTPUTS": [(group_width(o), o.modulus, o.width) for o in network.outputs],
    }


def _frame_facts(network: Network, scan: Scan) -> dict[str, Any]:
    sampling = sampling_of(network, scan)
    channels = zip(map(_text, sampling.offsets), map(_text, sampling.steps), strict=True)
    return {"UIO_INPUTS": DONE, "BITS": scan.bits, "CHANNELS": list(channels)}


class _Hex(int):
    """Python reads a long decimal number slowly, or not at all."""

    def __repr__(self) -> str:
        return hex(self)


def _cell(value: Any) -> Any:
    return _text(value) if isinstance(value, float) else value


def _text(number: float | None) -> str:
    """As a float in the source, a number would lose digits on the board."""
    return "" if number is None else repr(number)


def _literal(value: Any) -> str:
    """A list becomes a tuple with a line for each item."""
    if isinstance(value, list):
        return (
            "(" + "".join(f"\n        {item!a}," for item in value) + "\n    )" if value else "()"
        )
    return ascii(value)
