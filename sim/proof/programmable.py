"""Proves a programmable chip's transistors for every value of its stored bits.

Each latch is found by when it opens and what it takes. With those bits as variables, the sums must
then be what the paper's cells give. So the proof holds for every network that can be loaded.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from modpla.chip.hdl.arrays import array_inputs
from modpla.chip.hdl.image import ArraySize
from modpla.chip.synthesis.programmable import Write, Writes
from modpla.chip.tile.pinout import ADDRESS_PINS, BYTE, DATA_PINS, INPUT_PINS, OUTPUT_PINS
from modpla.chip.tile.programmable import STORE_PIN, ProgrammablePinout, in_cells
from modpla.layout.verify.transistors import Extracted
from modpla.sim.proof.cells import Reading, read_logic
from modpla.sim.proof.errors import Unproved, findings_of
from modpla.sim.proof.logic import FALSE, TRUE, Kind
from modpla.sim.proof.sat import are_equal
from modpla.sim.proof.tile import shown_y

_PARITY, _MAJORITY = 0b10010110, 0b11101000


def prove_programmable(size: ArraySize, extracted: Extracted) -> list[str]:
    """What stands in the way of the proof, a line each. An empty list means that it holds."""

    def proof() -> list[str]:
        widths = array_inputs(size) | {"sums": size.output_bits}
        del widths["power"]
        ports = {
            port: [port] if port in extracted.ports else [f"{port}[{k}]" for k in range(width)]
            for port, width in widths.items()
        }
        outputs = ports.pop("sums")
        reading = read_logic(extracted, [pin for pins in ports.values() for pin in pins], outputs)
        logic, latches = reading.logic, _Latches(reading)
        (load,), x, column_enable, row_enable, weight_lines, (carry_pass,) = (
            [reading.pins[pin] for pin in pins] for pins in ports.values()
        )

        def held(bit: int) -> int:
            """As it was at the last rising edge."""
            return latches.stored(Write(bit, TRUE), level=0)

        columns, rows = (
            [held(logic.all_of((load, pin))) for pin in pins]
            for pins in (column_enable, row_enable)
        )
        masks, weights = [*map(held, x)], [*map(held, weight_lines)]
        writes = Writes(
            [[Write(bit ^ (k >= size.terms), on) for bit in masks] for k, on in enumerate(columns)],
            [[Write(bit, on) for bit in weights] for on in rows],
            [Write(held(carry_pass), on) for on in rows],
        )

        def broken(term: int, hidden: int) -> int:
            choices = (load, weight_lines[term]), (load ^ 1, hidden)
            return logic.any_of(map(logic.all_of, choices))

        sums = [reading.pins[pin] for pin in outputs]
        return _prove_arrays(size, reading, latches, x, writes, sums, broken)

    return findings_of(extracted, proof)


def prove_programmable_tile(pinout: ProgrammablePinout, extracted: Extracted) -> list[str]:
    """The same behind a tile's pins."""

    def proof() -> list[str]:
        reading, size = read_logic(extracted, INPUT_PINS, OUTPUT_PINS), pinout.image.size
        latches = _Latches(reading)
        data, address = ([reading.pins[pin] for pin in pins] for pins in (DATA_PINS, ADDRESS_PINS))

        def selects(is_store: int, word: Sequence[int], value: int) -> int:
            matches = (bit ^ (~value >> place & 1) for place, bit in enumerate(word))
            return reading.logic.all_of([address[STORE_PIN] ^ is_store ^ 1, *matches])

        byte_pins = address[: pinout.write_bits]
        lines = [
            latches.stored(Write(data[slot % BYTE], selects(0, byte_pins, slot // BYTE)))
            for slot in range(pinout.word_width)
        ]
        number = (data + address)[: (len(pinout.words) - 1).bit_length()]
        writes = (Write(line, selects(1, number, word)) for word in count() for line in lines)
        cells, sums = Writes(*in_cells(size, writes)), shown_y(pinout, reading)
        return _prove_arrays(size, reading, latches, lines[: size.inputs], cells, sums)

    return findings_of(extracted, proof)


class _Latches:
    def __init__(self, reading: Reading) -> None:
        self._logic, self._clock = reading.logic, reading.clock
        self._found = {
            (self._factors([latch.open]), latch.data >> 1): latch.stored ^ latch.data & 1
            for latch in reading.latches
        }

    def stored(self, write: Write, level: int = 1) -> int:
        """The bit of the latch that makes this write while the clock is at `level`.

        If there is none it is a free bit, which is harmless only where the sums do not need it.
        """
        opening = self._factors([self._clock ^ level ^ 1, write.enable])
        found = self._found.get((opening, write.data >> 1))
        return self._logic.free() if found is None else found ^ write.data & 1

    def _factors(self, bits: Iterable[int]) -> frozenset[int]:
        """Of their AND, however its gates are grouped."""
        factors: set[int] = set()
        for bit in bits:
            kind, inputs = self._logic.nodes[bit >> 1]
            factors |= self._factors(inputs) if kind is Kind.AND and not bit & 1 else {bit}
        return frozenset(factors - {TRUE})


def _prove_arrays(
    size: ArraySize,
    reading: Reading,
    latches: _Latches,
    x: Sequence[int],
    writes: Writes,
    sums: Sequence[int],
    broken: Callable[[int, int], int] = lambda _, hidden: hidden,
) -> list[str]:
    logic = reading.logic
    multiplied = defaultdict(list)  # for each bit, those that some gate ANDs it with
    for kind, bits in logic.nodes:
        if kind is Kind.AND and len(bits) == 2:
            for bit, other in bits, bits[::-1]:
                multiplied[bit].append(other)

    passes, wanted = [*map(latches.stored, writes.passes)], [FALSE] * size.output_bits
    for term in range(size.terms):
        vetoes = [
            logic.all_of((latches.stored(write), bit ^ (column == term)))
            for column in range(term, size.columns, size.terms)
            for write, bit in zip(writes.masks[column], x, strict=True)
        ]
        hidden = broken(term, logic.any_of(vetoes) ^ 1)
        weights = [latches.stored(row[term]) for row in writes.rows]
        if lacking := [place for place, bit in enumerate(weights) if not multiplied[bit]]:
            raise Unproved(f"no cell stores and adds bit {lacking[0]} of term {term}'s weights")
        # Going on from the layout's own line makes equal adders the same nodes, which spares SAT.
        line = multiplied[weights[0]][0]
        if not are_equal(logic, line, hidden):
            raise Unproved(
                f"the hidden line of term {term} is not what its input cells should give"
            )
        carry = FALSE
        for place, weight in enumerate(weights):
            addends = logic.all_of((line, weight)), wanted[place], carry
            wanted[place] = logic.function(_PARITY, addends)
            carry = logic.all_of((logic.function(_MAJORITY, addends), passes[place]))
    for place, (found, right) in enumerate(zip(sums, wanted, strict=True)):
        if not are_equal(logic, found, right):
            raise Unproved(f"sums[{place}] is not what the output cells should give")
    return []
