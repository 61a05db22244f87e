from typing import Any

import click

from modpla.tools.data.table_file import table_options


@click.command("convert")
@click.argument("source", metavar="IN", type=click.Path(exists=True, dir_okay=False))
@click.option("-o", "--output", required=True, metavar="NET", help="The network file to write.")
@click.option("--data", metavar="FILE", help="Rows on which to keep and measure the agreement.")
@click.option(
    "--bits", type=int, metavar="N", help="Round to this precision, and measure the loss."
)
@click.option(
    "--input-bits",
    type=int,
    metavar="N",
    help="The chip takes words, scaled to the rows of --data.",
)
@click.option(
    "--missing",
    type=float,
    metavar="VALUE",
    help="What XGBoost was told is missing; 0 if it was fitted on a sparse matrix.  [default: nan]",
)
@click.option(
    "--task",
    type=click.Choice(["classification", "regression"], case_sensitive=False),
    help="What the score of a custom loss means.  [default: by the model's objective]",
)
@click.option(
    "--method",
    type=click.Choice(["exact", "theorem", "prime"]),
    help="How to convert real weights.  [default: exact]",
)
@click.option("--modulus", type=int, metavar="M", help="For a PLA file, `theorem` or `prime`.")
@click.option("--unroll", is_flag=True, help="Make an ordinary network of a scanning one.")
@click.option("--name", help="The network's name.  [default: from IN]")
@table_options
def command(source: str, output: str, data: str | None, **options: Any) -> None:
    """Make a network of real weights, a PLA file, an XGBoost or LightGBM model, or a .npz file."""
    from modpla.chip.network_file import save_network
    from modpla.tools.importers.files import convert_file
    from modpla.tools.output import NETWORK_FILE, staged_file

    with staged_file(output, NETWORK_FILE, source, data) as staged:
        conversion = convert_file(source, data, **options)
        save_network(conversion.network, staged)
    click.echo(conversion.summary)
