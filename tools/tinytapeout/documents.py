"""The text files of a Tiny Tapeout project."""

import re
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import yaml

from modpla.chip.network import Network, Readout
from modpla.chip.tile.pinout import BYTE, Pinout
from modpla.chip.vector_file import Vectors
from modpla.sim.tile import step_sequence
from modpla.tools.tinytapeout.project import INFO

MEANINGS = {
    Readout.THRESHOLD: "Bit j is 1 when sum j lies in the middle half of its modulus.",
    Readout.SUM: "It holds the sums side by side, the first in the lowest bits.",
    Readout.ARGMAX: "It is the index of the largest sum.",
}


def write_info(folder: Path, network: Network, pinout: Pinout, **project: str) -> None:
    """`project` holds `author`, `top_module` and `tiles`."""
    shape = f"{len(network.inputs)} inputs and {len(network.terms)} terms"
    fixed = {
        "title": f"{network.name}: a modulo perceptron",
        "description": f"A mask-programmed modulo perceptron of {shape}",
        "language": "MyHDL",
        "clock_hz": 0,  # the host steps the clock
        "source_files": ["project.v"],
    }
    info = {"project": fixed | project, "pinout": _pin_names(network, pinout), "yaml_version": 6}
    text = yaml.safe_dump(info, sort_keys=False, allow_unicode=True)
    (folder / INFO).write_text(text, encoding="utf-8")


def write_documents(
    folder: Path, network: Network, pinout: Pinout, vectors: Vectors, **facts: Any
) -> None:
    """The datasheet, workflows and test bench. `facts` are `module`, `shuttle` and `wait`."""
    lines = _step_lines(network, pinout, vectors)
    facts |= {
        "network": network,
        "pinout": pinout,
        "meaning": MEANINGS[network.readout],
        "slot_names": _slot_names(network, pinout),
        "step_count": len(lines),
    }
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["markdown"] = _markdown
    texts = {
        path: environment.get_template(template).render(facts)
        for template, path in {
            "info.md": "docs/info.md",
            "gds.yaml": ".github/workflows/gds.yaml",
            "docs.yaml": ".github/workflows/docs.yaml",
            "black_box.v": f"gds/{facts['module']}.v",
            "tb.v": "test/tb.v",
            "Makefile": "test/Makefile",
        }.items()
    }
    for path, text in (texts | {"test/steps.txt": "".join(lines)}).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")


def _slot_names(network: Network, pinout: Pinout) -> dict[int, str]:
    return {slot: network.inputs[index] for index, slot in pinout.slot_of.items()}


def _pin_names(network: Network, pinout: Pinout) -> dict[str, str]:
    shown = ["" if bit is None else f"y[{bit}]" for bit in pinout.shown()]
    if pinout.is_loaded:
        inputs = [f"{bus}[{bit}]" for bus in ("data", "address") for bit in range(BYTE)]
    else:
        names = _slot_names(network, pinout)
        inputs = [" ".join(names.get(slot, "").split()) for slot in range(2 * BYTE)]
    if pinout.read_bits:
        shown[:BYTE] = [f"y[8 * address + {bit}]" for bit in range(BYTE)]
    both = [out or into for out, into in zip(shown[BYTE:], inputs[BYTE:], strict=True)]
    buses = {"ui": inputs, "uo": shown, "uio": both}
    return {f"{bus}[{bit}]": names[bit] for bus, names in buses.items() for bit in range(BYTE)}


def _step_lines(network: Network, pinout: Pinout, vectors: Vectors) -> list[str]:
    def binary(bits: np.ndarray) -> str:
        return "".join(map(str, bits[::-1]))

    return [
        f"{clk}_{binary(inputs)}_"
        + ("0_" + "0" * 3 * BYTE if outputs is None else f"1_{binary(outputs)}")
        + "\n"
        for clk, inputs, outputs in step_sequence(network, pinout, vectors)
    ]


def _markdown(text: str) -> str:
    """The same text in one cell of a table, with no markup."""
    return re.sub(r"[!-+/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))
