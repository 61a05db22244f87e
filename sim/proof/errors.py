"""How one part of the proof tells that it cannot go on."""


class Unproved(Exception):
    """The message is the finding."""
