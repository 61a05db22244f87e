import sys

import click

from modpla.tools.progress import show_progress
from modpla.tools.verdicts import verdict_table


@click.command("check")
@click.argument("folder", metavar="DIR")
def command(folder: str) -> None:
    """Repeat the checks of a build or a tile on its files as they are now."""
    from modpla.tools.flow import check

    with show_progress() as progress:
        checked = check(folder, progress)
    click.echo(verdict_table(checked.verdicts))
    sys.exit(1 if checked.failures else 0)
