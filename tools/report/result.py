"""The outcome of `build` or `check`."""

from collections.abc import Mapping
from dataclasses import dataclass

from modpla.tools.build_folder import BuildFolder
from modpla.tools.report.figures import Report
from modpla.tools.report.page import notebook_view
from modpla.tools.verdicts import Status, Verdict, failures


@dataclass(frozen=True, repr=False)
class Build:
    files: BuildFolder
    report: Report  # as in report.json
    verdicts: Mapping[str, Verdict]

    @property
    def passed(self) -> bool:
        """Whether every check ran and passed."""
        return all(verdict.status == Status.PASS for verdict in self.verdicts.values())

    @property
    def failures(self) -> list[str]:
        """The names of the checks that failed."""
        return failures(self.verdicts)

    def __repr__(self) -> str:
        checks = ", ".join(f"{name}: {verdict.status}" for name, verdict in self.verdicts.items())
        return f"<Build of {self.files.network.name} in {self.files.path}: {checks}>"

    def _repr_html_(self) -> str | None:
        """A tile has no page, and shows as text."""
        has_page = "pins" in self.report
        return notebook_view(self.files, self.report, self.verdicts) if has_page else None


class CheckError(RuntimeError):
    """A build failed a check. Its files are kept apart, in `build.files.path`."""

    def __init__(self, build: Build) -> None:
        super().__init__(build)
        self.build = build

    def __str__(self) -> str:
        return f"the build failed {', '.join(self.build.failures)}; see {self.build.files.path}"
