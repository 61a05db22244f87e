"""A network behind a tile's pins, with a loader if its inputs outnumber them."""

from collections.abc import Sequence

from modpla.chip.circuit import Circuit, Region
from modpla.chip.network import Network
from modpla.chip.synthesis import embed
from modpla.chip.synthesis.array import MaskArray
from modpla.chip.synthesis.builder import FALSE, Builder
from modpla.chip.tile.bank import stored_comparisons, with_bank
from modpla.chip.tile.pinout import ADDRESS, BYTE, DATA, OUTPUT_PORTS, UNUSED_PORTS, Pinout

PREDECODED = 3  # address bits that are decoded together, for all bytes to share
LATCH_COLUMNS = 7


def smallest_pinout(network: Network, pinout: Pinout) -> Pinout:
    """This one, or the one with a bank of comparators if that takes fewer cells."""

    def columns(choice: Pinout) -> int:
        circuit = tile_circuit(network, choice, network.name)
        return sum(g.kind.columns for g in circuit.gates) + LATCH_COLUMNS * len(circuit.latches)

    banked = with_bank(network, pinout)
    return min(pinout, banked, key=columns) if banked else pinout


def tile_circuit(
    network: Network, pinout: Pinout, module: str, array: MaskArray | None = None
) -> Circuit:
    """With an array, it is only what surrounds that."""
    build = Builder()
    data, address = tile_inputs(build)

    def is_addressed(byte: int) -> int:
        return equals(build, address[: pinout.write_bits], byte)

    build.region = Region.LOADER
    x = [FALSE] * pinout.input_count
    for index, slot in pinout.slot_of.items():
        if pinout.is_loaded:
            x[index] = build.latch(data[slot % BYTE], is_addressed(slot // BYTE))
        else:
            x[index] = (data + address)[slot]
    if pinout.has_bank:
        x += stored_comparisons(build, network, pinout, data, is_addressed)
        network = network.behind_comparators()
    y = array.embed(build, x) if array else embed(build, network, x)
    show_result(build, pinout, address, y)
    return build.finish(module)


def tile_inputs(build: Builder) -> tuple[list[int], list[int]]:
    """Makes the input ports, and returns the bits of the data and of the address."""
    for name in UNUSED_PORTS:
        build.input(name)
    return build.input_bus(DATA, BYTE), build.input_bus(ADDRESS, BYTE)


def show_result(build: Builder, pinout: Pinout, address: Sequence[int], y: Sequence[int]) -> None:
    """Makes the output ports."""
    build.region = Region.LOADER
    addresses = range(2**pinout.read_bits)
    selects = [equals(build, address[: pinout.read_bits], value) for value in addresses]
    pins = [
        build.any_pair((s, y[bit]) for s, bit in zip(selects, bits, strict=True) if bit is not None)
        for bits in zip(*map(pinout.shown, addresses), strict=True)
    ]
    pins += [int(pin in pinout.driven_uio) for pin in range(BYTE)]
    for place, name in enumerate(OUTPUT_PORTS):
        build.output_bus(name, pins[BYTE * place : BYTE * (place + 1)])


def equals(build: Builder, word: Sequence[int], value: int) -> int:
    matches = [bit ^ (~value >> place & 1) for place, bit in enumerate(word)]
    starts = range(0, len(word), PREDECODED)
    return build.all_of([build.all_of(matches[start : start + PREDECODED]) for start in starts])
