"""Runs Magic, KLayout and Netgen with the rules of the installed PDK."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from modpla.chip.errors import MissingProgramError
from modpla.chip.programs import find_program, run_program
from modpla.chip.progress import Progress, silent
from modpla.layout.process import Process
from modpla.layout.process.catalogue import DEFAULT_PROCESS
from modpla.layout.timing.parasitics import Parasitics
from modpla.layout.verify.transistors import Extracted
from modpla.tools.signoff import reports

TIMEOUT = 3600.0


class Decks(NamedTuple):
    root: Path
    magic: Path
    klayout: Path
    netgen: Path


def find_pdk(process: Process = DEFAULT_PROCESS) -> Decks:
    pdk = process.pdk
    install = (
        f"run `pip install ciel`, `ciel ls-remote --pdk-family {pdk.family}` and "
        f"`ciel enable --pdk-family {pdk.family} VERSION`, then set PDK_ROOT to ~/.ciel"
    )
    if not os.environ.get("PDK_ROOT"):
        raise MissingProgramError(
            f"PDK_ROOT is not set, so the {process.title} PDK was not found: {install}"
        )
    root = Path(os.environ["PDK_ROOT"]).absolute()

    def found(name: str) -> Path:
        if not (file := root / process.name / name).is_file():
            raise MissingProgramError(f"the {process.title} PDK has no {file}: {install}")
        return file

    return Decks(root, *map(found, (pdk.magic, pdk.klayout, pdk.netgen)))


class Judges:
    """The folder `work` takes copies of the inputs, and every log.

    Fixed file names, and the top cell's name passed in the environment, keep the user's text out
    of the Tcl that these programs evaluate.
    """

    def __init__(self, gds: Path, top: str, work: Path, process: Process = DEFAULT_PROCESS) -> None:
        self.process, self.pdk, self.top, self.work = process, find_pdk(process), top, work
        for program in ("magic", "klayout", "netgen-lvs"):
            find_program(program)
        shutil.copyfile(gds, work / "macro.gds")

    def judge(self, schematic: Path, progress: Progress = silent) -> dict[str, list[str]]:
        """What each judge finds."""
        checks: dict[str, Callable[[], list[str]]] = {
            "magic drc": self.magic_drc,
            "magic antenna": self.magic_antenna,
            "klayout drc": self.klayout_drc,
            "netgen lvs": lambda: self.netgen_lvs(schematic),
        }
        found = {}
        for name, check in checks.items():
            progress(name)
            found[name] = check()
        return found

    def extraction(self) -> tuple[Extracted, Parasitics]:
        """What `magic_antenna` extracted."""
        ohms = reports.read_magic_resistances((self.work / "the-layout.ext").read_text("utf-8"))
        netlist = (self.work / "parasitics.spice").read_text("utf-8")
        return reports.read_magic_netlist(netlist, ohms, self.process)

    def magic_drc(self) -> list[str]:
        return reports.read_magic_drc(self._magic("drc"))

    def magic_antenna(self) -> list[str]:
        """This also extracts the netlists."""
        return reports.read_magic_antenna(self._magic("extract"))

    def klayout_drc(self) -> list[str]:
        report = self.work.absolute() / "klayout-report.xml"
        settings = dict(input="macro.gds", report=report)
        switches = self.process.pdk.klayout_switches
        settings |= {name: value.format(top=self.top) for name, value in switches.items()}
        arguments = [word for item in settings.items() for word in ("-rd", "{}={}".format(*item))]
        log = self._run("klayout", "klayout-drc", "-b", "-r", self.pdk.klayout, *arguments)
        return reports.read_klayout(report, log)

    def netgen_lvs(self, schematic: Path) -> list[str]:
        """Compares the netlist that `magic_antenna` extracted."""
        if not (self.work / "layout.spice").exists():
            return ["Magic extracted no netlist"]
        # To Netgen, a $ begins a comment even inside a name.
        (self.work / "schematic.spice").write_bytes(schematic.read_bytes().replace(b"$", b"_"))
        self._run("netgen-lvs", "netgen-lvs", "-batch", "source", self._script("lvs"))
        report = self.work / "netgen-report.txt"
        return reports.read_netgen(report.read_text(errors="replace") if report.exists() else "")

    def _magic(self, script: str) -> str:
        options = ("-noconsole", "-dnull", "-rcfile", self.pdk.magic)
        return self._run("magic", f"magic-{script}", *options, self._script(script))

    def _script(self, name: str) -> str:
        return Path(shutil.copy(Path(__file__).with_name(f"{name}.tcl"), self.work)).name

    def _run(self, program: str, log: str, *arguments: str | Path) -> str:
        env = {
            "MODPLA_TOP": self.top,
            "MODPLA_SETUP": str(self.pdk.netgen),
            "PDK_ROOT": str(self.pdk.root),
        }
        printed = run_program(
            program, *arguments, cwd=self.work, env=env, timeout=TIMEOUT, check=False
        )
        (self.work / f"{log}.log").write_text(printed, encoding="utf-8")
        return printed
