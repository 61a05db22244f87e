from pathlib import Path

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
def command(
    source: Path, output: Path, zoom: tuple[float, float, float, float] | None, waves: bool
) -> None:
    """Draw a layout, a zoom of it, or waveforms.

    SOURCE is the folder of a build or a tile, a GDS file or a VCD file.
    """
    from modpla.tools.pictures import plot

    plot(source, output, zoom, waves)
