"""report.html, one page that needs no other file, and the shorter view for Jupyter."""

from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from jinja2 import Environment, PackageLoader

from modpla.chip.network import Network, Output
from modpla.layout.process.catalogue import find_process
from modpla.tools.build_folder import LAYOUT_PICTURE, PAGE, WAVES_PICTURE, BuildFolder
from modpla.tools.checks import CHECKS
from modpla.tools.report.figures import Report
from modpla.tools.verdicts import Verdict

MOST_RULES = 2000
DOTS_DPI = 80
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
    pictures = {"layout": layout_png, "waves": waves}
    if layout_png:
        pictures |= {"figure": _picture(files.path / LAYOUT_PICTURE), "dots": _dots(files.network)}
    page = _render("page.html", report, verdicts, files.network, **pictures)
    (files.path / PAGE).write_text(page, encoding="utf-8")


def notebook_view(files: BuildFolder, report: Report, verdicts: Mapping[str, Verdict]) -> str:
    return _render(
        "notebook.html",
        report,
        verdicts,
        files.network,
        layout=_picture(files.path / LAYOUT_PICTURE),
    )


def _render(
    template: str,
    report: Report,
    verdicts: Mapping[str, Verdict],
    network: Network,
    **pictures: bytes | None,
) -> str:
    sources = {
        name: f"data:image/png;base64,{b64encode(png).decode()}"
        for name, png in pictures.items()
        if png
    }
    page = _templates.get_template(template)
    return page.render(
        report=report,
        process=find_process(report.get("process")).title,
        verdicts=verdicts,
        claims=CLAIMS,
        network=network,
        rules=_rules(network),
        **sources,
    )


def _rules(network: Network) -> list[tuple[str, str]]:
    """Each term's condition, and what it adds. A weight near its modulus takes a little off."""

    def effect(output: Output, weight: int) -> str:
        is_negative = 2 * weight > output.modulus
        return f"{weight - is_negative * output.modulus:+} to {output.name}"

    return [
        (
            " and ".join("not " * inverted + network.sources[index] for index, inverted in term)
            or "always",
            ", ".join(effect(o, o.weights[t]) for o in network.outputs if o.weights[t])
            or "nothing",
        )
        for t, term in enumerate(network.terms[:MOST_RULES])
    ]


def _dots(network: Network) -> bytes:
    from modpla.sim.figures import save_figure
    from modpla.tools.pictures.dots import dot_diagram

    with TemporaryDirectory(prefix="modpla-") as folder:
        save_figure(dot_diagram(network), file := Path(folder, "dots.png"), DOTS_DPI)
        return file.read_bytes()


def _picture(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
