"""Makes inverting gates for plain logic, folding constants and repeats and sparing inverters.

A *bit* is twice a signal, plus one if it means that signal's complement, so `bit ^ 1` negates it
for free. Each function has two dual gates, one for inputs as they are and one for their
complements; the builder takes whichever needs fewer new inverters.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from modpla.chip import gates
from modpla.chip.circuit import HIGH, Circuit, Gate, GatePin, Latch, Port, Region, Register, Row
from modpla.chip.gates import GateKind
from modpla.chip.network import Literal, Term
from modpla.chip.synthesis.finishing import check_clocking, pruned

FALSE, TRUE = 0, 1
SHORT_TERM = 2  # literals

# By phase, then by the number of inputs.
_AND_KINDS = ({2: gates.NAND2, 3: gates.NAND3, 4: gates.NAND4}, {2: gates.NOR2, 3: gates.NOR3})


def constant_word(value: int, width: int) -> list[int]:
    return [value >> place & 1 for place in range(width)]


class Builder:
    def __init__(self) -> None:
        self.region = Region.ADDERS
        self.rows: dict[Term, Row] = {}
        self.gates: list[Gate] = []
        self._inputs: list[Port] = []
        self._outputs: list[Port] = []
        self._registers: dict[int, Register | None] = {}  # by output; None until it is fed
        self._latches: list[Latch] = []
        self._sources: set[int] = set()  # the inputs and the stored bits
        self.depth = [0, 0]  # gates on the longest path to each signal
        self._swaps: defaultdict[Hashable, list[GatePin]] = defaultdict(list)
        self._made: dict[Hashable, tuple[int, ...]] = {}
        self._inverse: dict[int, int] = {}
        self._parity: dict[tuple[int, ...], int] = {}

    # Ports

    def input_bus(self, name: str, width: int, must_hold: bool = False) -> list[int]:
        signals = tuple(self._source() for _ in range(width))
        self._inputs.append(Port(name, signals, must_hold=must_hold))
        return [2 * signal for signal in signals]

    def input(self, name: str) -> int:
        self._inputs.append(Port(name, (signal := self._source(),), is_bus=False))
        return 2 * signal

    def output_bus(self, name: str, bits: Iterable[int]) -> None:
        self._outputs.append(Port(name, tuple(map(self.wire, bits))))

    def output(self, name: str, bit: int) -> None:
        self._outputs.append(Port(name, (self.wire(bit),), is_bus=False))

    # Storage

    def register(self) -> int:
        """The output of a new register. Its data may depend on it, so `feed` gives that later."""
        self._registers[signal := self._source()] = None
        return 2 * signal

    def feed(self, register: int, data: int, enable: int = TRUE) -> None:
        """Makes the bit `register` take `data` at each rising edge at which `enable` is 1."""
        if self._registers.get(register >> 1, "absent") is not None:
            raise ValueError("only a register that has no data yet can be fed")
        inputs = self.wire(data ^ register & 1), self.wire(enable)
        self._registers[register >> 1] = Register(*inputs, register >> 1, self.region)

    def delayed(self, data: int, enable: int = TRUE) -> int:
        """`data` as it was at the last rising edge at which `enable` was 1."""
        register = self.register() ^ data & 1
        self.feed(register, data, enable)
        return register

    def latch(self, data: int, enable: int = TRUE, level: int = 1) -> int:
        """Follows `data` while the clock is at `level` and `enable` is 1."""
        output = self._source()
        self._latches.append(Latch(data >> 1, self.wire(enable), output, level, self.region))
        return 2 * output + (data & 1)

    # Logic

    def term(self, bits: Iterable[int]) -> int:
        """The AND of these bits as a row of the plane, so valid only while the clock is low.

        A short term of inputs or stored bits is smaller as a gate. The proof could not tell one
        that reads gates from those gates, so that stays a row.
        """
        factors = set(bits) - {TRUE}
        if FALSE in factors or any(bit ^ 1 in factors for bit in factors):
            return FALSE
        if len(factors) <= SHORT_TERM and all(bit >> 1 in self._sources for bit in factors):
            return self.all_of(sorted(factors))
        literals = tuple(Literal(bit >> 1, bool(bit & 1)) for bit in sorted(factors))
        if literals not in self.rows:
            self.rows[literals] = Row(literals, self._signal())
        return 2 * self.rows[literals].miss + 1

    def is_free(self, bit: int) -> bool:
        """Whether a wire carries this bit already."""
        return not bit & 1 or bit >> 1 in self._inverse

    def wire(self, bit: int) -> int:
        """The signal that carries this bit."""
        if bit == TRUE:
            return HIGH
        if not self.is_free(bit):
            (self._inverse[bit >> 1],) = self._gate(gates.INV, [bit ^ 1])
        return self._inverse[bit >> 1] if bit & 1 else bit >> 1

    def phase(self, bits: Sequence[int]) -> int:
        """1 if the complements of these bits are cheaper to have. The first bit breaks a tie."""
        lead = sum(self.is_free(bit ^ 1) - self.is_free(bit) for bit in bits)
        return int(lead > 0) if lead else bits[0] & 1

    def all_of(self, bits: Iterable[int]) -> int:
        factors = dict.fromkeys(bit for bit in bits if bit != TRUE)
        if FALSE in factors or any(bit ^ 1 in factors for bit in factors):
            return FALSE
        pools = [[bit for bit in factors if bit & 1 == phase] for phase in (0, 1)]
        while len(left := pools[0] + pools[1]) > 1:
            phase = self.phase(left)
            if len(left) == 2 or (
                len(left) in _AND_KINDS[phase] and all(self.is_free(bit ^ phase) for bit in left)
            ):
                return self._and(left, phase)
            phase = int(len(pools[1]) > len(pools[0]))
            pool, size = pools[phase], max(_AND_KINDS[phase])
            pools[phase] = []
            for start in range(0, len(pool), size):
                chunk = pool[start : start + size]
                bit = self._and(chunk, phase) if len(chunk) > 1 else chunk[0]
                pools[bit & 1].append(bit)
        return left[0] if left else TRUE

    def any_of(self, bits: Iterable[int]) -> int:
        return self.all_of(bit ^ 1 for bit in bits) ^ 1

    def and_or(self, a: int, b: int, c: int) -> int:
        """a & (b | c)"""
        if not _are_distinct((a, b, c)):
            return self.all_of((a, self.any_of((b, c))))
        phase = self.phase((a, b, c))
        (y,) = self._gate((gates.OAI21, gates.AOI21)[phase], [b ^ phase, c ^ phase, a ^ phase])
        return 2 * y + 1 - phase

    def any_pair(self, pairs: Iterable[tuple[int, int]]) -> int:
        """Whether both bits of some pair are 1."""
        products: list[int] = []
        waiting: dict[int, tuple[int, int]] = {}
        for pair in pairs:
            if not _are_distinct(pair):
                products.append(self.all_of(pair))
            elif (phase := self.phase(pair)) not in waiting:
                waiting[phase] = pair
            elif _are_distinct(four := waiting[phase] + pair):
                del waiting[phase]
                (y,) = self._gate((gates.AOI22, gates.OAI22)[phase], [bit ^ phase for bit in four])
                products.append(2 * y + 1 - phase)
            else:
                products.append(self.all_of(pair))
        return self.any_of([*products, *map(self.all_of, waiting.values())])

    def choose(self, select: int, if_set: int, if_clear: int) -> int:
        return self.any_pair([(select, if_set), (select ^ 1, if_clear)])

    def majority(self, a: int, b: int, c: int) -> int:
        for first, second, third in (a, b, c), (b, c, a), (c, a, b):
            if first >> 1 == second >> 1:
                return first if first == second else third
        if min(a, b, c) <= TRUE:
            constant, *others = sorted((a, b, c))
            return self.any_of(others) if constant else self.all_of(others)
        phase = self.phase((a, b, c))
        (y,) = self._gate(gates.MINORITY, sorted(bit ^ phase for bit in (a, b, c)))
        return 2 * y + 1 - phase

    def xor(self, a: int, b: int, swaps: Sequence[Hashable] = ()) -> int:
        """The parity of two different signals."""
        y, _ = self._gate(gates.XOR, [a & ~1, b & ~1], swaps)
        return 2 * y + ((a ^ b) & 1)

    def add(self, bits: Sequence[int], swaps: Sequence[Hashable] = ()) -> tuple[int, int]:
        """The sum and carry of two or three different signals.

        `swaps` names, for each bit, a set of inputs that it could trade places with. An adder
        without them may be shared, and costs only a carry if its signals were added before.
        """
        phase = self.phase(bits)
        inputs = [bit ^ phase for bit in bits]
        if len(bits) == 2:
            total, carry = self._gate((gates.XNOR, gates.XOR)[phase], inputs, swaps)
            return 2 * total + 1 - phase, 2 * carry + 1 - phase
        signals = tuple(sorted(bit >> 1 for bit in bits))
        inversions = sum(bits) & 1
        if not swaps and signals in self._parity:
            return self._parity[signals] ^ inversions, self.majority(*bits)
        total, carry = self._gate(gates.ADDER, inputs, swaps)
        if not swaps:
            self._parity[signals] = (2 * total + 1 - phase) ^ inversions
            self._made[gates.MINORITY.name, *sorted(inputs)] = (carry,)
        return 2 * total + 1 - phase, 2 * carry + 1 - phase

    def _source(self) -> int:
        self._sources.add(signal := self._signal())
        return signal

    def _signal(self) -> int:
        self.depth.append(0)
        return len(self.depth) - 1

    def _and(self, bits: Sequence[int], phase: int) -> int:
        (y,) = self._gate(_AND_KINDS[phase][len(bits)], sorted(bit ^ phase for bit in bits))
        return 2 * y + 1 - phase

    def _gate(
        self, kind: GateKind, bits: Sequence[int], swaps: Sequence[Hashable] = ()
    ) -> tuple[int, ...]:
        """A gate's outputs. One whose inputs may be swapped serves a single caller."""
        key = (kind.name, *bits)
        if not swaps and key in self._made:
            return self._made[key]
        inputs = tuple(map(self.wire, bits))
        outputs = tuple(range(len(self.depth), len(self.depth) + len(kind.outputs)))
        self.depth += [1 + max(self.depth[signal] for signal in inputs)] * len(outputs)
        for position, name in enumerate(swaps):
            self._swaps[name].append(GatePin(len(self.gates), position))
        self.gates.append(Gate(kind, inputs, outputs, self.region))
        if not swaps:
            self._made[key] = outputs
        return outputs

    def finish(self, name: str) -> Circuit:
        """The circuit of all that the outputs depend on."""
        registers = [register for register in self._registers.values() if register]
        if len(registers) < len(self._registers):
            raise ValueError(f"{name} has a register that was never fed")
        whole = Circuit(
            name,
            tuple(self._inputs),
            tuple(self._outputs),
            len(self.depth),
            tuple(self.rows.values()),
            tuple(self.gates),
            tuple(registers),
            tuple(self._latches),
            tuple(map(tuple, self._swaps.values())),
        )
        circuit = pruned(whole)
        check_clocking(circuit)
        return circuit


def _are_distinct(bits: Sequence[int]) -> bool:
    """Whether one gate can take these bits: no constant, and no signal twice."""
    return min(bits) > TRUE and len({bit >> 1 for bit in bits}) == len(bits)
