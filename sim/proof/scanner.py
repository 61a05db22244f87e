"""Proves that a scanning chip's transistors give the network's `y` for every frame.

Each register is found by what it does, and must then do exactly that from any state. By induction
from a sample with `start`, the counters hold the newest sample's place, the line buffers hold the
window wherever it is inside the frame, and the accumulators add each position once.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from modpla.chip.network import Network
from modpla.chip.scan.geometry import AXES, Scan, Tap
from modpla.chip.scan.stages import stages_of
from modpla.chip.tile.pinout import ADDRESS_PINS, BYTE, DATA_PINS, INPUT_PINS, OUTPUT_PINS
from modpla.chip.tile.scanning import DONE, SELECT, START, VALID, StreamPinout
from modpla.layout.verify.transistors import Extracted
from modpla.sim.proof import prove_network
from modpla.sim.proof.accumulators import check_tallies, find_accumulators
from modpla.sim.proof.cells import Reading, read_logic
from modpla.sim.proof.errors import Unproved, findings_of
from modpla.sim.proof.logic import FALSE, TRUE, Logic
from modpla.sim.proof.readout import at_least
from modpla.sim.proof.sat import are_equal, satisfy
from modpla.sim.proof.storage import Register, Registers, levels_of
from modpla.sim.proof.substitution import assuming


class Pins(NamedTuple):
    x: Sequence[int]
    valid: int
    start: int
    y: Sequence[int]
    done: int


def prove_scanner(network: Network, scan: Scan, extracted: Extracted) -> list[str]:
    """What stands in the way of a macro's proof, a line each. An empty list means that it holds."""

    def proof() -> list[str]:
        x = [f"x[{k}]" for k in range(scan.sample_width)]
        y = [f"y[{k}]" for k in range(network.y_width)]
        reading = read_logic(extracted, [*x, "valid", "start"], [*y, "done"])
        bits = reading.pins
        x_bits, y_bits = ([bits[pin] for pin in pins] for pins in (x, y))
        pins = Pins(x_bits, bits["valid"], bits["start"], y_bits, bits["done"])
        return _prove(network, scan, extracted, reading, Registers(reading), pins)

    return findings_of(extracted, proof)


def prove_scanning_tile(network: Network, pinout: StreamPinout, extracted: Extracted) -> list[str]:
    """The same behind a tile's pins."""

    def proof() -> list[str]:
        reading = read_logic(extracted, INPUT_PINS, OUTPUT_PINS)
        logic, registers = reading.logic, Registers(reading)
        x, control, outputs = (
            [reading.pins[pin] for pin in pins] for pins in (DATA_PINS, ADDRESS_PINS, OUTPUT_PINS)
        )
        for _ in range(pinout.sample_bytes - 1):
            x = [*(registers.delayed(bit, TRUE) or logic.free() for bit in x[:BYTE]), *x]
        y: list[int] = []
        select = control[SELECT : SELECT + pinout.select_bits]
        for value in range(pinout.y_bytes):
            y += map(assuming(logic, levels_of(select, value)), outputs[:BYTE])
        wanted = [*[FALSE] * DONE, outputs[BYTE + DONE], *[FALSE] * DONE, TRUE]
        wanted += [FALSE] * (len(y) - pinout.y_width)
        others = zip([*outputs[BYTE:], *y[pinout.y_width :]], wanted, strict=True)
        if not all(are_equal(logic, *pair) for pair in others):
            raise Unproved("an output that is neither y nor done is not the right constant")
        pins = Pins(x, control[VALID], control[START], y[: pinout.y_width], outputs[BYTE + DONE])
        return _prove(network, pinout.scan, extracted, reading, registers, pins)

    return findings_of(extracted, proof)


def _prove(
    network: Network,
    scan: Scan,
    extracted: Extracted,
    reading: Reading,
    registers: Registers,
    pins: Pins,
) -> list[str]:
    logic, stages = reading.logic, stages_of(network, scan)
    check_tallies(stages)
    place = _counters(logic, registers, scan, pins)
    is_in_frame = logic.all_of(
        at_least(logic, word, size) ^ 1 for word, size in zip(place, scan.frame, strict=False)
    )

    def is_at(row: int, column: int) -> int:
        return logic.all_of(map(_equals, [logic] * 2, place, (row, column)))

    def has_reached(axis: int, position: int) -> int:
        return at_least(logic, place[axis], position + scan.window[axis] - 1)

    if not (is_new := registers.delayed(pins.valid, TRUE)):
        raise Unproved("no register notes that a sample was taken")
    ends = logic.all_of([is_new, is_at(scan.frame[0] - 1, scan.frame[1] - 1)])
    if pins.done != registers.delayed(ends, TRUE, provided=is_in_frame):
        raise Unproved("done does not rise just after a frame's last sample")

    lines = [
        _tap(logic, registers, scan, pins, source)
        if isinstance(source, Tap)
        else has_reached(AXES.index(source.axis), source.at_least)
        for source in scan.inputs
    ]
    is_adding = logic.all_of([is_new, has_reached(0, 0), has_reached(1, 0)])
    found = find_accumulators(stages, logic, registers.enabled_by(is_adding), place, lines)
    is_first = is_at(scan.window[0] - 1, scan.window[1] - 1)
    sums = [register and register.output for register in chain(*found)]
    so_far = [
        bit and (logic.any_of([bit, is_first]) if one else logic.all_of([bit, is_first ^ 1]))
        for bit, one in zip(sums, stages.start_bits, strict=True)
    ]
    read = {index for term in stages.terms for index, _ in term}
    inputs = [*(line if index in read else None for index, line in enumerate(lines)), *so_far]
    # An accumulator that `y` does not need has no gates, and the readout's proof must do without.
    kept = [output for output, bits in zip(stages.step.outputs, found, strict=True) if all(bits)]
    findings = []
    if kept:
        step = Network("step", stages.step.readout, stages.step.inputs, stages.step.terms, (*kept,))
        anywhere = reading._replace(lines=set(reading.cells) - {0})
        data = [register.data for register in chain(*found) if register]
        findings += prove_network(step, extracted, anywhere, inputs, data)
    return findings + prove_network(stages.readout, extracted, reading, sums, pins.y)


def _tap(logic: Logic, registers: Registers, scan: Scan, pins: Pins, tap: Tap) -> int | None:
    """The register that holds a tap, if the chip keeps it."""
    row, column, channel, above = tap
    bit: int | None = at_least(logic, pins.x[channel * scan.bits :][: scan.bits], above + 1)
    for _ in range((scan.window[0] - 1 - row) * scan.frame[1] + scan.window[1] - column):
        bit = bit and registers.delayed(bit, pins.valid)
    return bit


def _counters(logic: Logic, registers: Registers, scan: Scan, pins: Pins) -> list[list[int]]:
    """The bits of the row and of the column, which must step through the frame and start again."""
    at_start = assuming(logic, {pins.start: 1})
    unplaced = [
        register.inverted(level)  # so that `start` clears it
        for register in registers.enabled_by(pins.valid)
        if (level := at_start(register.data)) <= TRUE
    ]
    height, width, _ = scan.frame
    counters: tuple[list[Register], list[Register]] = ([], [])
    levels = {pins.start: 0} | {register.output: 0 for register in unplaced}
    for counter, size in (counters[1], width), (counters[0], height):
        # The next bit is the one that rises when all those below it are 1.
        while 1 << len(counter) < size:
            following = assuming(logic, levels | {bit.output: 1 for bit in counter})
            if not (risen := [bit for bit in unplaced if following(bit.data) == TRUE]):
                raise Unproved("nothing counts the rows and columns of a frame")
            counter.append(risen[0])
        levels |= levels_of([bit.output for bit in counter], size - 1)

    place = [[bit.output for bit in counter] for counter in counters]
    errors, steps, in_frame = [], TRUE, []
    for counter, word, size in (counters[1], place[1], width), (counters[0], place[0], height):
        carry, wraps = steps, logic.all_of([steps, _equals(logic, word, size - 1)])
        for bit in counter:
            wanted = logic.all_of([_differ(logic, bit.output, carry), wraps ^ 1, pins.start ^ 1])
            errors.append(_differ(logic, bit.data, wanted))
            carry = logic.all_of([carry, bit.output])
        steps = wraps
        in_frame.append(at_least(logic, word, size) ^ 1)
    matters = logic.any_of([pins.start, logic.all_of(in_frame)])
    if satisfy(logic, logic.all_of([matters, logic.any_of(errors)])) is not None:
        raise Unproved("the counters of rows and columns can step to a wrong place")
    return place


def _equals(logic: Logic, word: Sequence[int], value: int) -> int:
    return logic.all_of(bit ^ 1 ^ level for bit, level in levels_of(word, value).items())


def _differ(logic: Logic, a: int, b: int) -> int:
    return logic.function(0b0110, (a, b))
