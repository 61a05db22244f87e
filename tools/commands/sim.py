import sys
from typing import Any

import click

from modpla.sim.choices import ENGINES, VARIANTS
from modpla.sim.errors import SimulationError
from modpla.tools.data.table_file import table_options
from modpla.tools.design_options import style_options
from modpla.tools.progress import show_progress


@click.command("sim")
@click.argument("net")
@click.option("--vectors", metavar="FILE", help="Input bits, one vector a line.")
@click.option("--data", metavar="FILE", help="Raw rows instead, for the network to encode.")
@click.option(
    "--engine",
    type=click.Choice(ENGINES, case_sensitive=False),
    help="[default: reference, or myhdl for a variant other than mask]",
)
@click.option(
    "--variant",
    type=click.Choice(VARIANTS, case_sensitive=False),
    default="mask",
    show_default=True,
)
@style_options
@click.option("--waves", metavar="FILE", help="Also save waveforms: a .vcd, .png, .svg or .pdf.")
@table_options
def command(
    net: str,
    vectors: str | None,
    data: str | None,
    engine: str | None,
    variant: str,
    waves: str | None,
    **design: Any,
) -> None:
    """Print y in decimal for each input vector."""
    source = vectors or data
    if not source or (vectors and data):
        raise click.UsageError("Give either --vectors or --data.")
    from modpla.chip.theory.mask_file import load_as_network
    from modpla.sim.engines import simulate
    from modpla.tools.simulation import read_inputs, save_waves

    network = load_as_network(net)
    inputs = read_inputs(network, source, raw=bool(data))
    try:
        with show_progress() as progress:
            if waves:
                progress("recording waveforms")
                save_waves(network, inputs, waves, variant)
            progress(f"simulating {len(inputs):,} vectors")
            y = simulate(network, inputs, engine, variant, **design)
    except SimulationError as error:
        click.echo(f"modpla: {error}", err=True)
        sys.exit(1)
    click.echo("".join(f"{value}\n" for value in y.tolist()), nl=False)
