"""Saves Matplotlib figures, the same bytes for the same figure."""

from pathlib import Path
from warnings import catch_warnings, filterwarnings

from matplotlib import rc_context
from matplotlib.figure import Figure

from modpla.chip.errors import InputError

UNDATED: dict[str, dict] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


def save_figure(figure: Figure, path: Path | str, dpi: int) -> None:
    """The suffix picks the format."""
    metadata = UNDATED.get(Path(path).suffix.lower())
    if metadata is None:
        raise InputError(f"{Path(path).name}: a picture's name must end in .png, .svg or .pdf")
    with rc_context({"svg.hashsalt": "modpla"}), catch_warnings():
        filterwarnings("ignore", "Glyph")  # the picture itself shows which letters the font lacks
        figure.savefig(path, dpi=dpi, metadata=metadata)
