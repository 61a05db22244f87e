"""The last steps of building a circuit: dropping what nothing reads, and checking its clocking."""

from collections import Counter
from dataclasses import replace

from modpla.chip import gates
from modpla.chip.circuit import Circuit, Element, Gate, GatePin, Latch, Row

_WITHOUT_SUM = {gates.ADDER: gates.MINORITY, gates.XOR: gates.NOR2, gates.XNOR: gates.NAND2}
_OPPOSITE = {gates.XOR: gates.XNOR, gates.XNOR: gates.XOR}


def pruned(circuit: Circuit) -> Circuit:
    """The part that the outputs depend on, with each gate cut down to what is read of it."""
    readers = count_readers(circuit)
    live: dict[int, Gate] = {}
    for index, gate in reversed(list(enumerate(circuit.gates))):
        if readers[gate.outputs[0]]:
            live[index] = gate
        elif readers[gate.outputs[-1]]:
            live[index] = gate._replace(kind=_WITHOUT_SUM[gate.kind], outputs=gate.outputs[1:])
    _absorb_inverters(live, readers)

    # Inverters go straight after their drivers, so that a swap never reads one too early.
    made_at = {signal: index for index, gate in live.items() for signal in gate.outputs}
    order = sorted(
        live,
        key=lambda i: (made_at.get(live[i].inputs[0], -1) if live[i].kind is gates.INV else i, i),
    )
    places = {index: place for place, index in enumerate(order)}
    swaps = (
        tuple(GatePin(places[pin.gate], pin.position) for pin in pins)
        for pins in circuit.swaps
        if all(pin.gate in live for pin in pins) and pins[0].gate != pins[-1].gate
    )
    return replace(
        circuit,
        rows=tuple(row for row in circuit.rows if readers[row.miss]),
        gates=tuple(live[index] for index in order),
        registers=tuple(register for register in circuit.registers if readers[register.output]),
        latches=tuple(latch for latch in circuit.latches if readers[latch.output]),
        swaps=tuple(swaps),
    )


def count_readers(circuit: Circuit) -> Counter[int]:
    """How often each signal is read by the outputs and by the elements that they depend on."""
    elements: list[Element] = [*circuit.rows, *circuit.gates, *circuit.storage]
    driver = {signal: k for k, element in enumerate(elements) for signal in element.outputs}
    waiting = [signal for port in circuit.outputs for signal in port.signals]
    readers: Counter[int] = Counter()
    seen = set()
    while waiting:
        readers[signal := waiting.pop()] += 1
        if signal in driver and driver[signal] not in seen:
            seen.add(driver[signal])
            waiting += elements[driver[signal]].inputs
    return readers


def _absorb_inverters(live: dict[int, Gate], readers: Counter[int]) -> None:
    """An XOR that only an inverter reads becomes an XNOR."""
    inverters = {gate.inputs[0]: index for index, gate in live.items() if gate.kind is gates.INV}
    for index, gate in list(live.items()):
        if gate.kind in _OPPOSITE:
            parity, carry = gate.outputs
            if parity in inverters and readers[parity] == 1 and not readers[carry]:
                outputs = (*live.pop(inverters[parity]).outputs, carry)
                live[index] = gate._replace(kind=_OPPOSITE[gate.kind], outputs=outputs)


def check_clocking(circuit: Circuit) -> None:
    """Raises ValueError if a signal can move in a phase of the clock in which it must hold."""
    # By the level of the clock, the signals that it sets moving.
    moving: tuple[set[int], set[int]] = (set(), {register.output for register in circuit.registers})
    for element in circuit.in_order:
        if isinstance(element, Row):
            if not moving[0].isdisjoint(element.inputs):
                raise ValueError(f"{circuit.name} has a literal that moves while the clock is low")
            for signals in moving:
                signals.add(element.miss)
        elif isinstance(element, Latch):
            if element.enable in moving[element.level]:
                raise ValueError(f"{circuit.name} has a latch whose enable moves while it is open")
            moving[element.level].add(element.output)
        else:
            for signals in moving:
                if not signals.isdisjoint(element.inputs):
                    signals.update(element.outputs)
