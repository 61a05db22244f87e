"""Measures every stage of the leaf cells in ngspice, and rewrites the table that timing reads.

Run `python -m modpla.tools.characterise` after changing a cell's transistors. Only the stages that
the table lacks are simulated, unless `--all` is given.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import click
import numpy as np

from modpla.layout.cells import GROUND, POWER, Transistor
from modpla.layout.process import Process
from modpla.layout.process.catalogue import DEFAULT_PROCESS, PROCESSES
from modpla.layout.process.corners import Corner
from modpla.layout.timing import table
from modpla.layout.timing.limits import squares
from modpla.layout.timing.stages import (
    DATA,
    EVALUATE,
    KEEPER,
    LITERAL,
    OPEN,
    OUTPUT,
    SHUT,
    Shape,
    library_shapes,
)
from modpla.layout.timing.table import FALL, LOADS, RISE, SLEWS
from modpla.sim.spice.ngspice import Drive
from modpla.sim.spice.samples import Sample, run_samples, sensitised

NOMINAL_SLEW, NOMINAL_LOAD = SLEWS[1], LOADS[1]
LONGEST_EDGE = 15.0  # ns that the weakest stage takes to move the heaviest load


class Trial(NamedTuple):
    """One input of a stage switches its output, while the others stand at `sides`."""

    shape: Shape
    input: str
    edge: int
    sides: str


def characterise_shapes(process: Process, shapes: Sequence[Shape]) -> dict[str, Any]:
    entries: dict[str, Any] = {
        shape.name: {"drive": _drive(process, shape), "arcs": {}} for shape in shapes
    }
    for edge in (FALL, RISE):
        trials = _slowest_trials(
            process, [trial for shape in shapes for trial in _trials(shape, edge)]
        )
        results = [
            [_time(process, trials, corner, slew, LOADS) for slew in SLEWS]
            for corner in process.corners.timed
        ]
        for trial, (delay, slew) in zip(
            trials, np.transpose(results, (2, 4, 0, 1, 3)), strict=True
        ):
            entries[trial.shape.name]["arcs"].setdefault(trial.input, []).append(
                {"sides": trial.sides, "delay": _rounded(delay), "slew": _rounded(slew)}
            )
    return entries


def characterise_strip(process: Process, shape: Shape) -> dict[str, Any]:
    """The currents, in µA, that decide whether a strip discharges and whether it holds.

    The first two are for one square of channel, so that they apply to other sizes.
    """
    down = [t for t in shape.transistors if not t.is_pmos]
    keeper = [t for t in shape.transistors if t.gate == KEEPER]

    def currents(corner: Corner, level: float, volts: Sequence[float]) -> list[float]:
        """With the node forced to `level`: the keeper's, then a literal's at each of `volts`."""
        samples = [Sample(keeper, {KEEPER: GROUND})]
        samples += [Sample(down, {EVALUATE: POWER, LITERAL: f"gate{v}"}) for v in volts]
        drives = {f"gate{v}": Drive(v / corner.volts) for v in volts}
        drives |= {f"y{number}": Drive(level) for number in range(len(samples))}
        waves, nets = run_samples(process, samples, drives, corner, 1.0)
        return [abs(waves.currents[nets[f"y{number}"]][-1]) for number in range(len(samples))]

    keeping, pulling = currents(
        process.corners.strong_keeper, 0.45, [process.corners.strong_keeper.volts]
    )
    holding, *leaking = currents(process.corners.leaky, 0.8, table.GATE_VOLTS)
    return {
        "pull_current": _rounded(pulling * squares(down)),
        "keeper_current": _rounded(keeping * squares(keeper)),
        "hold_current": _rounded(holding),
        "literal_current": _rounded(leaking),
    }


def characterise_transistors(process: Process) -> dict[str, Any]:
    """Capacitance from the charge that an inverter's pins take, and the resistances."""
    width, length = process.devices.gate_width, process.devices.gate_length
    inverter = [
        Transistor(is_pmos, OUTPUT, "a", supply, width, length)
        for is_pmos, supply in ((False, GROUND), (True, POWER))
    ]
    microns, gates, junctions = 2 * width / 1000, [], []
    off = [t._replace(gate=t.source) for t in inverter]
    for corner in process.corners.timed:
        drives = {name: Drive(0, [(1, 1)], NOMINAL_SLEW) for name in ("in", "y1")}
        samples = [Sample(inverter, {"a": "in"}, NOMINAL_LOAD), Sample(off, {})]
        waves, nets = run_samples(process, samples, drives, corner, 2.0)
        gate, junction = (waves.charge(nets[name], 0, 2) / corner.volts for name in drives)
        gates.append(gate / microns / (length / 1000))
        junctions.append(junction / microns)
    volts, leaky = 0.3, process.corners.leaky
    drives = {"y0": Drive(volts / leaky.volts), "y1": Drive(1 - volts / leaky.volts)}
    samples = [Sample(inverter, {"a": supply}) for supply in (POWER, GROUND)]
    waves, nets = run_samples(process, samples, drives, leaky, 1.0)
    low, high = (_rounded(1e6 * volts / abs(waves.currents[nets[y]][-1])) for y in drives)
    return {
        "gate": _rounded(gates),
        "junction": _rounded(junctions),
        "low_ohms": low,
        "high_ohms": high,
    }


def _drive(process: Process, shape: Shape) -> float:
    """How many of the smallest inverter a stage is worth. Stacks count as one."""
    width = sum(t.width for t in shape.transistors if not t.is_pmos)
    return round(width / process.devices.gate_width, 2) if len(shape.inputs) == 1 else 1


def _trials(shape: Shape, edge: int) -> Iterator[Trial]:
    if shape.is_strip:  # the keeper is on throughout a fall, and off throughout a rise
        yield Trial(shape, EVALUATE, edge, f"x{edge}1")
        if edge == FALL:
            yield Trial(shape, LITERAL, edge, "10x")
        return
    if shape.is_latch:  # until its clock comes, the feedback holds the node at the other level
        yield Trial(shape, DATA, edge, f"x1{edge}0")
        yield Trial(shape, OPEN, edge, "1x00") if edge == FALL else Trial(shape, SHUT, edge, "011x")
        return
    for letter in shape.inputs:
        for sides in product(*("x" if other == letter else "01" for other in shape.inputs)):
            high = {other for other, side in zip(shape.inputs, sides, strict=True) if side == "1"}
            before, after = (
                any(inputs >= set(path) for path in shape.pull_downs)
                for inputs in (high, high | {letter})
            )
            if before != after:
                yield Trial(shape, letter, edge, "".join(sides))


def _slowest_trials(process: Process, trials: list[Trial]) -> list[Trial]:
    """For each input of each stage, the levels of the others that delay it most."""
    delays = _time(process, trials, process.corners.typical, NOMINAL_SLEW, [NOMINAL_LOAD])[:, 0, 0]
    slowest = {trials[index][:2]: trials[index] for index in delays.argsort()}
    return sorted(slowest.values(), key=trials.index)


def _time(
    process: Process, trials: list[Trial], corner: Corner, slew: float, loads: Sequence[float]
) -> np.ndarray:
    """By trial and load, the delay and the slew of the output. All trials have the same edge."""
    samples = [
        Sample(shape.transistors, sensitised(shape, sides, "in"), load * _drive(process, shape))
        for shape, _, _, sides in trials
        for load in loads
    ]
    edge, start = trials[0].edge, slew + 0.1
    drives = {"in": Drive(edge, [(start, 1 - edge)], slew)}
    waves, nets = run_samples(process, samples, drives, corner, 2 * start + LONGEST_EDGE)
    low, middle, high = np.array(
        [
            [waves.crossings(nets[f"y{number}"], level)[-1] for number in range(len(samples))]
            for level in (0.2, 0.5, 0.8)
        ]
    )
    return np.stack([middle - start, abs(high - low)], 1).reshape(len(trials), len(loads), 2)


def _rounded(values: Any) -> Any:
    return np.vectorize(lambda value: float(f"{value:.3g}"))(values).tolist()


@click.command(help=__doc__)
@click.option("--all", "everything", is_flag=True, help="Simulate every stage again.")
@click.option("--process", "name", type=click.Choice([*PROCESSES]), default=DEFAULT_PROCESS.name)
def main(everything: bool, name: str) -> None:
    process = PROCESSES[name]
    shapes = library_shapes(process)
    known = {} if everything else table.load_table(process)["shapes"]
    if missing := [shape for shape in shapes if shape.name not in known]:
        known |= characterise_shapes(process, missing)
    result = characterise_transistors(process) | {
        "strips": {
            shape.name: characterise_strip(process, shape) for shape in shapes if shape.is_strip
        },
        "shapes": {shape.name: known[shape.name] for shape in shapes},
    }
    # One line for each list of numbers, however deep.
    text = re.sub(
        r"\[[-+\d\s.,e\[\]]+\]",
        lambda match: "".join(match[0].split()),
        json.dumps(result, indent=1),
    )
    process.characterised.write_text(text + "\n", encoding="utf-8")
    click.echo(f"Simulated {len(missing)} of {len(shapes)} stages.")


if __name__ == "__main__":
    main()
