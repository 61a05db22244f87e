"""Judges a build or a tile with the open PDK's own rule decks, extractor and device models."""

import json
from pathlib import Path

from modpla.chip.programs import find_program
from modpla.chip.progress import Progress, silent
from modpla.layout.timing.graph import TimingGraph
from modpla.layout.timing.stages import StageError
from modpla.sim.spice.models import find_models
from modpla.tools.build_folder import SIGNOFF, SIGNOFF_SUMMARY, BuildFolder
from modpla.tools.output import sha256, staged_folder
from modpla.tools.report.figures import read_report
from modpla.tools.signoff.electrical import ElectricalJudge
from modpla.tools.signoff.judges import Judges
from modpla.tools.tinytapeout.project import TileFolder
from modpla.tools.verdicts import Status, Verdict, failures, verdict_on

SPICE_CHECKS = ("spice strips", "spice path", "spice macro")


def sign_off(
    folder: str | Path,
    *,
    vectors: int | None = None,
    all_corners: bool = False,
    progress: Progress = silent,
) -> dict[str, Verdict]:
    """Run every judge on a build or a Tiny Tapeout project. The logs go to `folder/signoff`.

    `vectors` is how many the whole macro runs at each corner: by default a few, or none if it is
    large. `all_corners` adds every process corner at both ends of voltage and temperature.
    """
    files = BuildFolder.open(folder)
    if isinstance(files, TileFolder):
        pinout, claims = files.specification().pinout, {}
    else:
        pinout, claims = None, (read_report(files).get("timing") or {}).get("corners", {})
    bench = getattr(files.specification(), "short_bench", None)
    known = files.process.corners
    corners = (
        *known.timed,
        *(known.extremes if all_corners else (known.leaky, known.strong_keeper)),
    )
    with staged_folder(Path(folder, SIGNOFF), "signoff") as work:
        judges = Judges(files.gds, files.network.name, work, files.process)
        find_program("ngspice")
        find_models(files.process)
        faults = judges.judge(files.spice, progress)
        verdicts = {name: verdict_on(found) for name, found in faults.items()}
        if "netgen lvs" in failures(verdicts):
            verdicts |= dict.fromkeys(SPICE_CHECKS, Verdict(Status.NOT_RUN, ("LVS failed",)))
        else:
            try:
                graph = TimingGraph(*judges.extraction())
            except StageError as error:
                verdicts |= dict.fromkeys(SPICE_CHECKS, verdict_on([error]))
            else:
                judge = ElectricalJudge(
                    files.network, pinout, graph, claims, corners, work, progress, bench
                )
                found = (judge.strips(), judge.longest_path(), judge.whole_macro(vectors))
                verdicts |= dict(zip(SPICE_CHECKS, found, strict=True))
        summary = {
            "gds_sha256": sha256(work / "macro.gds"),
            "checks": {name: verdict.status for name, verdict in verdicts.items()},
            "findings": {name: faults.get(name, v.findings) for name, v in verdicts.items()},
        }
        (work / SIGNOFF_SUMMARY).write_text(json.dumps(summary, indent=1) + "\n", encoding="utf-8")
    return verdicts
