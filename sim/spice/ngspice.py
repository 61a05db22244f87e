"""Runs one transient analysis of flat transistors and their capacitances."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modpla.chip.programs import DEFAULT_TIMEOUT, ProgramError, run_program
from modpla.layout.cells import GROUND, POWER
from modpla.layout.process.corners import Corner
from modpla.layout.timing.parasitics import Parasitics
from modpla.layout.timing.table import RAMP_PER_SLEW
from modpla.layout.verify.transistors import Extracted
from modpla.sim.spice.models import model_card

LEAST_OHMS = 1000.0  # of a wire that is worth a node; the smallest transistor has several times it
# ngspice's own tolerances suit larger nodes than these, and put a slow edge up to 15% out.
PRECISE = "chgtol=1e-16 trtol=2"
QUICK = "chgtol=1e-15 trtol=4 abstol=1e-10 method=gear bypass=1"  # within 1%, in half the time


class Drive(NamedTuple):
    """A source that starts at `level`, in units of the supply, and makes each of `edges`."""

    level: float
    edges: Sequence[tuple[float, float]] = ()  # the middle of the edge in ns, and the new level
    slew: float = 0.1
    ohms: float = 0


class Waves(NamedTuple):
    """Times are in ns, and levels in units of the supply."""

    time: NDArray[np.float64]
    levels: dict[int, NDArray[np.float64]]
    currents: dict[int, NDArray[np.float64]]  # µA out of the source on a net, or out of the supply

    def at(self, net: int, time: float) -> float:
        return float(np.interp(time, self.time, self.levels[net]))

    def crossings(self, net: int, level: float = 0.5) -> NDArray[np.float64]:
        offset = self.levels[net] - level
        before = np.flatnonzero((offset[:-1] < 0) != (offset[1:] < 0))
        share = offset[before] / (offset[before] - offset[before + 1])
        return self.time[before] + share * np.diff(self.time)[before]

    def charge(self, net: int, start: float, end: float) -> float:
        """Femtocoulombs that a source gave in this time, not counting any that flowed back."""
        current = self.currents[net].clip(0)
        total = np.cumsum([0, *(np.diff(self.time) * (current[1:] + current[:-1]) / 2)])
        return float(np.diff(np.interp([start, end], self.time, total))[0])


class Experiment(NamedTuple):
    circuit: Extracted
    parasitics: Parasitics
    drives: Mapping[int, Drive]
    duration: float
    probes: Iterable[int]  # a driven net among them has its current measured too
    # The transistors to simulate, if not all. Other nets than theirs and the driven hold still.
    transistors: Sequence[int] | None = None
    options: str = PRECISE


def run_experiment(experiment: Experiment, corner: Corner, log: Path | None = None) -> Waves:
    """Simulate. If `log` is given, ngspice's words are kept there and the deck beside it."""
    deck = "\n".join(_deck(experiment, corner)) + "\n"
    size = len(experiment.transistors or experiment.circuit)
    edges = len({time for drive in experiment.drives.values() for time, _ in drive.edges})
    with TemporaryDirectory(prefix="modpla-") as folder:
        Path(folder, "deck.sp").write_text(deck, encoding="utf-8")
        timeout = DEFAULT_TIMEOUT + size * edges / 10
        printed = run_program("ngspice", "-n", "-b", "deck.sp", cwd=folder, timeout=timeout)
        if log:
            log.write_text(printed, encoding="utf-8")
            log.with_suffix(".sp").write_text(deck, encoding="utf-8")
        raw = Path(folder, "waves.raw")
        columns = read_raw(raw.read_bytes()) if raw.exists() else {}
    # ngspice exits with 0 from an analysis that it gave up on.
    if not any(columns.get("time", np.zeros(0)) * 1e9 > 0.999 * experiment.duration):
        raise ProgramError(
            f"ngspice did not finish at {corner}: {' '.join(printed.split())[-300:]}"
        )
    found = {
        kind: {
            int(name[3:-1]): values * scale for name, values in columns.items() if name[0] == kind
        }
        for kind, scale in (("v", 1 / corner.volts), ("i", -1e6))
    }
    return Waves(columns["time"] * 1e9, found["v"], found["i"])


def read_raw(data: bytes) -> dict[str, NDArray[np.float64]]:
    """The vectors of a binary raw file, by name."""
    header, _, body = data.partition(b"Binary:\n")
    names = re.findall(r"^\t\d+\t(\S+)", header.decode(errors="replace"), re.MULTILINE)
    return dict(zip(names, np.frombuffer(body).reshape(-1, len(names)).T, strict=True))


def _deck(experiment: Experiment, corner: Corner) -> Iterator[str]:
    circuit, parasitics, drives, duration, probes, chosen, options = experiment
    ground, power = circuit.ports[GROUND], circuit.ports[POWER]
    drives = {**drives, power: Drive(1)}
    members = np.arange(len(circuit)) if chosen is None else np.unique(chosen)
    live = {*drives, *circuit.drain[members].tolist(), *circuit.source[members].tolist()} - {ground}
    node = ["0"] * len(circuit.nets)
    for net in live:
        node[net] = f"n{net}"

    yield f"* modpla: {corner}"
    yield f".temp {corner.celsius}"
    # Half of a wire's resistance ahead of its load has the delay of all of it spread out.
    ohms, near_end = parasitics.ohms / 2, node.copy()
    for net in sorted(live - {*drives}):
        if parasitics.ohms[net] > LEAST_OHMS:
            near_end[net] = f"s{net}"
            yield f"r{net} s{net} n{net} {ohms[net]:.0f}"
    yield from _transistors(circuit, members, node, near_end, corner.process)
    yield from _capacitors(parasitics, node, power)
    for net, drive in drives.items():
        is_pin = drive.ohms > 0  # any other source stands for the far end of its wire
        yield from _source(net, drive._replace(ohms=drive.ohms + is_pin * ohms[net]), corner.volts)
    probes = [*probes, power]
    saved = [f"v(n{net})" for net in probes] + [f"i(v{net})" for net in probes if net in drives]
    yield from (f".save {vector}" for vector in dict.fromkeys(saved))
    yield f".options noinit {options}"
    step = duration / 100
    yield f".tran {min(step, 0.05):g}n {duration:g}n 0 {step:g}n"
    yield ".control\nset num_threads=1\nset filetype=binary"
    yield "run\nwrite waves.raw\nquit\n.endc\n.end"


def _transistors(
    circuit: Extracted, members: NDArray, node: list[str], near_end: list[str], corner: str
) -> list[str]:
    cards, lines, reach = {}, [], circuit.process.devices.drain_length / 1000
    for t in members.tolist():
        is_pmos, width, length = bool(circuit.is_pmos[t]), circuit.width[t], circuit.length[t]
        model = f"{'p' if is_pmos else 'n'}{width}x{length}"
        if model not in cards:
            cards[model] = model_card(model, circuit.process, corner, is_pmos, width, length)
        drain, source = near_end[circuit.drain[t]], near_end[circuit.source[t]]
        area, edge = reach * width / 1000, 2 * reach + width / 1000
        # The body's resistors move no delay by 0.1%, and take ngspice nearly as long as all else.
        lines.append(
            f"m{t} {drain} {node[circuit.gate[t]]} {source} {node[circuit.bulk[t]]} "
            f"{model} w={width}n l={length}n "
            f"ad={area:g}p as={area:g}p pd={edge:g}u ps={edge:g}u nrd=0 nrs=0 rbodymod=0"
        )
    return [*cards.values(), *lines]


def _capacitors(parasitics: Parasitics, node: list[str], power: int) -> Iterator[str]:
    moves = np.array(node) != "0"
    moves[power] = False
    both = moves[parasitics.pairs].all(axis=1)
    grounded = parasitics.grounded + parasitics.sum_by_net((parasitics.coupling * ~both).repeat(2))
    for net in np.flatnonzero(moves & (grounded > 0)):
        yield f"c{net} n{net} 0 {grounded[net]:.4g}f"
    for (a, b), value in zip(parasitics.pairs[both], parasitics.coupling[both], strict=True):
        yield f"c{a}_{b} n{a} n{b} {value:.4g}f"


def _source(net: int, drive: Drive, volts: float) -> Iterator[str]:
    half = drive.slew * RAMP_PER_SLEW / 2
    points = [(0.0, drive.level)]
    for time, level in drive.edges:
        if level != points[-1][1]:
            points += [(time - half, points[-1][1]), (time + half, level)]
    wave = " ".join(f"{time:.10g}n {level * volts:g}" for time, level in points)
    yield f"v{net} {'s' if drive.ohms else 'n'}{net} 0 pwl({wave})"
    if drive.ohms:
        yield f"r{net} s{net} n{net} {drive.ohms:g}"
