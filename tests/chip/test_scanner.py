import numpy as np
import pytest

from modpla.chip.execution import play
from modpla.chip.random_networks import random_vectors, scanning_network
from modpla.chip.reference import evaluate
from modpla.chip.scan.protocol import cycles, macro_steps
from modpla.chip.steps import to_bits
from modpla.chip.synthesis import synthesise

LANES = 16


def stream_of(network, frame_count, pauses=0.0):
    vectors = random_vectors(network, frame_count * LANES)
    y = to_bits(evaluate(network, vectors), network.y_width)
    by_frame = (bits.reshape(frame_count, LANES, -1) for bits in (vectors, y))
    return cycles(network.scan, *by_frame, pauses)


def assert_plays(network, stream):
    steps = list(macro_steps(stream))
    for step, shown in zip(steps, play(synthesise(network), steps), strict=True):
        for port, wanted in (step.expected or {}).items():
            assert np.array_equal(shown[port], wanted), port


@pytest.mark.parametrize("seed", range(32))
def test_frames_are_right_from_any_state_with_or_without_pauses(seed):
    network = scanning_network(seed)
    assert_plays(network, stream_of(network, 2, pauses=seed % 2 * 0.3))


@pytest.mark.parametrize("seed", [0, 10])
def test_start_abandons_a_frame_and_only_the_first_frame_needs_it(seed):
    network = scanning_network(seed)
    idle, *stream = stream_of(network, 3)
    abandoned = [idle, *stream[: network.scan.sample_count - 1]]
    unmarked = [pins._replace(start=False) for pins in stream[1:]]
    assert_plays(network, [*abandoned, stream[0], *unmarked])
