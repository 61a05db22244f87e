"""Writes a chip as Verilog, with its programming data and a bench that loads and runs it."""

import json
from dataclasses import asdict
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from modpla.chip.errors import InputError
from modpla.chip.execution import to_lanes
from modpla.chip.hdl.image import ArraySize, Image, group_width, make_image
from modpla.chip.hdl.mask import write_verilog
from modpla.chip.hdl.pins import Stimulus
from modpla.chip.hdl.rtl import rtl_verilog
from modpla.chip.network import Network
from modpla.chip.synthesis import synthesise
from modpla.chip.vector_file import as_vectors
from modpla.sim.choices import EXPORTS, check_choice
from modpla.sim.icarus import STEPS, bench_text, pins_of, steps_text
from modpla.sim.scanning import back_to_back
from modpla.sim.variants import CHIPS, program
from modpla.tools.output import staged_folder

PROGRAMMING = "programming.json"
FIXED = ("mask", "rtl")  # the variants that store no weights


def export_chip(
    network: Network,
    folder: str | Path,
    variant: str = "programmable",
    size: ArraySize | None = None,
    vectors: ArrayLike | None = None,
) -> None:
    """The chip is the smallest that holds the network, unless `size` gives another.

    The bench applies any `vectors` after loading.
    """
    check_choice("variant", variant, EXPORTS)
    if size and variant in FIXED:
        raise InputError(
            f"size: the {variant} variant is made for one network, with no spare cells"
        )
    width = network.vector_width
    vectors = as_vectors(np.empty((0, width)) if vectors is None else vectors, width)
    with staged_folder(folder, "export") as stage:
        module = network.name if variant == "mask" else f"{network.name}_{variant}"
        verilog = stage / f"{module}.v"
        if variant in FIXED:
            circuit = synthesise(network)
            if variant == "mask":
                write_verilog(circuit, verilog)
            else:
                verilog.write_text(rtl_verilog(circuit, module))
            pins = pins_of(circuit)
            steps: list[Stimulus] = [{"x": x} for x in to_lanes(vectors.T)]
            if network.scan and len(vectors):
                steps = [
                    {"x": to_lanes(x.T)[0], "valid": int(valid), "start": int(start)}
                    for x, valid, start, *_ in back_to_back(network, network.scan, vectors)
                ]
        else:
            image = make_image(network, size)
            chip = CHIPS[variant](image)
            verilog.write_text(chip.verilog(module))
            pins, (steps, _) = chip.pins, program(chip, image, to_lanes(vectors.T))
            write_programming(network, image, variant, stage)
        (stage / f"{module}_bench.v").write_text(bench_text(module, pins))
        (stage / STEPS).write_text(steps_text(pins, steps))


def write_programming(network: Network, image: Image, variant: str, folder: Path) -> None:
    widths = [group_width(output) for output in network.outputs]
    document = {
        "format": "modpla-programming",
        "version": 1,
        "variant": variant,
        "size": asdict(image.size),
        "masks": [f"{mask:x}" for mask in image.masks],
        "rows": [f"{row:x}" for row in image.rows],
        "carry_pass": image.passes,
        "readout": network.readout,
        "outputs": [
            {"name": output.name, "modulus": output.modulus, "first_bit": first, "bits": bits}
            for output, first, bits in zip(
                network.outputs, accumulate([0, *widths]), widths, strict=False
            )
        ],
    }
    (folder / PROGRAMMING).write_text(json.dumps(document, indent=1) + "\n")
