"""Turns a network into a small circuit of rows and gates."""

from collections import deque

from modpla.chip.circuit import HIGH, LOW, Circuit, Gate, Region, Row
from modpla.chip.gates import ADDER, INV, NAND2, XOR, GateKind
from modpla.chip.network import Network, Readout


class _Builder:
    def __init__(self) -> None:
        self.count = 2
        self.gates: list[Gate] = []
        self.inverse = {LOW: HIGH, HIGH: LOW}
        self.region = Region.ADDERS

    def gate(self, kind: GateKind, *inputs: int) -> tuple[int, ...]:
        outputs = tuple(range(self.count, self.count + len(kind.outputs)))
        self.count += len(outputs)
        self.gates.append(Gate(kind, inputs, outputs, self.region))
        return outputs

    def inv(self, a: int) -> int:
        if a not in self.inverse:
            (y,) = self.gate(INV, a)
            self.inverse[a], self.inverse[y] = y, a
        return self.inverse[a]

    def both(self, a: int, b: int) -> int:
        a, b = sorted((a, b))
        if a <= HIGH or a == b:
            return a and b
        return self.inv(self.gate(NAND2, a, b)[0])

    def either(self, a: int, b: int) -> int:
        return self.inv(self.both(self.inv(a), self.inv(b)))

    def mux(self, select: int, ones: list[int], zeros: list[int]) -> list[int]:
        pairs = zip(ones, zeros, strict=True)
        return [self.either(self.both(select, a), self.both(self.inv(select), b)) for a, b in pairs]

    def add(self, a: int, b: int, c: int = LOW) -> tuple[int, int]:
        a, b, c = sorted((a, b, c))
        if a == b or b == c:
            return (c if a == b else a), b
        if a > HIGH:
            s, k = self.gate(ADDER, a, b, c)
            return self.inv(s), self.inv(k)
        if b == HIGH:
            return self.inv(c), c
        s = self.gate(XOR, b, c)[0]
        return (self.inv(s), self.either(b, c)) if a else (s, self.both(b, c))

    def total(self, addends: list[tuple[int, int]], width: int) -> list[int]:
        bits: list[int] = []
        carries: list[int] = []
        for place in range(width):
            column = deque([bit for bit, weight in addends if weight >> place & 1] + carries)
            carries = []
            while len(column) > 1:
                s, k = self.add(*(column.popleft() for _ in range(min(3, len(column)))))
                column.append(s)
                carries.append(k)
            bits.append(column[0] if column else LOW)
        return bits

    def at_least(self, left: list[int], right: list[int]) -> int:
        carry = HIGH
        for a, b in zip(left, right, strict=True):
            carry = self.add(a, self.inv(b), carry)[1]
        return carry


def _constant(value: int, width: int) -> list[int]:
    return [value >> place & 1 for place in range(width)]


def synthesise(network: Network) -> Circuit:
    """The circuit that computes a network."""
    build = _Builder()
    rows = []
    for term in network.terms:
        literals = tuple(sorted(set(term)))
        contradictory = len({literal.input for literal in literals}) < len(literals)
        rows.append(Row(literals, HIGH if contradictory else build.count if term else LOW))
        build.count += 1
    sums = []
    for output in network.outputs:
        modulus = output.modulus
        addends = [(build.inv(r.miss), w) for r, w in zip(rows, output.weights, strict=True) if w]
        width = output.width
        if modulus & modulus - 1:
            width = max(width, sum(output.weights).bit_length())
        bits = build.total(addends, width)
        for shift in reversed(range(width - output.width + 1) if modulus & modulus - 1 else ()):
            over = build.at_least(bits, _constant(modulus << shift, width))
            places = [(bit, 1 << place) for place, bit in enumerate(bits)]
            bits = build.total([*places, (over, -modulus << shift)], width)
        sums.append(bits[: output.width])
    build.region = Region.READOUT
    y = [bit for bits in sums for bit in bits]
    if network.readout == Readout.THRESHOLD:
        y = [
            build.both(
                build.at_least(bits, _constant(-(-output.modulus // 4), len(bits))),
                build.at_least(_constant(3 * output.modulus // 4, len(bits)), bits),
            )
            for bits, output in zip(sums, network.outputs, strict=True)
        ]
    elif network.readout == Readout.ARGMAX:
        width = max(map(len, sums))
        entries = [
            (bits + [LOW] * (width - len(bits)), _constant(index, network.y_width))
            for index, bits in enumerate(sums)
        ]
        while len(entries) > 1:
            winners = []
            for (a, i), (b, j) in zip(entries[::2], entries[1::2], strict=False):
                first = build.at_least(a, b)
                winners.append((build.mux(first, a, b), build.mux(first, i, j)))
            entries = winners + entries[2 * len(winners) :]
        y = entries[0][1]
    live, gates = set(y), []
    for gate in reversed(build.gates):
        if live.intersection(gate.outputs):
            live.update(gate.inputs)
            gates.append(gate)
    rows = [row for row in rows if row.miss > HIGH and row.miss in live]
    return Circuit(
        network.name, len(network.inputs), build.count, tuple(rows), tuple(gates[::-1]), tuple(y)
    )
