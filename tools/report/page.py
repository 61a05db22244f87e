"""report.html, one page that needs no other file, and the shorter view for Jupyter."""

from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, PackageLoader

from modpla.tools.build_folder import LAYOUT_PICTURE, PAGE, WAVES_PICTURE, BuildFolder
from modpla.tools.checks import CHECKS
from modpla.tools.report.figures import Report
from modpla.tools.verdicts import Verdict

CLAIMS = {
    "files": "The design's files are all there, as the build wrote them.",
    **{name: check.claim for name, check in CHECKS.items()},
}

_templates = Environment(
    loader=PackageLoader("modpla.tools.report"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_page(
    files: BuildFolder, report: Report, verdicts: Mapping[str, Verdict], layout_png: bytes | None
) -> None:
    waves = _picture(files.path / WAVES_PICTURE)
    page = _render("page.html", report, verdicts, layout=layout_png, waves=waves)
    (files.path / PAGE).write_text(page, encoding="utf-8")


def notebook_view(files: BuildFolder, report: Report, verdicts: Mapping[str, Verdict]) -> str:
    return _render("notebook.html", report, verdicts, layout=_picture(files.path / LAYOUT_PICTURE))


def _render(
    template: str, report: Report, verdicts: Mapping[str, Verdict], **pictures: bytes | None
) -> str:
    sources = {
        name: f"data:image/png;base64,{b64encode(png).decode()}"
        for name, png in pictures.items()
        if png
    }
    page = _templates.get_template(template)
    return page.render(report=report, verdicts=verdicts, claims=CLAIMS, **sources)


def _picture(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
