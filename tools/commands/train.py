from pathlib import Path
from typing import Any

import click

from modpla.tools.learn.options import training_options


@click.command("train")
@click.option("-o", "--output", required=True, metavar="NET", help="The network file to write.")
@click.option("--max-area", type=float, metavar="UM2", help="The macro's largest area, in µm².")
@click.option("--tiles", metavar="1x1", help="The whole Tiny Tapeout tile of this size must fit.")
@click.option(
    "--size", type=int, nargs=3, metavar="INPUTS TERMS BITS", help="Of the array that must hold it."
)
@click.option("--scan", is_flag=True, help="Learn a scanning network, for images or signals.")
@click.option("--test", metavar="FILE", help="Score on this file, and train on all of DATA.")
@click.option("--name", help="The network's name.  [default: from NET]")
@click.option(
    "--baselines/--no-baselines",
    default=None,
    help="Also score a tree and boosted trees.  [default: where that is quick]",
)
@training_options
def command(
    data: Any, output: str, label: str | None, test: str | None, name: str | None, **options: Any
) -> None:
    """Learn a network from a table (CSV, TSV), a NumPy .npz file or a sampled PLA file."""
    from modpla.chip.names import identifier_from
    from modpla.chip.network_file import save_network
    from modpla.tools.learn.settings import TrainOptions
    from modpla.tools.learn.training import train
    from modpla.tools.output import NETWORK_FILE, staged_file
    from modpla.tools.progress import show_progress

    name = name or identifier_from(Path(output).stem)
    with staged_file(output, NETWORK_FILE, data, test) as staged, show_progress() as progress:
        training = train(
            data, TrainOptions(**options), label=label, test=test, name=name, progress=progress
        )
        save_network(training.network, staged)
    click.echo(training.summary)
