"""A Tiny Tapeout tile: its outline and pins, and the gates between them and the macro."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from modpla.chip import gates
from modpla.chip.circuit import Region
from modpla.chip.gates import GateKind
from modpla.chip.tile.pinout import (
    ADDRESS_PINS,
    BYTE,
    CONTROL_PINS,
    DATA_PINS,
    INPUT_PINS,
    OUTPUT_PINS,
    Pinout,
)
from modpla.layout.cells import Cell
from modpla.layout.cells.library import Library
from modpla.layout.geometry import Box
from modpla.layout.macro import Pin
from modpla.layout.netlist import Instance, Netlist
from modpla.layout.process import Process

NANDS = (gates.INV, gates.NAND2, gates.NAND3, gates.NAND4)
NORS = (gates.INV, gates.NOR2, gates.NOR3)
GROUP = 3  # address bits decoded together
OUTPUT_FINGERS = 4


def tile_pins(process: Process, height: int) -> tuple[Pin, ...]:
    """The 43 signal pins of a tile of any width."""
    template, pins = process.tiles, []
    width, depth = template.pin_size
    for place, name in enumerate([*CONTROL_PINS, *INPUT_PINS, *OUTPUT_PINS]):
        left = template.first_pin_x - place * template.pin_pitch - width // 2
        pins.append(Pin(name, template.pin_layer, Box(left, height - depth, left + width, height)))
    return tuple(pins)


def wrap(macro: Netlist, pinout: Pinout, name: str) -> Netlist:
    """The macro's instances and those that join them to a tile's ports, with the drivers last."""
    logic = _Logic(macro.process.library)
    sources = _latches(logic, pinout) if pinout.is_loaded else INPUT_PINS.__getitem__
    renamed = {f"x[{index}]": sources(slot) for index, slot in pinout.slot_of.items()}
    _drive_outputs(logic, pinout)
    core = [
        i._replace(nets=tuple(renamed.get(net, net) for net in i.nets)) for i in macro.instances
    ]
    ports = (*CONTROL_PINS, *INPUT_PINS), (*OUTPUT_PINS,)
    instances = sorted([*core, *logic.instances], key=lambda i: i.region == Region.DRIVERS)
    return Netlist(
        name, *ports, tuple(instances), macro.swaps, tuple(logic.stored), process=macro.process
    )


@dataclass
class _Logic:
    library: Library
    instances: list[Instance] = field(default_factory=list)
    stored: list[str] = field(default_factory=list)  # the nets inside latches
    outputs: dict[tuple[GateKind | str, ...], str] = field(default_factory=dict)

    def place(self, cell: Cell, *nets: str, region: Region = Region.LOADER) -> None:
        self.instances.append(Instance(cell, nets, region))

    def gate(self, kind: GateKind, *inputs: str, region: Region = Region.LOADER) -> str:
        """The output of such a gate, which is added unless it is there already."""
        if (kind, *inputs) not in self.outputs:
            self.outputs[kind, *inputs] = f"loader{len(self.instances)}"
            self.place(
                self.library.gates[kind.name], *inputs, self.outputs[kind, *inputs], region=region
            )
        return self.outputs[kind, *inputs]

    def inverse(self, net: str) -> str:
        return self.gate(gates.INV, net)

    def driven_all_of(self, nets: Sequence[str]) -> str:
        """An AND that ends in a driver, which laying out will size to its load."""
        groups = [self.all_of(group) for group in _groups(nets)]
        miss = self.gate(NANDS[len(groups) - 1], *groups)
        return self.gate(gates.INV, miss, region=Region.DRIVERS)

    def all_of(self, nets: Sequence[str]) -> str:
        """An AND, as a NOR of NANDs that other decoders share."""
        if len(nets) == 1:
            return nets[0]
        misses = [self.gate(NANDS[len(group) - 1], *group) for group in _groups(nets)]
        if len(misses) > len(NORS):
            return self.all_of([self.inverse(miss) for miss in misses])
        return self.gate(NORS[len(misses) - 1], *misses)

    def address_is(self, address: int, bits: int) -> list[str]:
        pins = enumerate(ADDRESS_PINS[:bits])
        return [pin if address >> bit & 1 else self.inverse(pin) for bit, pin in pins]


def _groups(nets: Sequence[str]) -> list[Sequence[str]]:
    return [nets[start : start + GROUP] for start in range(0, len(nets), GROUP)]


def _latches(logic: _Logic, pinout: Pinout) -> Callable[[int], str]:
    """A function that adds the latch of a slot, and returns its output.

    A latch has one enable, so no skew can open both of its sides. The clock gates every enable,
    so the address may glitch while it is low.
    """

    def latch(slot: int) -> str:
        address, bit = divmod(slot, BYTE)
        enable = logic.driven_all_of(["clk", *logic.address_is(address, pinout.write_bits)])
        high, low, data = f"stored{slot}", f"stored{slot}_n", DATA_PINS[bit]
        logic.place(logic.library.gates[gates.AOI21.name], data, enable, high, low)
        logic.place(logic.library.gates[gates.AOI21.name], logic.inverse(data), enable, low, high)
        logic.stored += [high, low]
        # The inverter keeps crosstalk on a long input line away from the stored bit.
        return logic.inverse(low)

    return latch


def _drive_outputs(logic: _Logic, pinout: Pinout) -> None:
    shown = [pinout.shown(address) for address in range(2**pinout.read_bits)]
    for pin, choices in zip(OUTPUT_PINS, zip(*shown, strict=True), strict=False):
        factors = [
            [
                f"y[{bit}]",
                *(
                    [logic.all_of(logic.address_is(address, pinout.read_bits))]
                    if pinout.read_bits
                    else []
                ),
            ]
            for address, bit in enumerate(choices)
            if bit is not None
        ]
        if factors:
            is_low = logic.all_of([logic.gate(NANDS[len(nets) - 1], *nets) for nets in factors])
            logic.place(logic.library.inverters[OUTPUT_FINGERS], is_low, pin)
        else:
            logic.place(logic.library.ties[False], pin)
    for bit, pin in enumerate(OUTPUT_PINS[-BYTE:]):
        logic.place(logic.library.ties[bit in pinout.driven_uio], pin)
