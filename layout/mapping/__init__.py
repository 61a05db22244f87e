"""Maps a circuit to leaf cells."""

from modpla.chip.circuit import HIGH, LOW, Circuit, Region
from modpla.chip.network import Literal
from modpla.layout.mapping.plane import plan_strips
from modpla.layout.netlist import Instance, Netlist
from modpla.layout.process import Process

CLOCK = "clk"


def map_circuit(circuit: Circuit, process: Process, longest_strip: int | None = None) -> Netlist:
    """The circuit's gates come first, in order. A line has one inverter, whatever its load."""
    library = process.library
    inputs = tuple(f"x[{i}]" for i in range(circuit.input_count))
    outputs = tuple(f"y[{j}]" for j in range(len(circuit.y)))
    port_of = dict(zip(reversed(circuit.y), reversed(outputs), strict=True))
    complements: dict[str, str] = {}

    def net(signal: int) -> str:
        return port_of.get(signal, f"n{signal}")

    def complement(line: str) -> str:
        return complements.setdefault(line, f"not{len(complements)}")

    def against(source: Literal | int) -> str:
        """The net that is high when this input spoils a term."""
        if isinstance(source, int):
            return net(source)
        line = inputs[source.input - circuit.inputs[0].signals[0]]
        return line if source.inverted else complement(line)

    instances = [
        Instance(library.gates[kind.name], tuple(map(net, (*ins, *outs))), region)
        for kind, ins, outs, region in circuit.gates
    ]
    swaps: list[tuple[tuple[int, int], ...]] = [*circuit.swaps]
    for strips in plan_strips(
        circuit, longest_strip or library.longest_strip, library.longest_strip
    ):
        if len(strips) > 1:
            numbered = enumerate(strips, len(instances))
            swaps.append(
                tuple((i, pin) for i, strip in numbered for pin in range(strip.own_inputs))
            )
        for strip in strips:
            nets = (*map(against, strip.inputs), complement(CLOCK), net(strip.miss))
            instances.append(Instance(library.strips[len(strip.inputs)], nets, Region.PLANE))
    for port, signal in zip(outputs, circuit.y, strict=True):
        if signal in (LOW, HIGH):
            instances.append(Instance(library.ties[signal == HIGH], (port,), Region.READOUT))
        elif port != net(signal):
            nets = (complement(net(signal)), port)
            instances.append(Instance(library.inverters[1], nets, Region.READOUT))
    instances += [
        Instance(library.inverters[1], pair, Region.DRIVERS) for pair in complements.items()
    ]
    return Netlist(
        circuit.name, (*inputs, CLOCK), outputs, tuple(instances), tuple(swaps), process=process
    )
