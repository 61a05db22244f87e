import click


@click.command("predict")
@click.argument("net", type=click.Path(dir_okay=False))
@click.argument("data", type=click.Path(dir_okay=False))
def command(net: str, data: str) -> None:
    """Print a label for each row of raw data: a table, a NumPy file or a sampled PLA file."""
    from modpla.chip.fields import inside
    from modpla.chip.network_file import load_network
    from modpla.tools.data.encoding import encoding_of, labels_of
    from modpla.tools.data.rows import predict

    network = load_network(net)
    with inside(net):  # so that a fault in these keys names the network's file, not the data's
        encoding_of(network)
        labels_of(network)
    click.echo("".join(f"{label}\n" for label in predict(network, data)), nl=False)
