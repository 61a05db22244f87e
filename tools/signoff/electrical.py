"""The part of sign-off that ngspice does, on Magic's extraction."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from modpla.chip.network import Network
from modpla.chip.progress import Progress
from modpla.chip.scan.geometry import Scan
from modpla.chip.scan.protocol import macro_steps
from modpla.chip.tile.pinout import BYTE, Pinout
from modpla.chip.tile.scanning import StreamPinout
from modpla.chip.vector_file import Vectors
from modpla.layout.process.corners import Corner
from modpla.layout.timing.analysis import SMALL_MACRO
from modpla.layout.timing.graph import TimingGraph
from modpla.layout.timing.limits import Crosstalk
from modpla.sim.bench import Bench
from modpla.sim.mismatches import mismatches
from modpla.sim.scanning import back_to_back
from modpla.sim.spice.engine import (
    MOST_TRANSISTORS,
    SpiceError,
    play_in_spice,
    run_cycles,
    slow_pace,
    telling_vectors,
    varied_vectors,
)
from modpla.sim.spice.hazards import simulate_longest_path, stress_strip, worst_strips
from modpla.sim.spice.tile import check_tile_in_spice
from modpla.tools.verdicts import Status, Verdict, verdict_on

MACRO_VECTORS, TILE_VECTORS = 8, 2
LOADING_WORK = 2  # how many times as long a small chip runs if it must be loaded


@dataclass
class ElectricalJudge:
    network: Network
    pinout: Pinout | StreamPinout | None  # of a tile
    graph: TimingGraph
    claims: Mapping[str, Mapping[str, float]]  # the build's timing figures, by corner
    corners: Sequence[Corner]
    work: Path
    progress: Progress
    bench: Callable[[Vectors], Bench] | None = None  # of a chip that must first be loaded

    def strips(self) -> Verdict:
        if not self.graph.strips:
            return Verdict(Status.PASS, ("there is none",))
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
        delays = {
            c: simulate_longest_path(self.graph, c, self._log("path", c))
            for c in self.graph.corners.timed
        }
        # The plane of a scanning chip leads to registers, and not to the outputs.
        claim = "low_phase_ns" if self.network.scan else "longest_path_ns"
        return _verdict(*self._against_claims(claim, delays))

    def whole_macro(self, count: int | None) -> Verdict:
        size = len(self.graph.extracted)
        if size > MOST_TRANSISTORS:
            return Verdict(
                Status.NOT_RUN, (f"{size:,} transistors are too many to simulate whole",)
            )
        scan = self.network.scan
        work = (
            size
            * (LOADING_WORK if self.bench else 1)
            * (scan.sample_count / MACRO_VECTORS if scan else 1)
        )
        if count == 0 or (count is None and work > SMALL_MACRO):
            return Verdict(Status.NOT_RUN, (f"--vectors N simulates all {size:,} transistors",))
        count = count or (1 if scan else TILE_VECTORS if self.pinout else MACRO_VECTORS)
        faults: list[str] = []
        delays: dict[Corner, float] = {}
        for corner in self.corners:
            log = self._log("macro", corner)
            try:
                if self.bench:
                    bench = self.bench(varied_vectors(self.network)[:count])
                    shown = play_in_spice(
                        self.graph, bench.steps, corner, slow_pace(self.graph), log
                    )
                    wrong = bench.findings(shown)
                elif scan:
                    wrong = self._stream_frames(scan, count, corner, log)
                elif isinstance(self.pinout, Pinout):
                    vectors = varied_vectors(self.network)[:count]
                    wrong = check_tile_in_spice(
                        self.network, self.pinout, self.graph, vectors, corner, log
                    )
                else:
                    wrong, delays[corner] = self._clock_macro(count, corner, log)
                faults += [f"{corner}: {fault}" for fault in wrong]
            except SpiceError as error:
                faults.append(str(error))
        remark = f"{count} vectors at {len(self.corners)} corners"
        late, remarks = self._against_claims("delay_ns", delays)
        return _verdict(faults + late, [remark, *remarks])

    def _stream_frames(self, scan: Scan, count: int, corner: Corner, log: Path) -> list[str]:
        """The wrong results, at the fastest clock that the build states, or else a slow one."""
        frames = varied_vectors(self.network)[:count]
        if isinstance(self.pinout, StreamPinout):
            steps = [*self.pinout.steps(back_to_back(self.network, scan, frames, BYTE))]
        else:
            steps = [*macro_steps(back_to_back(self.network, scan, frames))]
        megahertz = self.claims.get(str(corner), {}).get("max_clock_mhz")
        pace = 500 / megahertz if megahertz else slow_pace(self.graph)
        return Bench(steps).findings(play_in_spice(self.graph, steps, corner, pace, log))

    def _clock_macro(self, count: int, corner: Corner, log: Path) -> tuple[list[str], float]:
        """The wrong results and the delay, at the fastest clock that the build states."""
        vectors = telling_vectors(
            self.network,
            self.graph,
            count,
            corner if corner in self.graph.corners.timed else self.graph.corners.slow,
        )
        megahertz = self.claims.get(str(corner), {}).get("max_clock_mhz")
        cycles = run_cycles(self.graph, vectors, corner, megahertz and 1000 / megahertz, log)
        return mismatches(self.network, vectors, cycles.y), float(cycles.settling.max())

    def _against_claims(
        self, key: str, delays: Mapping[Corner, float]
    ) -> tuple[list[str], list[str]]:
        """A remark on each delay, and before those the remarks on delays over the stated."""
        faults, remarks = [], []
        for corner, delay in delays.items():
            remarks.append(f"{corner}: {delay:.2f} ns")
            if claim := self.claims.get(str(corner), {}).get(key):
                remarks[-1] += f"; the build states {claim:.2f} ns"
                if delay > claim:
                    faults.append(remarks[-1])
        return faults, remarks

    def _log(self, subject: str, corner: Corner) -> Path:
        self.progress(f"ngspice: {subject} at {corner}")
        return self.work / f"ngspice-{subject}-{corner.name}.log"


def _verdict(faults: list[str], remarks: list[str]) -> Verdict:
    return verdict_on(faults) if faults else Verdict(Status.PASS, tuple(remarks))
