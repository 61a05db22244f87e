import click

from modpla.tools.examples import example_names, example_path


@click.command("example")
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """List the example networks, or print the path of one.

    For instance: modpla build "$(modpla example cancer)" -o out
    """
    click.echo(example_path(name) if name else "\n".join(example_names()))
