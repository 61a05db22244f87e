"""The part of sign-off that ngspice does, on Magic's extraction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from modpla.chip.network import Network
from modpla.layout.timing.graph import TimingGraph
from modpla.layout.timing.limits import Crosstalk
from modpla.layout.timing.table import CORNERS, Corner
from modpla.sim.mismatches import mismatches
from modpla.sim.spice.engine import SpiceError, run_cycles, telling_vectors
from modpla.sim.spice.hazards import simulate_longest_path, stress_strip, worst_strips
from modpla.tools.progress import Progress
from modpla.tools.verdicts import Status, Verdict, verdict_on

LARGEST_WHOLE = 2500  # transistors; past this, ngspice takes many minutes
DEFAULT_VECTORS = 4


@dataclass
class ElectricalJudge:
    network: Network
    graph: TimingGraph
    claims: Mapping[str, Mapping[str, float]]  # the build's timing figures, by corner
    corners: Sequence[Corner]
    work: Path
    progress: Progress

    def strips(self) -> Verdict:
        crosstalk, faults, lowest = Crosstalk(self.graph), [], 1.0
        strips = worst_strips(crosstalk)
        for number, strip in enumerate(strips):
            where = self.graph.extracted.describe(strip.transistors[0])
            for corner in self.corners:
                result = stress_strip(crosstalk, strip, corner, self._log(f"strip{number}", corner))
                faults += [f"the strip with {where}, {corner}: {f}" for f in result.failures()]
                lowest = min(lowest, result.lowest_node)
        remark = f"the {len(strips)} worst at {len(self.corners)} corners"
        return _verdict(faults, [f"{remark}: no held node falls under {lowest:.0%} of the supply"])

    def longest_path(self) -> Verdict:
        delays = {c: simulate_longest_path(self.graph, c, self._log("path", c)) for c in CORNERS}
        return self._against_claims("longest_path_ns", delays, [])

    def whole_macro(self, count: int | None) -> Verdict:
        size = len(self.graph.extracted)
        if count == 0 or (count is None and size > LARGEST_WHOLE):
            return Verdict(Status.NOT_RUN, (f"--vectors N simulates all {size:,} transistors",))
        vectors = telling_vectors(self.network, self.graph, count or DEFAULT_VECTORS)
        faults, delays = [], {}
        for corner in self.corners:
            try:
                cycles = run_cycles(self.graph, vectors, corner, log=self._log("macro", corner))
            except SpiceError as error:
                faults.append(str(error))
                continue
            faults += [
                f"{corner}: {fault}" for fault in mismatches(self.network, vectors, cycles.y)
            ]
            delays[corner] = float(cycles.settling.max())
        return self._against_claims("delay_ns", delays, faults)

    def _against_claims(self, key: str, delays: Mapping[Corner, float], faults: list[str]) -> Verdict:
        remarks = []
        for corner, delay in delays.items():
            remarks.append(f"{corner}: {delay:.2f} ns")
            if claim := self.claims.get(str(corner), {}).get(key):
                remarks[-1] += f"; the build states {claim:.2f} ns"
                if delay > claim:
                    faults.append(remarks[-1])
        return _verdict(faults, remarks)

    def _log(self, subject: str, corner: Corner) -> Path:
        self.progress(f"ngspice: {subject} at {corner}")
        return self.work / f"ngspice-{subject}-{corner.name}.log"


def _verdict(faults: list[str], remarks: list[str]) -> Verdict:
    return verdict_on(faults) if faults else Verdict(Status.PASS, tuple(remarks))
