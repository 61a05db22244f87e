from typing import Any

import click

from modpla.tools.learn.options import training_options


def _areas(text: str) -> list[float]:
    return [float(word) for word in text.replace(",", " ").split() or [text]]


@click.command("sweep")
@click.option("-o", "--output", required=True, metavar="DIR", help="The folder to write.")
@click.option(
    "--areas",
    type=_areas,
    default="1000,2000,4000,8000,16000",
    show_default=True,
    metavar="UM2,...",
    help="The area limits to train for.",
)
@click.option("--jobs", type=click.IntRange(1), help="Trainings at once.  [default: all cores]")
@click.option("--scheduler", metavar="ADDRESS", help="Train on this Dask scheduler's cluster.")
@training_options
def command(
    data: Any,
    output: str,
    areas: list[float],
    label: str | None,
    jobs: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Train at several areas, and plot held-out accuracy against area."""
    from modpla.tools.learn.settings import TrainOptions
    from modpla.tools.learn.sweep import save_sweep, sweep
    from modpla.tools.progress import show_progress

    with show_progress() as progress:
        results = sweep(
            data,
            areas,
            TrainOptions(**options),
            label=label,
            jobs=jobs or -1,
            scheduler=scheduler,
            progress=progress,
        )
    save_sweep(results, output)
    for result in results.values():
        terms, form = len(result.network.terms), "8.3f" if result.network.regression else "8.2%"
        click.echo(f"{result.area:10,.0f} µm² {terms:6,} terms {result.accuracy:{form}}")
