from pathlib import Path
from typing import Any

import click


@click.command("plot")
@click.argument("source", type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), help="A .png, .svg or .pdf."
)
@click.option(
    "--zoom",
    type=float,
    nargs=4,
    metavar="LEFT BOTTOM RIGHT TOP",
    help="Draw only this part of the layout, in microns.",
)
@click.option("--waves", is_flag=True, help="Draw the waveforms instead of the layout.")
@click.option("--dots", is_flag=True, help="Draw the network's dot diagram instead of the layout.")
@click.option(
    "--vector",
    metavar="BITS",
    help="In a dot diagram or an array, mark what this input does. Input 0 comes first.",
)
def command(source: Path, output: Path, **options: Any) -> None:
    """Draw a network, a layout, a zoom of it, or waveforms.

    SOURCE is a network file, the folder of a build or a tile, a GDS file or a VCD file.
    """
    from modpla.tools.pictures import plot

    plot(source, output, **options)
