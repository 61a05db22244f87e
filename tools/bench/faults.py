"""Plants seeded faults in the GDS of a build FOLDER, and counts those that `modpla check` catches.

Magic's DRC also judges every fault, the PDK's KLayout deck each that the built-in DRC passes, and
Magic's antenna check and Netgen each that all built-in checks pass. A fault that only they find is
missed, and makes this command fail.
"""

import re
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click
import klayout.db as db

from modpla.layout.process import BOUNDARY, TAP_REACH
from modpla.tools.bench.planting import Fault, Planter
from modpla.tools.bench.table import print_header, print_row
from modpla.tools.build_folder import BuildFolder
from modpla.tools.checks import CHECKS, Evidence
from modpla.tools.signoff.judges import Judges
from modpla.tools.verdicts import Status

GDS_CHECKS = ("drc", "lvs", "proof", "layout")
COLUMNS = ("planted", "caught", *GDS_CHECKS, "magic drc", "harmless", "missed")
SHEET, FAULTS_ON_A_SHEET = "sheet", 100
GAP = 2 * TAP_REACH  # so that no copy borrows its neighbour's taps


class Trial(NamedTuple):
    fault: Fault
    failed: list[str]  # the built-in checks that catch it
    magic_objects: bool
    missed: list[str]  # what the PDK's judges find, and the built-in checks do not


class Campaign:
    """Works on a copy of the build, in the empty folder `scratch`."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self.scratch = scratch
        self.files = BuildFolder.open(shutil.copytree(folder, scratch / "build"))
        self.planter = Planter(self.files.gds)

    def failed_checks(self, fault: Fault) -> list[str]:
        self.planter.planted(fault).write(str(self.files.gds))
        evidence = Evidence(self.files)
        return [name for name in GDS_CHECKS if CHECKS[name].judge(evidence).status == Status.FAIL]

    def trials(self, seeds: Sequence[int]) -> Iterator[Trial]:
        faults = [self.planter.fault(seed) for seed in seeds]
        failed = [self.failed_checks(fault) for fault in faults]
        passed_drc = [f for f, names in zip(faults, failed, strict=True) if "drc" not in names]
        magic = self._side_by_side(faults, Judges.magic_drc)
        klayout = self._side_by_side(passed_drc, Judges.klayout_drc)
        for fault, names in zip(faults, failed, strict=True):
            missed = [] if "drc" in names else magic[fault] + klayout[fault]
            if not names:
                missed += self._extracted_by_magic(fault)
            yield Trial(fault, names, bool(magic[fault]), missed)

    def _side_by_side(
        self, faults: list[Fault], judge: Callable[[Judges], list[str]]
    ) -> dict[Fault, list[str]]:
        """What a DRC finds of each fault. It gets them in one file, since it is slow to start."""
        layout = db.Layout()
        sheet, pitch = layout.create_cell(SHEET), self.planter.artwork.top.bbox().width() + GAP
        for place, fault in enumerate(faults):
            copy, planted = layout.create_cell(f"copy{place}"), self.planter.planted(fault)
            copy.copy_tree(planted.top_cell())
            sheet.insert(db.CellInstArray(copy.cell_index(), db.Trans(place * pitch, 0)))
        sheet.flatten(True)
        sheet.clear(layout.layer(BOUNDARY.number, BOUNDARY.datatype))  # Magic takes only one
        layout.write(str(self.scratch / "sheet.gds"))
        found: dict[Fault, list[str]] = {fault: [] for fault in faults}
        for finding in judge(Judges(self.scratch / "sheet.gds", SHEET, self.scratch)):
            if not (x := re.search(r" at \(([-\d.]+),", finding)):
                raise click.ClickException(finding)
            found[faults[int(1000 * float(x[1]) + GAP / 2) // pitch]].append(finding)
        return found

    def _extracted_by_magic(self, fault: Fault) -> list[str]:
        self.planter.planted(fault).write(str(self.files.gds))
        with tempfile.TemporaryDirectory() as work:
            judges = Judges(self.files.gds, self.files.network.name, Path(work))
            return judges.magic_antenna() + judges.netgen_lvs(self.files.spice)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--faults", default=1000, show_default=True)
@click.option("--first-seed", default=0, show_default=True)
def main(folder: Path, faults: int, first_seed: int) -> None:
    seeds = range(first_seed, first_seed + faults)
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as scratch:
        campaign = Campaign(folder, Path(scratch))
        for first in range(0, faults, FAULTS_ON_A_SHEET):
            for trial in campaign.trials(seeds[first : first + FAULTS_ON_A_SHEET]):
                if trial.missed:
                    print(f"missed: {trial.fault}: {trial.missed[0]}", flush=True)
                outcome = "missed" if trial.missed else "caught" if trial.failed else "harmless"
                tally = tallies[trial.fault.kind]
                tally.update(["planted", outcome, *trial.failed])
                tally["magic drc"] += trial.magic_objects
    tallies["all"] = sum(tallies.values(), Counter())
    print_header("Fault", *COLUMNS)
    for kind, tally in tallies.items():
        print_row(kind, *(tally[column] for column in COLUMNS))
    sys.exit(tallies["all"]["missed"] > 0)


if __name__ == "__main__":
    main()
