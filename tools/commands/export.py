import click

from modpla.sim.choices import EXPORTS
from modpla.tools.progress import show_progress


@click.command("export")
@click.argument("net")
@click.option("-o", "--output", "folder", metavar="DIR", required=True, help="Where the files go.")
@click.option(
    "--variant",
    type=click.Choice(EXPORTS, case_sensitive=False),
    default="programmable",
    show_default=True,
)
@click.option(
    "--size",
    type=click.IntRange(min=1),
    nargs=3,
    metavar="INPUTS TERMS BITS",
    help="A chip of this size, instead of the smallest that holds the network.",
)
@click.option("--complements", is_flag=True, help="Cells for complements, even if NET has none.")
@click.option("--vectors", metavar="FILE", help="Vectors for the bench to apply after loading.")
def command(
    net: str,
    folder: str,
    variant: str,
    size: tuple[int, int, int] | None,
    complements: bool,
    vectors: str | None,
) -> None:
    """Write a chip as Verilog, with its programming data and a bench."""
    from modpla.chip.hdl.image import ArraySize, needed_size
    from modpla.chip.theory.mask_file import load_as_network
    from modpla.tools.export import FIXED, export_chip
    from modpla.tools.simulation import read_inputs

    network = load_as_network(net)
    chosen = None
    if size or complements:
        needed = needed_size(network)
        cells = size or (needed.inputs, needed.terms, needed.output_bits)
        chosen = ArraySize(*cells, complements or needed.complements)
    with show_progress() as progress:
        progress("converting to Verilog")
        export_chip(
            network, folder, variant, chosen, read_inputs(network, vectors) if vectors else None
        )
    sized = "" if variant in FIXED else f" of {chosen or needed_size(network)}"
    click.echo(f"{folder}: the {variant} chip{sized}")
