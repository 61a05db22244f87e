"""The options that choose a design, for the commands that lay one out."""

from collections.abc import Callable
from typing import TypeVar

import click

Command = TypeVar("Command", bound=Callable)

process_option = click.option(
    "--process", metavar="NAME", help="sky130A or gf180mcuD.  [default: sky130A]"
)


def size_options(command: Command) -> Command:
    size = click.option(
        "--size",
        type=click.IntRange(min=1),
        nargs=3,
        metavar="INPUTS TERMS BITS",
        help="An array of this size, instead of the smallest that holds the network.",
    )
    complements = click.option(
        "--complements", is_flag=True, help="Lines for complements, even if no term has one."
    )
    return size(complements(command))


def style_options(command: Command) -> Command:
    style = click.option(
        "--style",
        type=click.Choice(("compact", "array"), case_sensitive=False),
        default="compact",
        show_default=True,
        help="Placed and routed cells, or two regular blocks whose weights are on one mask.",
    )
    return style(size_options(process_option(command)))


def design_options(command: Command) -> Command:
    variant = click.option(
        "--variant",
        type=click.Choice(("mask", "programmable"), case_sensitive=False),
        default="mask",
        show_default=True,
        help="Weights that are built in, or stored and loaded through the pins.",
    )
    return variant(style_options(command))
