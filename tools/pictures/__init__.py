"""Pictures of a build, drawn from its files."""

from pathlib import Path

from modpla.chip.errors import InputError
from modpla.tools.build_folder import WAVES, BuildFolder
from modpla.tools.output import PLOT_FILE, staged_file
from modpla.tools.pictures.layers import layout_png
from modpla.tools.pictures.layout import Window, plot_layout

__all__ = ["layout_png", "plot", "plot_layout"]


def plot(
    source: Path | str, picture: Path | str, zoom: Window | None = None, waves: bool = False
) -> None:
    """Draws a build folder's layout, the part of it within `zoom`, or its waveforms.

    `source` may also be a GDS or VCD file. `zoom` is (left, bottom, right, top) in microns.
    """
    source = Path(source)
    waves = waves or source.suffix.lower() == ".vcd"
    if waves and zoom:
        raise InputError("a zoom is for the layout, not for waveforms")
    if not source.is_file():
        folder = BuildFolder.open(source)
        source = folder.path / WAVES if waves else folder.gds
    with staged_file(picture, PLOT_FILE, source) as staged:
        if waves:
            from modpla.sim.wave_plot import plot_waves

            plot_waves(source, staged)
        else:
            plot_layout(source, staged, zoom)
