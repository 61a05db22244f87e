"""What the datasheet says of a network's pins, inputs and results, as Markdown.

Tiny Tapeout sets it in Typst, where a table's cell does not break a long word and prints over its
neighbour. So users' names go into lists, and long words get places to break.
"""

import re
from itertools import accumulate, groupby
from typing import Any

from modpla.chip.network import Network, Readout
from modpla.chip.scan.protocol import LATENCY
from modpla.chip.tile.pinout import BYTE, Pinout
from modpla.chip.tile.scanning import StreamPinout
from modpla.tools.data.encoding import labels_of
from modpla.tools.data.frames import sampling_of
from modpla.tools.tinytapeout.driver_file import slots_of
from modpla.tools.tinytapeout.examples import MOST_FULL_WIDTH, Example, row_encoding

LONGEST_WORD = 24  # characters
LONGEST_PIN_NAME = 22  # so that three fit across the page
LONGEST_INLINE_NAME = 16  # longer ones get a line each
MOST_LISTED = 12  # more go into one paragraph


def datasheet_facts(
    network: Network, pinout: Pinout | StreamPinout, example: Example
) -> dict[str, Any]:
    facts = {
        "results": _results(network),
        "row": _row(network, example),
        "row_y": example.y,
        "row_result": _result(network, example.y),
    }
    if isinstance(pinout, StreamPinout):
        sampling = sampling_of(network, pinout.scan)
        scales = map(_scale, sampling.offsets, sampling.steps)
        return facts | {"scales": list(scales), "latency": LATENCY}
    slots = slots_of(pinout, example.x)
    addresses = pinout.stored_bytes if pinout.is_loaded else range(2)
    return facts | {
        "has_short_names": max(map(len, network.inputs)) <= LONGEST_INLINE_NAME,
        "words": _words(network),
        "bytes": {a: places for a in addresses if (places := _places(network, pinout, a))},
        "row_bytes": {address: slots >> BYTE * address & 255 for address in addresses},
    }


def markdown(text: Any) -> str:
    """The same text on one line, with no markup."""
    words = "".join(c if c.isprintable() else " " for c in str(text)).split()
    broken = re.sub(rf"\S{{{LONGEST_WORD}}}(?=\S)", "\\g<0>\N{ZERO WIDTH SPACE}", " ".join(words))
    return re.sub(r"[!-+/:-@\[-`{-~]|-(?=-)|\.(?=\.)", r"\\\g<0>", broken)


def shortened(text: str, length: int = LONGEST_PIN_NAME) -> str:
    """Keeps both ends, since a test's name ends with its threshold."""
    text = " ".join(text.split())
    tail = length // 2
    return text if len(text) <= length else f"{text[: length - tail - 1]}…{text[-tail:]}"


def _listed(items: list[str]) -> str:
    return (
        "; ".join(items) + "." if len(items) > MOST_LISTED else "\n".join(f"- {i}" for i in items)
    )


def _results(network: Network) -> str:
    if network.regression:
        offset, step = network.regression
        return f"The prediction is {offset:.9g} + {step:.9g} \N{MULTIPLICATION SIGN} `y`."
    names = [markdown(output.name) for output in network.outputs]
    if (labels := labels_of(network)) or network.readout == Readout.ARGMAX:
        classes = list(map(markdown, labels)) if labels else names
        return "`y` is the class:\n\n" + _listed([f"`y` = {y}: {c}" for y, c in enumerate(classes)])
    if network.readout == Readout.THRESHOLD:
        rule = "Each bit of `y` is 1 when its sum lies in the middle half of its modulus:"
        return f"{rule}\n\n" + _listed([f"`y[{j}]`: {name}" for j, name in enumerate(names)])
    ends = [0, *accumulate((output.modulus - 1).bit_length() for output in network.outputs)]
    fields = [f"`y[{_span(ends[j], ends[j + 1] - 1)}]`: {name}" for j, name in enumerate(names)]
    return "`y` holds the sums side by side:\n\n" + _listed(fields)


def _result(network: Network, y: int) -> str:
    if network.regression:
        return f"{network.regression.offset + network.regression.step * y:.6g}"
    labels = labels_of(network) or []
    return markdown(labels[y]) if y < len(labels) else ""


def _words(network: Network) -> list[str]:
    encoding, lines = row_encoding(network), []
    for column, word in encoding.words.items():
        if column in encoding.categories:
            codes = enumerate(encoding.categories[column], word.missing)
            rule = ", ".join(f"{code} for {markdown(name)}" for code, name in codes)
        else:
            rule = _scale(word.low, word.step) + " + 1" * word.missing
        gap = ", and 0 if it is missing" * word.missing
        lines.append(f"{markdown(encoding.column_name(column))} ({word.bits} bits): {rule}{gap}")
    return lines


def _scale(low: float, step: float) -> str:
    shifted = f"(value {'+-'[low > 0]} {abs(low):.9g})" if low else "value"
    return shifted + f" / {step:.9g}" * (step != 1)


def _places(network: Network, pinout: Pinout, address: int) -> list[tuple[str, str]]:
    """The bits of one byte and what they carry. The neighbouring bits of a word are one entry."""
    encoding = row_encoding(network)
    slots = pinout.slots[BYTE * address : BYTE * (address + 1)]
    inputs = [(pin, index) for pin, index in enumerate(slots) if index is not None]

    def word_and_shift(place: tuple[int, tuple[int, int]]) -> tuple[int, ...]:
        position, (pin, index) = place
        test = encoding.inputs[index]
        return (index,) if test.bit is None else (test.column, test.bit - pin, pin - position)

    places = []
    for _, run in groupby(enumerate(inputs), word_and_shift):
        (low, first), (high, last) = (members := [member for _, member in run])[0], members[-1]
        test, name = encoding.inputs[first], network.inputs[first]
        if test.bit is not None and first != last:
            column = encoding.column_name(test.column)
            name = f"bits {encoding.inputs[last].bit}:{test.bit} of {column}"
        places.append((_span(low, high), markdown(name)))
    return places


def _row(network: Network, example: Example) -> str:
    encoding = row_encoding(network)
    read = sorted({test.column for test in encoding.inputs} or range(encoding.width))
    shown = [c for c in read if len(read) <= MOST_FULL_WIDTH or example.row[c] != 0]
    cells = [f"{markdown(encoding.column_name(c))} = {markdown(example.row[c])}" for c in shown]
    return ", ".join(cells + ["0 in all other columns"] * (shown != read))


def _span(low: int, high: int) -> str:
    return f"{high}:{low}" if high > low else str(low)
