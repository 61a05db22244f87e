"""Pictures of a network, and of a build from its files."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from modpla.chip.errors import InputError
from modpla.chip.network import Network
from modpla.chip.theory.mask_file import load_as_network
from modpla.chip.vector_file import as_vectors
from modpla.sim.figures import save_figure
from modpla.tools.build_folder import WAVES, BuildFolder
from modpla.tools.output import PLOT_FILE, staged_file
from modpla.tools.pictures.dots import dot_diagram
from modpla.tools.pictures.labels import Inference
from modpla.tools.pictures.layers import layout_png
from modpla.tools.pictures.layout import DPI, Window, plot_layout

__all__ = ["layout_png", "plot", "plot_layout"]


def plot(
    source: Network | Path | str,
    picture: Path | str,
    zoom: Window | None = None,
    waves: bool = False,
    *,
    dots: bool = False,
    vector: ArrayLike | str | None = None,
) -> None:
    """Draws a build folder's layout, the part of it within `zoom`, its waveforms or its network.

    `source` may also be a network, or a network, GDS or VCD file. `zoom` is (left, bottom, right,
    top) in microns. In a dot diagram or an array, `vector` marks the terms that fire and the sums.
    """
    network: Network | None
    if isinstance(source, Network):
        network, file, folder = source, None, None
    elif (file := Path(source)).is_file():
        network, folder = load_as_network(file) if file.suffix.lower() == ".json" else None, None
        waves |= file.suffix.lower() == ".vcd"
    else:
        folder = BuildFolder.open(source)
        network, file = folder.network, folder.path / WAVES if waves else folder.gds
    dots |= network is not None and folder is None
    blocks = folder.blocks if folder else None
    if waves + dots + bool(zoom) > 1:
        raise InputError("a picture is one of waveforms, a dot diagram and a zoom of the layout")
    if dots and network is None:
        raise InputError(f"{source}: a dot diagram needs a network or a build's folder")
    inference = None
    if vector is not None:
        if network is None or waves or not (dots or blocks):
            raise InputError("a vector is for a dot diagram, or the layout of an array")
        inference = Inference.of(network, _bits(vector, network, folder))

    with staged_file(picture, PLOT_FILE, file) as staged:
        if dots and network:
            save_figure(dot_diagram(network, inference), staged, DPI)
        elif waves and file:
            from modpla.sim.wave_plot import plot_waves

            plot_waves(file, staged)
        elif file:
            plot_layout(file, staged, zoom, blocks, inference)


def _bits(vector: ArrayLike | str, network: Network, folder: BuildFolder | None) -> ArrayLike:
    """An array's spare inputs may be left out."""
    if isinstance(vector, str):
        if not set(vector) <= set("01 ,_"):
            raise InputError(f"vector: must be a 0 or 1 for each input, but is {vector!r}")
        vector = [int(digit) for digit in vector if digit in "01"]
    given = load_as_network(folder.network_file) if folder else network
    width = network.vector_width if np.size(vector) == network.vector_width else given.vector_width
    return np.pad(
        as_vectors(np.reshape(vector, (1, -1)), width)[0], (0, network.vector_width - width)
    )
