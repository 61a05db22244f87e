"""Proves that a tile's transistors follow its protocol, and compute the network behind it."""

from collections import defaultdict

from modpla.chip.network import Network
from modpla.chip.synthesis.plan import Plan
from modpla.chip.tile.bank import word_bytes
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
from modpla.sim.proof.comparisons import comparison_bits
from modpla.sim.proof.errors import Unproved, findings_of
from modpla.sim.proof.logic import FALSE, Logic, truth_columns
from modpla.sim.proof.sat import are_equal
from modpla.sim.proof.substitution import assuming

Latches = dict[int, list[tuple[int, int]]]  # by byte: the data and the stored bit of each


def prove_tile(
    network: Network, pinout: Pinout, extracted: Extracted, plan: Plan | None = None
) -> list[str]:
    """What stands in the way of the proof, a line each. An empty list means that it holds."""
    return findings_of(extracted, lambda: _prove(network, pinout, extracted, plan))


def _prove(network: Network, pinout: Pinout, extracted: Extracted, plan: Plan | None) -> list[str]:
    reading = read_logic(extracted, INPUT_PINS, OUTPUT_PINS)
    if pinout.is_loaded:
        latches = _latches_by_byte(pinout, extracted, reading)
        slots = _stored_slots(reading, latches)
    else:
        slots = {slot: reading.pins[pin] for slot, pin in enumerate(INPUT_PINS)}
    x: list[int | None] = [None] * pinout.input_count
    for index, slot in pinout.slot_of.items():
        if slot not in slots and not pinout.has_bank:
            raise Unproved(f"no latch stores bit {slot % BYTE} of byte {slot // BYTE}")
        x[index] = slots.get(slot)
    if pinout.has_bank:
        x += _stored_comparisons(network, pinout, reading, latches)
        network = network.behind_comparators()
    return prove_network(network, extracted, reading, x, shown_y(pinout, reading), plan)


def _latches_by_byte(pinout: Pinout, extracted: Extracted, reading: Reading) -> Latches:
    """Each must be open just while its byte is written, and without a bank follow a data pin."""
    logic, pins = reading.logic, reading.pins
    address = [pins[pin] for pin in ADDRESS_PINS[: pinout.write_bits]]
    data = {pins[pin] >> 1 for pin in DATA_PINS}
    openings = list({latch.open for latch in reading.latches})
    byte_of = {
        opening: byte
        for opening, byte in zip(openings, _guess_bytes(reading, address, openings), strict=True)
        if are_equal(logic, opening, logic.all_of([reading.clock, _is(logic, address, byte)]))
    }
    latches: Latches = defaultdict(list)
    for latch in reading.latches:
        where = f"the latch with {extracted.describe(latch.transistor)}"
        if latch.open not in byte_of:
            raise Unproved(f"{where} is not open just while the clock is high at one address")
        if latch.data >> 1 not in data and not pinout.has_bank:
            raise Unproved(f"{where} does not take a data pin")
        latches[byte_of[latch.open]].append((latch.data, latch.stored))
    return latches


def _stored_slots(reading: Reading, latches: Latches) -> dict[int, int]:
    """The bit in each slot whose data pin a latch follows."""
    places = {reading.pins[pin] >> 1: place for place, pin in enumerate(DATA_PINS)}
    return {
        BYTE * byte + places[data >> 1]: stored ^ data & 1
        for byte, pairs in latches.items()
        for data, stored in pairs
        if data >> 1 in places
    }


def _stored_comparisons(
    network: Network, pinout: Pinout, reading: Reading, latches: Latches
) -> list[int | None]:
    """The stored bit that takes each comparison of the data pins when its word is written."""
    logic, data = reading.logic, [reading.pins[pin] for pin in DATA_PINS]
    on_pins: list[int | None] = [None] * pinout.input_count
    for index, slot in pinout.slot_of.items():
        on_pins[index] = data[slot % BYTE]
    wanted = comparison_bits(network, logic, on_pins)
    # Their truth tables in the data pins tell which latch to ask the solver about.
    bits = [*wanted, *(latch.data for latch in reading.latches)]
    tables = dict(
        zip(
            bits,
            _lanes(logic, dict(zip(data, truth_columns(BYTE), strict=True)), bits),
            strict=True,
        )
    )
    found = []
    for bit, byte in zip(wanted, word_bytes(network.comparisons, pinout), strict=True):
        equal = (
            stored ^ sign
            for taken, stored in (() if byte is None else latches[byte])
            for sign in (0, 1)
            if not (tables[taken] ^ -sign ^ tables[bit]) % 2**2**BYTE
            if are_equal(logic, taken ^ sign, bit)
        )
        found.append(next(equal, None))
    return found


def _lanes(logic: Logic, pins: dict[int, int], bits: list[int]) -> list[int]:
    """Of these bits, with lanes for some pins and all else at 0."""
    return logic.simulate([pins.get(2 * node, 0) for node in range(1, (max(pins) >> 1) + 1)], bits)


def _guess_bytes(reading: Reading, address: list[int], openings: list[int]) -> list[int]:
    """An address at which each of these bits is 1 with the clock high, if there is one."""
    lanes = dict(zip(address, truth_columns(len(address)), strict=True)) | {reading.clock: -1}
    return [
        max((lane & -lane).bit_length() - 1, 0) for lane in _lanes(reading.logic, lanes, openings)
    ]


def _is(logic: Logic, word: list[int], value: int) -> int:
    return logic.all_of(bit ^ (~value >> place & 1) for place, bit in enumerate(word))


def shown_y(pinout: Pinout, reading: Reading) -> list[int]:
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
