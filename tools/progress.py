"""Says on stderr what a long command is doing."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str], None]


def silent(step: str) -> None:
    """The progress callback that shows nothing."""


@contextmanager
def show_progress() -> Iterator[Progress]:
    """Yield a callback whose latest step stands beside a spinner, if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.SpinnerColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as display:
        task = display.add_task("", total=None)
        yield lambda step: display.update(task, description=step, refresh=True)
