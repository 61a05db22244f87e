"""How one part of the proof tells that it cannot go on."""

from collections.abc import Callable

from modpla.layout.verify.transistors import Extracted


class Unproved(Exception):
    """The message is the finding."""


def findings_of(extracted: Extracted, proof: Callable[[], list[str]]) -> list[str]:
    """The flaws of the layout's ports if it has any, or else whatever a proof finds or raises."""
    try:
        return [*extracted.flaws] or proof()
    except Unproved as obstacle:
        return [str(obstacle)]
