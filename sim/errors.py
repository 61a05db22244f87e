"""Errors that are the chip's fault, not the user's. A command that meets one exits 1."""


class SimulationError(RuntimeError):
    """A simulated chip gave no answer: an output was unknown, or the run broke off."""
