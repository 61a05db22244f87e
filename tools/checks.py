"""The built-in checks. They read a build's files from disk, also while it is being built."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from modpla.chip.circuit import Circuit
from modpla.chip.errors import InputError, MissingProgramError
from modpla.chip.network import Network
from modpla.chip.progress import Progress, silent
from modpla.chip.vector_file import Vectors
from modpla.layout.extract import Extracted, extract
from modpla.layout.timing.analysis import check_stated_clock
from modpla.layout.timing.clocking import check_holds
from modpla.layout.timing.graph import TimingGraph
from modpla.layout.timing.limits import check_keepers, check_limits
from modpla.layout.timing.supply import check_supplies
from modpla.layout.verify.artwork import Artwork
from modpla.layout.verify.drc import check_rules
from modpla.layout.verify.lvs import compare
from modpla.sim.bench import Bench
from modpla.sim.hdl_checks import check_cosimulation, check_verilog
from modpla.sim.myhdl_bench import Moment, trace
from modpla.sim.specification import Specification
from modpla.sim.switch import SwitchError, play_on_switches
from modpla.sim.vectors import directed_vectors
from modpla.tools.build_folder import BuildFolder
from modpla.tools.verdicts import Status, Verdict, verdict_on


@dataclass
class Evidence:
    """What the checks look at. Each part is read or worked out once, when first needed."""

    files: BuildFolder
    built_circuit: Circuit | None = None  # spares a build from making it again
    stated_timing: Mapping[str, Any] | None = None  # from the report, once there is one

    @property
    def network(self) -> Network:
        return self.files.network

    @cached_property
    def specification(self) -> Specification:
        return self.files.specification()

    @property
    def circuit(self) -> Circuit:
        return self.built_circuit or self.specification.circuit

    @cached_property
    def vectors(self) -> Vectors:
        return directed_vectors(self.network)

    @cached_property
    def bench(self) -> Bench:
        return self.specification.bench(self.vectors)

    @cached_property
    def trace(self) -> list[Moment]:
        return trace(self.circuit, self.bench.steps)

    @cached_property
    def artwork(self) -> Artwork:
        return Artwork(self.files.gds, self.files.process)

    @cached_property
    def extracted(self) -> Extracted:
        return extract(self.artwork)

    @cached_property
    def graph(self) -> TimingGraph:
        return TimingGraph(self.extracted)

    @cached_property
    def slowest_graph(self) -> TimingGraph:
        """With every weight bit of an array set, which gives each line and path its most load."""
        if not (blocks := self.files.blocks):
            return self.graph
        full = self.artwork.with_moved(blocks.library.cut, blocks.cuts(False), blocks.cuts(True))
        return TimingGraph(extract(full))


class Check(NamedTuple):
    claim: str
    find_faults: Callable[[Evidence], Sequence[object]]

    def judge(self, evidence: Evidence) -> Verdict:
        return _judge(partial(self.find_faults, evidence))


def _judge(find_faults: Callable[[], Sequence[object]]) -> Verdict:
    try:
        return verdict_on(find_faults())
    except MissingProgramError as error:
        return Verdict(Status.NOT_RUN, (str(error),))
    except (InputError, SwitchError) as error:
        return verdict_on([error])
    except FileNotFoundError as error:
        return verdict_on([f"{error.filename} is missing"])


CHECKS = {
    "drc": Check(
        "The GDS obeys the design rules, antennas and tap distance included.",
        lambda e: check_rules(e.artwork),
    ),
    "lvs": Check(
        "The transistors extracted from the GDS are those of the SPICE netlist.",
        lambda e: compare(e.extracted, e.files.spice),
    ),
    "proof": Check(
        "The extracted transistors compute the network for all inputs.",
        lambda e: e.specification.prove(e.extracted),
    ),
    "layout": Check(
        "A switch-level simulation of the extracted transistors equals the reference.",
        lambda e: e.bench.findings(
            play_on_switches(e.extracted, e.bench.steps, e.circuit.has_races)
        ),
    ),
    "electrical": Check(
        "Keepers, crosstalk, edge rates, supply drop and via currents are within their limits.",
        lambda e: (
            check_keepers(e.extracted)
            or [
                fault
                for graph in dict.fromkeys((e.graph, e.slowest_graph))
                for fault in (*check_limits(graph), *check_supplies(graph))
            ]
        ),
    ),
    "timing": Check(
        "At each corner, data holds until its storage has closed, and sets up at the stated clock.",
        lambda e: [*check_holds(e.graph), *check_stated_clock(e.slowest_graph, e.stated_timing)],
    ),
    "myhdl": Check(
        "The MyHDL model of the circuit equals the reference.",
        lambda e: e.bench.findings([moment.outputs for moment in e.trace]),
    ),
    "icarus": Check(
        "The Verilog equals the reference in Icarus, without X or Z.",
        lambda e: check_verilog(e.circuit, e.files.verilog, e.bench),
    ),
    "cosimulation": Check(
        "The Verilog equals the reference when MyHDL drives it in Icarus.",
        lambda e: check_cosimulation(e.circuit, e.files.verilog, e.bench),
    ),
}
UNCHECKED = dict.fromkeys(CHECKS, Verdict(Status.NOT_RUN))


def run_checks(evidence: Evidence, progress: Progress = silent) -> dict[str, Verdict]:
    checks = {name: partial(check.find_faults, evidence) for name, check in CHECKS.items()}
    verdicts = {}
    for name, find_faults in (checks | evidence.files.own_checks()).items():
        progress(f"checking: {name}")
        verdicts[name] = _judge(find_faults)
    return verdicts
