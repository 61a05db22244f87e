"""The `modpla` command line. Each module of `modpla.tools.commands` is one command."""

import atexit
import errno
import gc
import pkgutil
import signal
import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from modpla.chip.errors import InputError, MissingProgramError
from modpla.chip.programs import ProgramError
from modpla.tools import commands

BAD_INPUT, INTERRUPTED = 2, 130


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return import_module(f"{commands.__name__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, MissingProgramError, ProgramError) as error:
            _stop(str(error), BAD_INPUT)
        except OSError as error:
            if error.errno == errno.EPIPE:  # click ends quietly when a reader such as `head` leaves
                raise
            place = f"{error.filename}: " if error.filename else ""
            _stop(f"{place}{error.strerror or error}", BAD_INPUT)
        except KeyboardInterrupt:
            _stop("interrupted", INTERRUPTED)


def _stop(message: str, status: int) -> NoReturn:
    click.echo("modpla: " + " ".join(message.splitlines()), err=True)
    sys.exit(status)


@click.group("modpla", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="modpla")
def cli() -> None:
    """Compile modulo perceptrons to checked SKY130 and GF180MCU layouts.

    Exit status: 0 done, 1 a check failed, 2 bad input, bad usage or a missing program.
    """


def main() -> None:
    # Being told to stop unwinds like Ctrl-C, which ends child processes and removes partial output.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    # By default, searching the libraries' objects for cycles takes a fifth of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    cli()
