"""What `train`, `sweep` and `convert` share on the command line. Importing this is cheap."""

import re
from collections.abc import Callable
from typing import Any

import click

from modpla.tools.data.table_file import missing_option, table_options
from modpla.tools.design_options import process_option


def _shape(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d{1,5}([x,]\d{1,5}){1,2}", text):
        raise ValueError(f"must be like 28x28 or 32x32x3, not {text!r}")
    return tuple(map(int, re.split("[x,]", text)))


def _class_weights(text: str) -> dict[str, float] | str:
    if text.casefold() == "balanced":
        return "balanced"
    try:
        pairs = [pair.rsplit("=", 1) for pair in text.split(",")]
        return {label.strip(): float(weight) for label, weight in pairs}
    except ValueError:
        raise ValueError(f"must be balanced, or like sick=5,well=1, not {text!r}") from None


def _columns(name: str, meaning: str) -> Callable[..., Any]:
    return click.option(name, multiple=True, metavar="COLUMN", help=meaning)


_OPTIONS = (
    click.argument("data", type=click.Path(dir_okay=False)),
    click.option(
        "--label",
        metavar="COLUMN",
        help="The column to predict.  [default: class, label, target or y, or else the last]",
    ),
    click.option(
        "--task",
        type=click.Choice(["classification", "regression"], case_sensitive=False),
        help="Whether the label is a class or a number.",
    ),
    _columns("--ignore", "Leave this column out."),
    _columns("--categorical", "Take this column as categories."),
    _columns("--numeric", "Take this column as numbers."),
    missing_option,
    click.option("--sample-weight", metavar="COLUMN", help="How much each row counts."),
    click.option(
        "--class-weight", type=_class_weights, metavar="LABEL=W,...", help="Or: balanced."
    ),
    click.option("--min-recall", type=float, metavar="SHARE", help="Of the positive class."),
    click.option("--min-precision", type=float, metavar="SHARE", help="Of the positive class."),
    click.option("--positive", metavar="LABEL", help="That class.  [default: the rarer of two]"),
    click.option("--input-bits", type=int, metavar="N", help="The chip takes N-bit words."),
    click.option(
        "--image-shape", type=_shape, metavar="HxW", help="Each row is an image of this size."
    ),
    click.option("--max-terms", type=int, metavar="N", help="Use at most this many terms."),
    click.option(
        "--complements/--no-complements",
        default=None,
        help="Whether terms may use complemented inputs.  [default: yes, but not with --size]",
    ),
    click.option(
        "--holdout", type=float, metavar="SHARE", help="Keep this share of rows only for the score."
    ),
    process_option,
    click.option("--effort", default=1.0, show_default=True, help="Scales the training time."),
    click.option("--seed", default=0, show_default=True, help="The same seed gives the same file."),
)


def training_options(command: Callable[..., Any]) -> Callable[..., Any]:
    command = table_options(command)
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
