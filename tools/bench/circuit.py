"""The size of each network's gates, and the time to synthesise and to prove its circuit."""

from collections import Counter
from random import Random
from time import process_time

import click

from modpla.chip.circuit import Region
from modpla.chip.gates import ADDER
from modpla.chip.network_file import load_network
from modpla.chip.synthesis import synthesise
from modpla.layout.mapping import map_circuit
from modpla.layout.process.catalogue import DEFAULT_PROCESS
from modpla.layout.verify.transistors import flatten
from modpla.sim.proof import prove
from modpla.tools.bench.build import generated_networks
from modpla.tools.bench.scaling import with_shifted_copies
from modpla.tools.bench.table import print_header, print_row
from modpla.tools.examples import example_path, parallel_example_names


@click.command(help=__doc__)
def main() -> None:
    examples = {name: load_network(example_path(name)) for name in parallel_example_names()}
    networks = [*examples.values(), with_shifted_copies(examples["mnist"]), *generated_networks(1)]
    # Loads the compiled code.
    prove(examples["dense"], flatten(map_circuit(synthesise(examples["dense"]), DEFAULT_PROCESS)))
    print_header(
        "Network", "Set weight bits", "Full adders", "Adder columns", "Readout columns",
        "Synthesis s", "Proof s",
    )  # fmt: skip
    for network in networks:
        start = process_time()
        circuit = synthesise(network)
        synthesis = process_time() - start
        extracted = flatten(map_circuit(circuit.shuffled(Random(0)), DEFAULT_PROCESS))
        start = process_time()
        findings = prove(network, extracted)
        proof = process_time() - start
        columns: Counter[Region] = Counter()
        for gate in circuit.gates:
            columns[gate.region] += gate.kind.columns
        print_row(
            f"`{network.name}`",
            sum(weight.bit_count() for output in network.outputs for weight in output.weights),
            sum(gate.kind is ADDER for gate in circuit.gates),
            columns[Region.ADDERS], columns[Region.READOUT],
            f"{synthesis:.2f}", "failed" if findings else f"{proof:.2f}",
        )  # fmt: skip


if __name__ == "__main__":
    main()
