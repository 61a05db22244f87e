"""What `train`, `sweep` and `convert` share on the command line. Importing this is cheap."""

import re
from collections.abc import Callable
from typing import Any

import click


def _shape(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d{1,5}([x,]\d{1,5}){1,2}", text):
        raise ValueError(f"must be like 28x28 or 32x32x3, not {text!r}")
    return tuple(map(int, re.split("[x,]", text)))


_OPTIONS = (
    click.argument("data", type=click.Path(dir_okay=False)),
    click.option(
        "--label",
        metavar="COLUMN",
        help="The column to predict.  [default: class, label, target or y, or else the last]",
    ),
    click.option(
        "--image-shape", type=_shape, metavar="HxW", help="Each row is an image of this size."
    ),
    click.option("--max-terms", type=int, metavar="N", help="Use at most this many terms."),
    click.option(
        "--complements/--no-complements",
        default=True,
        help="Whether terms may use complemented inputs. The paper's do not.",
    ),
    click.option(
        "--holdout", default=0.1, show_default=True, help="The share of rows kept for the score."
    ),
    click.option("--effort", default=1.0, show_default=True, help="Scales the training time."),
    click.option("--seed", default=0, show_default=True, help="The same seed gives the same file."),
)


def training_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
