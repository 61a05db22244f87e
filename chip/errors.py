"""Errors that are the user's to fix. The command line prints them as one line and exits 2."""


class InputError(ValueError):
    """A file or an argument breaks a rule. The message names the file, the place and the rule."""


class MissingProgramError(RuntimeError):
    """An outside program or the PDK is absent. The message says how to install it."""
