"""Records the MyHDL chips at work as VCD files, beside what the reference expects."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from vcd import VCDWriter

from modpla.chip import reference
from modpla.chip.circuit import CLOCK
from modpla.chip.execution import from_lanes, to_lanes
from modpla.chip.hdl.image import make_image, split_sums
from modpla.chip.hdl.kernel import fresh_kernel, run
from modpla.chip.hdl.pins import Sample
from modpla.chip.network import Network
from modpla.chip.steps import Step, to_numbers
from modpla.chip.vector_file import Vectors
from modpla.sim.myhdl_bench import HALF_PERIOD, HOLD, Moment, clock_steps, inner_signals
from modpla.sim.variants import CHIPS, program

SHOWN_VECTORS, SHOWN_SERIAL_VECTORS = 12, 3

Frame = Mapping[str, int]  # the signals in one half of a clock cycle; those left out are X


def write_waves(
    network: Network, vectors: Vectors, moments: list[Moment], path: str | Path
) -> None:
    """Record the mask-programmed chip on a few of the vectors, among them any that it gets wrong.

    `moments` are its precharge and evaluation. The optimised circuit need not hold each term or
    sum on wires of its own, so those are the reference's.
    """
    expected = reference.evaluate(network, vectors)
    ys = [from_lanes(to_lanes(moment.outputs["y"]), len(vectors)) for moment in moments]
    shown = _most_telling(expected, ys[1] != expected)
    sums = reference.sums(network, vectors[shown]).tolist()
    sum_widths = {f"sum{j}": output.width for j, output in enumerate(network.outputs)}
    widths = {"row": max(shown).bit_length() + 1, "x": len(network.inputs)}
    widths |= {"terms": max(1, len(network.terms)), **sum_widths}
    lines = reference.with_comparisons(network, vectors[shown]).tolist()
    with _recording(path, network, widths) as record:
        for k, x, bits, totals in zip(shown, to_lanes(vectors[shown].T), lines, sums, strict=True):
            frame = {"row": k + 1, "x": x}
            record(frame | {CLOCK: 1, "y": int(ys[0][k])})
            fired = (all(bits[i] != inverted for i, inverted in term) for term in network.terms)
            frame |= {"terms": sum(bit << t for t, bit in enumerate(fired)), "y": int(ys[1][k])}
            frame |= dict(zip(sum_widths, totals, strict=True), expected=int(expected[k]))
            record(frame | {CLOCK: 0})


def write_stream_waves(
    network: Network, steps: Sequence[Step], moments: list[Moment], path: str | Path
) -> None:
    """Record a scanning chip in one lane: one in which it goes wrong, if there is any."""
    is_wrong = sum(
        (moment.outputs[port] != wanted).any(axis=1)
        for step, moment in zip(steps, moments, strict=True)
        for port, wanted in (step.expected or {}).items()
    )
    lane = int(np.argmax(is_wrong))
    widths = {port: bits.shape[1] for port, bits in steps[0].inputs.items()}
    widths |= {"terms": max(1, len(moments[0].misses)), "done": 1}
    pins: dict[str, int] = {}
    with _recording(path, network, widths) as record:
        for (clk, inputs, expected), moment in zip(steps, moments, strict=True):
            shown = {**inputs, **moment.outputs}
            if expected and "y" in expected:
                shown["expected"] = expected["y"]
            numbers = {port: to_numbers(bits[lane, None])[0] for port, bits in shown.items()}
            pins |= {port: numbers[port] for port in inputs}
            frame = pins | numbers | {"clk": clk}
            # While the plane precharges, every row says that its term fires.
            frame["terms"] = (
                0 if clk else int(from_lanes([~m >> lane for m in moment.misses], 1)[0])
            )
            if not frame["done"]:
                del frame["y"]
            record(frame)


def write_variant_waves(network: Network, vectors: Vectors, variant: str, path: str | Path) -> None:
    """Record one of the paper's chips while it is loaded, and then on the first few vectors."""
    vectors = vectors[: SHOWN_SERIAL_VECTORS if variant == "serial" else SHOWN_VECTORS]
    image = make_image(network)
    chip = CHIPS[variant](image)
    steps, ends = program(chip, image, to_lanes(vectors.T))
    expected = dict(zip(ends, reference.evaluate(network, vectors).tolist(), strict=True))
    loading_steps = len(chip.loading(image))
    sum_widths = {f"sums_{j}": output.width for j, output in enumerate(network.outputs)}
    samples: list[Sample] = []

    def watch() -> None:
        step = len(samples)
        frame = {name: int(signal) for name, signal in watched.items()}
        frame["loading"] = step < loading_steps
        ready = frame[chip.pins.ready] if chip.pins.ready else True
        if step in expected and ready and not frame[CLOCK]:
            totals = split_sums(network, [frame["sums"]])
            frame |= dict(zip(sum_widths, totals[0].tolist(), strict=True))
            frame |= {"y": int(reference.read_out(network, totals)[0]), "expected": expected[step]}
        record(frame)

    with fresh_kernel():
        signals = chip.pins.signals()
        logic = chip.block(**chip.parameters, **signals)
        watched = {name: signals[name] for name in (CLOCK, *chip.pins.inputs)}
        watched["hidden"] = inner_signals(logic)["hidden"]
        watched |= {name: signals[name] for name in chip.pins.outputs}
        widths = {"loading": 1} | {name: len(signal) for name, signal in watched.items()}
        with _recording(path, network, widths | sum_widths) as record:
            run(logic, clock_steps(chip.pins, signals, steps, samples, watch))


def _most_telling(expected: NDArray[Any], wrong: NDArray[np.bool_]) -> list[int]:
    """Some wrong results, then one of each value of `y`, then an even spread."""
    different = np.sort(np.unique(expected, return_index=True)[1])
    spread = np.linspace(0, len(expected) - 1, SHOWN_VECTORS, dtype=int)
    ranked = np.concatenate([np.flatnonzero(wrong)[: SHOWN_VECTORS // 2], different, spread])
    return sorted(list(dict.fromkeys(ranked.tolist()))[:SHOWN_VECTORS])


@contextmanager
def _recording(
    path: str | Path, network: Network, widths: Mapping[str, int]
) -> Iterator[Callable[[Frame], None]]:
    """Yield a function that writes the next frame."""
    widths = {CLOCK: 1, **widths, "y": network.y_width, "expected": network.y_width, "mismatch": 1}
    times = count(0, HALF_PERIOD)
    with open(path, "w", encoding="ascii") as file:
        writer = VCDWriter(file, timescale="1 ns", date="", version="modpla")
        variables = {
            n: writer.register_var([network.name], n, "wire", w) for n, w in widths.items()
        }

        def record(frame: Frame) -> None:
            time = next(times)
            frame = {
                **frame,
                "mismatch": "expected" in frame and frame.get("y") != frame["expected"],
            }
            for name, variable in variables.items():
                lag = HOLD if time and name != CLOCK else 0
                writer.change(variable, time + lag, frame.get(name, "x"))

        yield record
        writer.close(next(times))
