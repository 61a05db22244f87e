"""Proves that a tile's transistors follow its protocol, and compute the network behind it."""

from modpla.chip.network import Network
from modpla.chip.synthesis.plan import Plan
from modpla.chip.tile.pinout import (
    ADDRESS_PINS,
    BYTE,
    DATA_PINS,
    INPUT_PINS,
    OUTPUT_PINS,
    Pinout,
)
from modpla.layout.verify.transistors import Extracted
from modpla.sim.proof import prove_network
from modpla.sim.proof.cells import Reading, read_logic
from modpla.sim.proof.errors import Unproved, findings_of
from modpla.sim.proof.logic import FALSE, Logic, truth_columns
from modpla.sim.proof.sat import are_equal
from modpla.sim.proof.substitution import assuming


def prove_tile(
    network: Network, pinout: Pinout, extracted: Extracted, plan: Plan | None = None
) -> list[str]:
    """What stands in the way of the proof, a line each. An empty list means that it holds."""
    return findings_of(extracted, lambda: _prove(network, pinout, extracted, plan))


def _prove(network: Network, pinout: Pinout, extracted: Extracted, plan: Plan | None) -> list[str]:
    reading = read_logic(extracted, INPUT_PINS, OUTPUT_PINS)
    if pinout.is_loaded:
        slots = _stored_slots(pinout, extracted, reading)
    else:
        slots = {slot: reading.pins[pin] for slot, pin in enumerate(INPUT_PINS)}
    x: list[int | None] = [None] * pinout.input_count
    for index, slot in pinout.slot_of.items():
        if slot not in slots:
            raise Unproved(f"no latch stores bit {slot % BYTE} of byte {slot // BYTE}")
        x[index] = slots[slot]
    return prove_network(network, extracted, reading, x, _shown_y(pinout, reading), plan)


def _stored_slots(pinout: Pinout, extracted: Extracted, reading: Reading) -> dict[int, int]:
    """The bit in each slot. A latch must follow one data pin just while its byte is written."""
    logic, pins = reading.logic, reading.pins
    address = [pins[pin] for pin in ADDRESS_PINS[: pinout.write_bits]]
    data = {pins[pin] >> 1: place for place, pin in enumerate(DATA_PINS)}
    openings = list({latch.open for latch in reading.latches})
    byte_of = {
        opening: byte
        for opening, byte in zip(openings, _guess_bytes(reading, address, openings), strict=True)
        if are_equal(logic, opening, logic.all_of([reading.clock, _is(logic, address, byte)]))
    }
    slots = {}
    for latch in reading.latches:
        where = f"the latch with {extracted.describe(latch.transistor)}"
        if latch.open not in byte_of:
            raise Unproved(f"{where} is not open just while the clock is high at one address")
        if latch.data >> 1 not in data:
            raise Unproved(f"{where} does not take a data pin")
        slots[BYTE * byte_of[latch.open] + data[latch.data >> 1]] = latch.stored ^ latch.data & 1
    return slots


def _guess_bytes(reading: Reading, address: list[int], openings: list[int]) -> list[int]:
    """An address at which each of these bits is 1 with the clock high, if there is one."""
    lanes = dict(zip(address, truth_columns(len(address)), strict=True)) | {reading.clock: -1}
    inputs = [lanes.get(2 * node, 0) for node in range(1, (max(lanes) >> 1) + 1)]
    return [
        max((lane & -lane).bit_length() - 1, 0) for lane in reading.logic.simulate(inputs, openings)
    ]


def _is(logic: Logic, word: list[int], value: int) -> int:
    return logic.all_of(bit ^ (~value >> place & 1) for place, bit in enumerate(word))


def _shown_y(pinout: Pinout, reading: Reading) -> list[int]:
    """The bits that the protocol reads as `y`. Every other output must be the right constant."""
    address = [reading.pins[pin] for pin in ADDRESS_PINS[: pinout.read_bits]]
    y = [FALSE] * pinout.y_width
    enables = [int(pin in pinout.driven_uio) for pin in range(BYTE)]
    for value in range(2**pinout.read_bits):
        at_address = assuming(reading.logic, {bit: value >> k & 1 for k, bit in enumerate(address)})
        places = [*pinout.shown(value), *[None] * BYTE]
        for pin, place, level in zip(OUTPUT_PINS, places, [0] * 2 * BYTE + enables, strict=True):
            bit = at_address(reading.pins[pin])
            if place is not None:
                y[place] = bit
            elif not are_equal(reading.logic, bit, level):
                raise Unproved(f"{pin} is not always {level} at address {value}")
    return y
