from typing import Any

import click

from modpla.tools.data.table_file import missing_option, table_options


@click.command("predict")
@click.argument("net", type=click.Path(dir_okay=False))
@click.argument("data", type=click.Path(dir_okay=False))
@click.option("--scores", is_flag=True, help="Print each class's score instead, as a logit.")
@missing_option
@table_options
def command(net: str, data: Any, scores: bool) -> None:
    """Print a label for each row of raw data: a table, a NumPy file or a sampled PLA file."""
    from modpla.chip.fields import inside
    from modpla.chip.network_file import load_network
    from modpla.tools.data.encoding import encoding_of, labels_of
    from modpla.tools.data.experience import experience_of
    from modpla.tools.data.rows import predict
    from modpla.tools.data.scores import class_scores, score_unit_of

    def note(text: str) -> None:
        click.echo(f"modpla: {text}", err=True)

    network = load_network(net)
    with inside(net):  # so that a fault in these keys names the network's file, not the data's
        for read in (encoding_of, labels_of, experience_of, score_unit_of):
            read(network)
    if scores:
        table = class_scores(network, data, note)
        if labels := labels_of(network):
            note(f"the scores are of {', '.join(map(str, labels))}")
        lines = [",".join(f"{score:.8g}" for score in row) for row in table.tolist()]
    else:
        lines = predict(network, data, note)
    click.echo("".join(f"{line}\n" for line in lines), nl=False)
