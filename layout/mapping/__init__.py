"""Maps a circuit to leaf cells."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from modpla.chip import gates
from modpla.chip.circuit import CLOCK, HIGH, LOW, Circuit, Region, Register
from modpla.chip.network import Literal
from modpla.layout.cells import Cell
from modpla.layout.mapping.clock_groups import clock_groups, with_hold_delays
from modpla.layout.mapping.plane import plan_strips
from modpla.layout.netlist import Instance, Netlist
from modpla.layout.process import Process

MOST_STORED_READERS = 3  # past this, gates read a stored bit through a buffer
LATCHES_PER_FINGER = 4  # of a clock's driver; a register is two


def map_circuit(circuit: Circuit, process: Process, longest_strip: int | None = None) -> Netlist:
    """The circuit's gates come first, in order. A line has one driver, whatever its load."""
    groups = clock_groups(circuit)
    mapper = _Mapper(with_hold_delays(circuit, groups), process)
    mapper.map_gates(len(circuit.gates))
    swaps = mapper.map_plane(longest_strip or process.library.longest_strip)
    mapper.map_storage([[cell.output for cell in group] for group in groups])
    mapper.map_outputs()
    return Netlist(
        circuit.name,
        (*(pin for port in circuit.inputs for pin in port.pins), CLOCK),
        tuple(pin for port in circuit.outputs for pin in port.pins),
        mapper.finish(),
        (*circuit.swaps, *swaps),
        tuple(mapper.delicate),
        process=process,
    )


class _Mapper:
    def __init__(self, circuit: Circuit, process: Process) -> None:
        self.circuit, self.library = circuit, process.library
        self.instances: list[Instance] = []
        self.delicate: list[str] = []
        self._helpers: list[Instance] = []  # ties, clock gates, and inverters that are no drivers
        self._complements: dict[str, str] = {}
        self._stored = {element.output: element.region for element in circuit.storage}
        self._readers = Counter(
            signal for element in (*circuit.gates, *circuit.storage) for signal in element.inputs
        )
        self._inverses = {g.inputs[0]: g.outputs[0] for g in circuit.gates if g.kind is gates.INV}
        self._held_enables: dict[int, str] = {}
        self._names: dict[int, str] = {}
        for port in (*circuit.inputs, *circuit.outputs):
            for signal, pin in zip(port.signals, port.pins, strict=True):
                if signal > HIGH and signal not in self._stored:
                    self._names.setdefault(signal, pin)
        self._helper = cache(self._new_helper)

    def map_gates(self, hold_delays_from: int) -> None:
        """An inverter is a driver, unless it serves storage or a port."""
        for number, (kind, inputs, outputs, region) in enumerate(self.circuit.gates):
            is_bound = inputs[0] in self._stored or outputs[0] in self._names
            if kind is gates.INV and number < hold_delays_from and not is_bound:
                region = Region.DRIVERS
            read = self._net if kind is gates.INV else self._shielded
            nets = (*map(read, inputs), *map(self._net, outputs))
            self.instances.append(Instance(self.library.gates[kind.name], nets, region))

    def map_plane(self, longest_strip: int) -> list[tuple[tuple[int, int], ...]]:
        """Returns the groups of pins among which the literals of a split term may be swapped."""
        swaps = []
        for strips in plan_strips(self.circuit, longest_strip, self.library.longest_strip):
            if len(strips) > 1:
                numbered = enumerate(strips, len(self.instances))
                swaps.append(tuple((i, pin) for i, s in numbered for pin in range(s.own_inputs)))
            for inputs, miss, _ in strips:
                nets = (*map(self._against, inputs), self._complement(CLOCK), self._net(miss))
                self.instances.append(
                    Instance(self.library.strips[len(inputs)], nets, Region.PLANE)
                )
        return swaps

    def map_storage(self, groups: Iterable[Sequence[int]]) -> None:
        """Each group is given by the outputs of its cells."""
        by_output = {element.output: element for element in self.circuit.storage}
        for group in groups:
            first = by_output[group[0]]
            if isinstance(first, Register):
                cell, level, enable = self.library.register, 1, self._held(first)
            else:
                cell, level, enable = self.library.latch, first.level, self._shielded(first.enable)
            latches = len(group) * (1 + isinstance(first, Register))
            clocks = self._clocks(level, enable, latches, first.region)
            for element in map(by_output.__getitem__, group):
                nets = (self._net(element.data), *clocks, self._net(element.output))
                self.instances.append(Instance(cell, nets, element.region))
                self.delicate.append(nets[-1])

    def map_outputs(self) -> None:
        for port in self.circuit.outputs:
            for signal, pin in zip(port.signals, port.pins, strict=True):
                if signal in (LOW, HIGH):
                    tie = self.library.ties[signal == HIGH]
                    self.instances.append(Instance(tie, (pin,), Region.READOUT))
                elif pin != self._net(signal):
                    nets = (self._against(Literal(signal)), pin)
                    self.instances.append(Instance(self.library.inverters[1], nets, Region.READOUT))

    def finish(self) -> tuple[Instance, ...]:
        read = {net for instance in (*self.instances, *self._helpers) for net in instance.nets}
        ties = [
            Instance(self.library.ties[signal == HIGH], (self._net(signal),), Region.READOUT)
            for signal in (LOW, HIGH)
            if self._net(signal) in read
        ]
        inverter = self.library.inverters[1]
        drivers = [Instance(inverter, pair, Region.DRIVERS) for pair in self._complements.items()]
        return *self.instances, *self._helpers, *ties, *drivers

    def _net(self, signal: int) -> str:
        return self._names.get(signal, f"n{signal}")

    def _complement(self, line: str) -> str:
        """The output of a driver, which laying out will size and site for its loads."""
        return self._complements.setdefault(line, f"not{len(self._complements)}")

    def _new_helper(self, cell: Cell, inputs: tuple[str, ...], region: Region) -> str:
        output = f"helper{len(self._helpers)}"
        self._helpers.append(Instance(cell, (*inputs, output), region))
        return output

    def _inverse(self, stored: int) -> str:
        """From an inverter beside the storage, which keeps crosstalk on long wires away from it."""
        if stored in self._inverses:
            return self._net(self._inverses[stored])
        return self._helper(self.library.inverters[1], (self._net(stored),), self._stored[stored])

    def _shielded(self, signal: int) -> str:
        if signal in self._stored and self._readers[signal] > MOST_STORED_READERS:
            return self._complement(self._inverse(signal))
        return self._net(signal)

    def _against(self, source: Literal | int) -> str:
        """The net that is high when this input spoils a term."""
        if isinstance(source, int):
            return self._net(source)
        if source.input in self._stored:
            inverse = self._inverse(source.input)
            return self._complement(inverse) if source.inverted else inverse
        line = self._net(source.input)
        return line if source.inverted else self._complement(line)

    def _held(self, register: Register) -> str:
        """A register's enable, latched so that it holds all through the clock's high phase."""
        enable, region = register.enable, register.region
        if enable != HIGH and enable not in self._held_enables:
            inputs = (self._shielded(enable), *self._clocks(0, self._net(HIGH), 1, region))
            self.delicate.append(stored := self._new_helper(self.library.latch, inputs, region))
            inverse = self._new_helper(self.library.inverters[1], (stored,), region)
            self._held_enables[enable] = self._complement(inverse)
        return self._held_enables.get(enable, self._net(HIGH))

    def _clocks(self, level: int, enable: str, latches: int, region: Region) -> tuple[str, str]:
        """A new net that is high while the clock is at `level` and enabled, and its inverse."""
        inverters = self.library.inverters
        is_gated = enable != self._net(HIGH)
        if is_gated:
            clock = CLOCK if level else self._helper(inverters[1], (CLOCK,), region)
            first = self._new_helper(self.library.gates[gates.NAND2.name], (clock, enable), region)
        else:
            first = self._new_helper(inverters[1], (CLOCK,), region)
        # A driver rises slowly and falls quickly, so one more inverter brings the two together.
        second = self._new_helper(inverters[1], (first,), region)
        if not self.circuit.has_races:  # skew does no harm, so wires may be as long as they like
            high, low = self._complement(first), self._complement(second)
        else:
            drive = min(drive for drive in inverters if drive * LATCHES_PER_FINGER >= latches)
            high, low = (self._new_helper(inverters[drive], (n,), region) for n in (first, second))
            self.delicate += [first, second, high, low]
        return (high, low) if level or is_gated else (low, high)
