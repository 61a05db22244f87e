"""Plants seeded faults in the GDS of a build FOLDER, and counts those that `modpla check` catches.

Magic's DRC also judges every fault, and all of the PDK's judges look at each one that the built-in
checks pass. A fault that only they find is missed, and makes this command fail.
"""

import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import click

from modpla.tools.bench.planting import Fault, Planter
from modpla.tools.bench.table import print_header, print_row
from modpla.tools.build_folder import BuildFolder
from modpla.tools.checks import CHECKS, Evidence
from modpla.tools.signoff.judges import Judges
from modpla.tools.verdicts import Status

GDS_CHECKS = ("drc", "lvs", "proof", "layout")
COLUMNS = ("planted", "caught", *GDS_CHECKS, "magic drc", "harmless", "missed")


class Trial(NamedTuple):
    fault: Fault
    files: BuildFolder  # holds the fault until the next trial
    failed: list[str]


def trials(folder: Path, seeds: Iterable[int]) -> Iterator[Trial]:
    """Works on a copy of the build."""
    planter = Planter(BuildFolder.open(folder).gds)
    with tempfile.TemporaryDirectory() as scratch:
        files = BuildFolder.open(shutil.copytree(folder, Path(scratch, "build")))
        for fault in map(planter.fault, seeds):
            planter.write(fault, files.gds)
            evidence = Evidence(files)
            verdicts = {name: CHECKS[name].judge(evidence) for name in GDS_CHECKS}
            failed = [name for name, verdict in verdicts.items() if verdict.status == Status.FAIL]
            yield Trial(fault, files, failed)


def second_opinion(trial: Trial) -> tuple[bool, list[str]]:
    """Whether Magic's DRC objects, and what the PDK's judges find that ours did not."""
    with tempfile.TemporaryDirectory() as work:
        judges = Judges(trial.files.gds, trial.files.network.name, Path(work))
        if trial.failed:
            found = judges.magic_drc()
            return bool(found), [] if "drc" in trial.failed else found
        findings = judges.judge(trial.files.spice)
        return bool(findings["magic drc"]), [f for found in findings.values() for f in found]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--faults", default=1000, show_default=True)
@click.option("--first-seed", default=0, show_default=True)
def main(folder: Path, faults: int, first_seed: int) -> None:
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for trial in trials(folder, range(first_seed, first_seed + faults)):
        magic_objects, missed = second_opinion(trial)
        if missed:
            print(f"missed: {trial.fault}: {missed[0]}", flush=True)
        tally = tallies[trial.fault.kind]
        tally.update(["planted", *trial.failed])
        tally["magic drc"] += magic_objects
        tally["missed" if missed else "caught" if trial.failed else "harmless"] += 1
    tallies["all"] = sum(tallies.values(), Counter())
    print_header("Fault", *COLUMNS)
    for kind, tally in tallies.items():
        print_row(kind, *(tally[column] for column in COLUMNS))
    sys.exit(tallies["all"]["missed"] > 0)


if __name__ == "__main__":
    main()
