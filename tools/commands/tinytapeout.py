import sys
from typing import Any

import click

from modpla.tools.design_options import design_options
from modpla.tools.progress import show_progress
from modpla.tools.verdicts import verdict_table


@click.command("tinytapeout")
@click.argument("network", metavar="NET")
@click.option("-o", "--output", "folder", metavar="DIR", required=True, help="Where the files go.")
@click.option("--author", help="Your name, for the datasheet.  [default: Anonymous]")
@click.option(
    "--module", help="A name that no other project on the shuttle has.  [default: tt_um_NAME]"
)
@click.option("--tiles", metavar="WxH", help="Such as 2x2.  [default: the smallest that fits]")
@click.option("--shuttle", help="The shuttle's tag, for the workflows.  [default: the newest]")
@design_options
def command(network: str, folder: str, **options: Any) -> None:
    """Write a checked Tiny Tapeout project with a custom GDS.

    If a check fails, nothing is written.
    """
    from modpla.tools.tinytapeout import TileError, make_tile

    given = {name: value for name, value in options.items() if value is not None}
    try:
        with show_progress() as progress:
            tile = make_tile(network, folder, progress=progress, **given)
    except TileError as error:
        click.echo(verdict_table(error.verdicts))
        click.echo(f"modpla: {error}", err=True)
        sys.exit(1)
    click.echo(verdict_table(tile.verdicts))
    for note in tile.notes:
        click.echo(note)
    click.echo(f"{tile.gds}: a {tile.tiles} tile for the shuttle {tile.shuttle}")
