"""Says on stderr what a long command is doing."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from modpla.chip.progress import Progress

QUIET_SECONDS = 5  # between the lines of a log, so a short command prints none


@contextmanager
def show_progress() -> Iterator[Progress]:
    """Yield a callback that shows the latest step beside a spinner, or else in a log's lines."""
    if not sys.stderr.isatty():
        yield _occasional_lines()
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


def _occasional_lines() -> Progress:
    start = last = time.monotonic()

    def log(step: str) -> None:
        nonlocal last
        if time.monotonic() - last >= QUIET_SECONDS:
            last = time.monotonic()
            print(f"[{last - start:.0f} s] {step}", file=sys.stderr, flush=True)

    return log
