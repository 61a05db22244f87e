"""Plants seeded faults in the GDS of a build or a tile, and counts those that `check` catches.

Magic's DRC and the PDK's KLayout deck judge each change of shape that the built-in DRC passes.
Magic's antenna check and Netgen judge each fault that all built-in checks pass. A fault that only
they find is missed, and makes this command fail.
"""

import re
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import click
import klayout.db as db

from modpla.tools.bench.planting import Fault, Planter
from modpla.tools.bench.table import print_header, print_row
from modpla.tools.build_folder import BuildFolder
from modpla.tools.checks import CHECKS, Evidence
from modpla.tools.signoff.judges import Judges
from modpla.tools.verdicts import Status

GDS_CHECKS = ("drc", "lvs", "proof", "layout")
COLUMNS = ("planted", "caught", *GDS_CHECKS, "to the PDK's DRC", "harmless", "missed")
SHEET, FAULTS_ON_A_SHEET = "sheet", 100
GAP = 10_000  # nm between the copies on a sheet


class Trial(NamedTuple):
    fault: Fault
    failed: list[str]  # the built-in checks that catch it
    has_second_drc: bool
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
        failed = {fault: self.failed_checks(fault) for fault in faults}
        klayout = self._klayout_drc([f for f in failed if f.layer and "drc" not in failed[f]])
        for fault in faults:
            missed = []
            self.planter.planted(fault).write(str(self.files.gds))
            with tempfile.TemporaryDirectory() as work:
                judges = Judges(
                    self.files.gds, self.files.network.name, Path(work), self.files.process
                )
                if fault in klayout:
                    missed += judges.magic_drc() + klayout[fault]
                if not failed[fault]:
                    missed += judges.magic_antenna() + judges.netgen_lvs(self.files.spice)
            yield Trial(fault, failed[fault], fault in klayout, missed)

    def _klayout_drc(self, faults: list[Fault]) -> dict[Fault, list[str]]:
        """The deck takes seconds to start, so it gets all the faults side by side in one file."""
        layout = db.Layout()
        sheet, pitch = layout.create_cell(SHEET), self.planter.artwork.top.bbox().width() + GAP
        for place, fault in enumerate(faults):
            copy, planted = layout.create_cell("copy"), self.planter.planted(fault)
            copy.copy_tree(planted.top_cell())
            sheet.insert(db.CellInstArray(copy.cell_index(), db.Trans(place * pitch, 0)))
        sheet.flatten(True)
        layout.write(str(self.scratch / "sheet.gds"))
        found: dict[Fault, list[str]] = {fault: [] for fault in faults}
        judges = Judges(self.scratch / "sheet.gds", SHEET, self.scratch, self.files.process)
        for finding in judges.klayout_drc():
            if not (x := re.search(r" at \(([-\d.]+),", finding)):
                raise click.ClickException(finding)
            found[faults[int(1000 * float(x[1]) + GAP / 2) // pitch]].append(f"KLayout: {finding}")
        return found


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--faults", default=1000, show_default=True)
@click.option("--first-seed", default=0, show_default=True)
@click.option("--storage", is_flag=True, help="Plant only inside latches and registers.")
def main(folder: Path, faults: int, first_seed: int, storage: bool) -> None:
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as scratch:
        campaign = Campaign(folder, Path(scratch))
        chosen = campaign.planter.seeds_in_storage(first_seed) if storage else count(first_seed)
        seeds = list(islice(chosen, faults))
        for first in range(0, len(seeds), FAULTS_ON_A_SHEET):
            for trial in campaign.trials(seeds[first : first + FAULTS_ON_A_SHEET]):
                if trial.missed:
                    print(f"missed: {trial.fault}: {trial.missed[0]}", flush=True)
                outcome = "missed" if trial.missed else "caught" if trial.failed else "harmless"
                tally = tallies[trial.fault.kind]
                tally.update(["planted", outcome, *trial.failed])
                tally["to the PDK's DRC"] += trial.has_second_drc
    tallies["all"] = sum(tallies.values(), Counter())
    print_header("Fault", *COLUMNS)
    for kind, tally in tallies.items():
        print_row(kind, *(tally[column] for column in COLUMNS))
    sys.exit(tallies["all"]["missed"] > 0)


if __name__ == "__main__":
    main()
