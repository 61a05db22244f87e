"""Test frames for a scanning network, in which its terms fire and its comparators sit on edge."""

import numpy as np
from numpy.random import Generator

from modpla.chip.network import Network, Term
from modpla.chip.scan.geometry import Scan, Tap
from modpla.chip.vector_file import Vectors

FRAMES = 256


def directed_frames(network: Network, scan: Scan, seed: int = 0) -> Vectors:
    """Backgrounds from dark to bright, with random terms drawn into them."""
    rng = np.random.default_rng(seed)
    shape, top = (FRAMES, *scan.frame), 2**scan.bits - 1
    frames = rng.integers(top + 1, size=shape)
    for channel in range(scan.frame[2]):
        edges = [s.above for s in scan.inputs if isinstance(s, Tap) and s.channel == channel]
        is_bright = rng.random(shape[:3]) < rng.random((FRAMES, 1, 1))
        frames[::2, ..., channel] = (rng.choice(edges or [0], shape[:3]) + is_bright)[::2]
    terms = [term for term in network.terms if term]
    room = 1 + 2 * scan.sample_count // (scan.window[0] * scan.window[1])
    for frame in frames if terms else ():
        for index in rng.integers(len(terms), size=min(room, 32)):
            _draw(frame, scan, terms[index], rng)
    return scan.vectors_of(frames)


def _draw(frame: np.ndarray, scan: Scan, term: Term, rng: Generator) -> None:
    """Makes the term fire at a random position, if it can fire at all."""
    spans = scan.spans(term)
    if not all(spans):
        return
    row, column = (rng.integers(span.start, span.stop) for span in spans)
    for index, inverted in term:
        if isinstance(tap := scan.inputs[index], Tap):
            place = row + tap.row, column + tap.column, tap.channel
            if (frame[place] > tap.above) == inverted:
                frame[place] = tap.above + (not inverted)
