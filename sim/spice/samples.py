"""Simulates single stages, away from any layout."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from modpla.chip.circuit import Region
from modpla.layout.cells import GROUND, POWER, Cell, Transistor
from modpla.layout.netlist import Instance, Netlist
from modpla.layout.process import Process
from modpla.layout.process.corners import Corner
from modpla.layout.timing.parasitics import Parasitics, sum_by
from modpla.layout.timing.stages import OUTPUT, Shape
from modpla.layout.verify.transistors import flatten
from modpla.sim.spice.ngspice import Drive, Experiment, Waves, run_experiment


class Sample(NamedTuple):
    """Some transistors on a bench: each input on a supply or a named source, and a load."""

    transistors: Sequence[Transistor]
    inputs: dict[str, str]
    load: float = 0.0
    ohms: float = 0.0  # of the wire to the load


def sensitised(shape: Shape, sides: str, net: str) -> dict[str, str]:
    """The wiring of inputs that `sides` spells: 0 and 1 are the supplies, and x is `net`."""
    wiring = {"0": GROUND, "1": POWER, "x": net}
    return {letter: wiring[side] for letter, side in zip(shape.inputs, sides, strict=True)}


def run_samples(
    process: Process,
    samples: list[Sample],
    drives: dict[str, Drive],
    corner: Corner,
    duration: float,
    log: Path | None = None,
) -> tuple[Waves, dict[str, int]]:
    """Simulate side by side. Sample i has the output `yi`."""
    instances = tuple(
        Instance(
            Cell("sample", tuple(inputs), (OUTPUT,), tuple(transistors), 0, ()),
            (*inputs.values(), f"y{number}"),
            Region.ADDERS,
        )
        for number, (transistors, inputs, *_) in enumerate(samples)
    )
    chip = flatten(Netlist("bench", (), (), instances, process=process))
    nets = {name: net for net, name in enumerate(chip.nets)}
    outputs = [nets[f"y{number}"] for number in range(len(samples))]
    loads = sum_by(outputs, [sample.load for sample in samples], len(nets))
    ohms = sum_by(outputs, [sample.ohms for sample in samples], len(nets))
    sources = {nets[name]: drive for name, drive in drives.items()}
    experiment = Experiment(
        chip, Parasitics.lumped(loads, ohms), sources, duration, [*outputs, *sources]
    )
    return run_experiment(experiment, corner, log), nets
