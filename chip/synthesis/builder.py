"""Makes inverting gates for plain logic, folding constants and repeats and sparing inverters.

A *bit* is twice a signal, plus one if it means that signal's complement, so `bit ^ 1` negates it
for free. Each function has two dual gates, one for inputs as they are and one for their
complements; the builder takes whichever needs fewer new inverters.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

from modpla.chip import gates
from modpla.chip.circuit import HIGH, Circuit, Gate, GatePin, Region, Row
from modpla.chip.gates import GateKind
from modpla.chip.network import Term

FALSE, TRUE = 0, 1

# By phase, then by the number of inputs.
_AND_KINDS = ({2: gates.NAND2, 3: gates.NAND3, 4: gates.NAND4}, {2: gates.NOR2, 3: gates.NOR3})
_WITHOUT_SUM = {gates.ADDER: gates.MINORITY, gates.XOR: gates.NOR2, gates.XNOR: gates.NAND2}
_OPPOSITE = {gates.XOR: gates.XNOR, gates.XNOR: gates.XOR}


def constant_word(value: int, width: int) -> list[int]:
    return [value >> place & 1 for place in range(width)]


class Builder:
    def __init__(self) -> None:
        self.region = Region.ADDERS
        self.rows: dict[Term, Row] = {}
        self.gates: list[Gate] = []
        self.depth = [0, 0]  # gates on the longest path to each signal
        self._swaps: defaultdict[Hashable, list[GatePin]] = defaultdict(list)
        self._made: dict[Hashable, tuple[int, ...]] = {}
        self._inverse: dict[int, int] = {}
        self._parity: dict[tuple[int, ...], int] = {}

    def term(self, literals: Term) -> int:
        if literals not in self.rows:
            self.rows[literals] = Row(literals, len(self.depth))
            self.depth.append(0)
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

    def finish(self, name: str, input_count: int, y_bits: Sequence[int]) -> Circuit:
        """The circuit of all that `y_bits` depend on."""
        y = tuple(map(self.wire, y_bits))
        readers = Counter(y)
        live: dict[int, Gate] = {}
        for index, gate in reversed(list(enumerate(self.gates))):
            if not any(readers[signal] for signal in gate.outputs):
                continue
            if not readers[gate.outputs[0]]:
                gate = gate._replace(kind=_WITHOUT_SUM[gate.kind], outputs=gate.outputs[1:])
            readers.update(gate.inputs)
            live[index] = gate
        inverters = {g.inputs[0]: index for index, g in live.items() if g.kind is gates.INV}
        for index, gate in list(live.items()):
            if gate.kind in _OPPOSITE:
                parity, carry = gate.outputs
                if parity in inverters and readers[parity] == 1 and not readers[carry]:
                    outputs = (*live.pop(inverters[parity]).outputs, carry)
                    live[index] = gate._replace(kind=_OPPOSITE[gate.kind], outputs=outputs)
        # Inverters go straight after their drivers, so that a swap never reads one too early.
        made_at = {signal: index for index, gate in live.items() for signal in gate.outputs}
        order = sorted(
            live,
            key=lambda i: (
                made_at.get(live[i].inputs[0], -1) if live[i].kind is gates.INV else i,
                i,
            ),
        )
        places = {index: place for place, index in enumerate(order)}
        swaps = (
            tuple(GatePin(places[pin.gate], pin.position) for pin in pins)
            for pins in self._swaps.values()
            if all(pin.gate in live for pin in pins) and pins[0].gate != pins[-1].gate
        )
        return Circuit(
            name,
            input_count,
            len(self.depth),
            tuple(row for row in self.rows.values() if readers[row.miss]),
            tuple(live[index] for index in order),
            y,
            tuple(swaps),
        )


def _are_distinct(bits: Sequence[int]) -> bool:
    """Whether one gate can take these bits: no constant, and no signal twice."""
    return min(bits) > TRUE and len({bit >> 1 for bit in bits}) == len(bits)
