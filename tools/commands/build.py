import sys
from typing import Any

import click

from modpla.tools.design_options import design_options
from modpla.tools.progress import show_progress
from modpla.tools.verdicts import verdict_table


@click.command("build")
@click.argument("network", metavar="NET")
@click.option("-o", "--output", "folder", metavar="DIR", required=True, help="Where the files go.")
@click.option("--no-check", is_flag=True, help="Leave out the checks and the pictures.")
@design_options
@click.option(
    "--effort",
    type=click.IntRange(min=1),
    default=1,
    show_default=True,
    help="Higher takes longer, for a smaller macro.",
)
@click.option("--width", type=float, metavar="UM", help="Fix the macro's width.")
@click.option("--height", type=float, metavar="UM", help="Fix the macro's height.")
def command(network: str, folder: str, no_check: bool, **options: Any) -> None:
    """Compile a network to a checked macro.

    If a check fails, the files go to DIR/failed and an earlier build in DIR stays as it was.
    """
    from modpla.tools.flow import CheckError, build

    try:
        with show_progress() as progress:
            built = build(network, folder, check=not no_check, progress=progress, **options)
    except CheckError as error:
        click.echo(verdict_table(error.build.verdicts))
        click.echo(f"modpla: {error}", err=True)
        sys.exit(1)
    click.echo(verdict_table(built.verdicts))
    clock = min(corner["max_clock_mhz"] for corner in built.report["timing"]["corners"].values())
    timing = built.report["timing"]
    delay = timing["delay_ns"] or timing.get("clock_to_output_ns", 0)  # of a chip with registers
    click.echo(
        "{gds}: {area_um2:,.0f} µm² ({width_um} by {height_um} µm), {transistors:,} transistors, "
        "{delay:.1f} ns, and up to {clock} MHz at the slow corner".format(
            gds=built.files.gds, clock=clock, delay=delay, **built.report
        )
    )
