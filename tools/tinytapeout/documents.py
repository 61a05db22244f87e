"""The text files of a Tiny Tapeout project."""

from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import yaml

from modpla.chip.network import Network
from modpla.chip.tile.pinout import BYTE, Pinout
from modpla.chip.tile.programmable import ProgrammablePinout
from modpla.chip.tile.scanning import DONE, SELECT, START, VALID, StreamPinout
from modpla.chip.vector_file import Vectors
from modpla.sim.tile import step_sequence
from modpla.tools.tinytapeout.datasheet import datasheet_facts, markdown, shortened
from modpla.tools.tinytapeout.driver_file import driver_text
from modpla.tools.tinytapeout.examples import example_rows, varied
from modpla.tools.tinytapeout.project import INFO

BENCH_VECTORS, BENCH_FRAMES = 32, 6
LONGEST_TITLE = 28  # characters of the network's name
TEMPLATES = {
    "README.md": "README.md",
    "gitignore": ".gitignore",
    "info.md": "docs/info.md",
    "gds.yaml": ".github/workflows/gds.yaml",
    "docs.yaml": ".github/workflows/docs.yaml",
    "test.yaml": ".github/workflows/test.yaml",
    "black_box.v": "gds/{module}.v",
    "config.json": "src/config.json",
    "Makefile": "test/Makefile",
    "requirements.txt": "test/requirements.txt",
    "tb.v": "test/tb.v",
    "test.py.jinja": "test/test.py",
}
DRIVER = "driver/chip.py"


def write_info(
    folder: Path, network: Network, pinout: Pinout | StreamPinout, **project: str
) -> None:
    """`project` holds `author`, `top_module` and `tiles`."""
    shape = f"{len(network.inputs)} inputs and {len(network.terms)} terms"
    kind = "mask-programmed"
    if isinstance(pinout, ProgrammablePinout):
        kind, shape = "programmable", str(pinout.image.size)
    fixed = {
        "title": f"{shortened(network.name, LONGEST_TITLE)}: a modulo perceptron",
        "description": f"A {kind} modulo perceptron of {shape}",
        "language": "MyHDL",
        "clock_hz": 0,  # the host steps the clock
        "source_files": ["project.v"],
    }
    # Tiny Tapeout puts the author into Typst's source as it is.
    project["author"] = project["author"].translate(str.maketrans('"\\', "'/"))
    info = {"project": fixed | project, "pinout": _pin_names(network, pinout), "yaml_version": 6}
    text = yaml.safe_dump(info, sort_keys=False, allow_unicode=True)
    (folder / INFO).write_text(text, encoding="utf-8")


def write_documents(
    folder: Path, network: Network, pinout: Pinout | StreamPinout, vectors: Vectors, **facts: Any
) -> None:
    """The datasheet, workflows, tests and driver.

    `facts` are `module`, `process`, `shuttle` and `wait`. The tests take some of the `vectors`.
    """
    vectors = vectors[varied(network, vectors, BENCH_FRAMES if network.scan else BENCH_VECTORS)]
    examples = example_rows(network)
    lines = _step_lines(network, pinout, vectors)
    facts |= {"network": network, "pinout": pinout, "step_count": len(lines)}
    facts |= datasheet_facts(network, pinout, examples[0])
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["markdown"] = markdown
    texts = {
        path.format_map(facts): environment.get_template(template).render(facts)
        for template, path in TEMPLATES.items()
    }
    if isinstance(pinout, ProgrammablePinout):
        texts[TEMPLATES["info.md"]] = environment.get_template("programmable.md").render(facts)
    texts["test/steps.txt"] = "".join(lines)
    texts[DRIVER] = driver_text(network, pinout, vectors, examples, facts["module"], facts["wait"])
    for path, text in texts.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")


def _pin_names(network: Network, pinout: Pinout | StreamPinout) -> dict[str, str]:
    buses = _stream_buses(pinout) if isinstance(pinout, StreamPinout) else _buses(network, pinout)
    return {f"{bus}[{bit}]": names[bit] for bus, names in buses.items() for bit in range(BYTE)}


def _buses(network: Network, pinout: Pinout) -> dict[str, list[str]]:
    y = "sums" if isinstance(pinout, ProgrammablePinout) else "y"
    shown = ["" if bit is None else f"{y}[{bit}]" for bit in pinout.shown()]
    if pinout.is_loaded:
        inputs = [f"{bus}[{bit}]" for bus in ("data", "address") for bit in range(BYTE)]
    else:
        names = {slot: network.inputs[index] for index, slot in pinout.slot_of.items()}
        inputs = [shortened(names.get(slot, "")) for slot in range(2 * BYTE)]
    if pinout.read_bits:
        shown[:BYTE] = [f"{y}[8 * address + {bit}]" for bit in range(BYTE)]
    both = [out or into for out, into in zip(shown[BYTE:], inputs[BYTE:], strict=True)]
    return {"ui": inputs, "uo": shown, "uio": both}


def _stream_buses(pinout: StreamPinout) -> dict[str, list[str]]:
    control = {VALID: "valid", START: "start", DONE: "done"}
    control |= {SELECT + bit: f"select[{bit}]" for bit in range(pinout.select_bits)}
    byte = "8 * select + " * bool(pinout.select_bits)
    return {
        "ui": [f"sample[{bit}]" * (bit < pinout.scan.sample_width) for bit in range(BYTE)],
        "uo": [f"y[{byte}{bit}]" * (bit < pinout.y_width) for bit in range(BYTE)],
        "uio": [control.get(bit, "") for bit in range(BYTE)],
    }


def _step_lines(network: Network, pinout: Pinout | StreamPinout, vectors: Vectors) -> list[str]:
    def binary(bits: np.ndarray) -> str:
        return "".join(map(str, bits[::-1]))

    return [
        f"{clk}_{binary(inputs)}_"
        + ("0_" + "0" * 3 * BYTE if outputs is None else f"1_{binary(outputs)}")
        + "\n"
        for clk, inputs, outputs in step_sequence(network, pinout, vectors)
    ]
