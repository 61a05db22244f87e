import sys

import click

from modpla.tools.progress import show_progress
from modpla.tools.verdicts import failures, verdict_table


@click.command("signoff")
@click.argument("folder", metavar="DIR")
@click.option(
    "--vectors",
    type=click.IntRange(min=0),
    metavar="N",
    help="Run this many through the whole macro in ngspice.  [default: a few, if it is small]",
)
@click.option("--all-corners", is_flag=True, help="Simulate at 23 corners instead of 5.")
def command(folder: str, vectors: int | None, all_corners: bool) -> None:
    """Check a build or a tile with the open PDK's own decks and models.

    Runs Magic, KLayout, Netgen and ngspice with the files of its process under $PDK_ROOT. The logs
    go to DIR/signoff.
    """
    from modpla.tools.signoff import sign_off

    with show_progress() as progress:
        verdicts = sign_off(folder, vectors=vectors, all_corners=all_corners, progress=progress)
    click.echo(verdict_table(verdicts))
    sys.exit(1 if failures(verdicts) else 0)
