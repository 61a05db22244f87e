import pytest

from modpla.chip.execution import play
from modpla.chip.random_networks import random_vectors, scanning_network
from modpla.chip.reference import evaluate
from modpla.chip.scan.protocol import cycles, macro_steps
from modpla.chip.steps import to_bits
from modpla.chip.synthesis import synthesise
from modpla.chip.tile.scanning import StreamPinout, scanning_tile_circuit
from modpla.sim.bench import Bench, frame_stream

LANES = 16


def stream_of(network, frame_count, pauses=0.0):
    vectors = random_vectors(network, frame_count * LANES)
    y = to_bits(evaluate(network, vectors), network.y_width)
    by_frame = (bits.reshape(frame_count, LANES, -1) for bits in (vectors, y))
    return cycles(network.scan, *by_frame, pauses)


def assert_plays(network, stream):
    bench = Bench([*macro_steps(stream)])
    assert bench.findings(play(synthesise(network), bench.steps)) == []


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


@pytest.mark.parametrize("seed", range(16))
def test_a_tile_takes_samples_and_shows_y_a_byte_at_a_time(seed):
    network = scanning_network(seed)
    pinout = StreamPinout(network.scan, network.y_width)
    stream = frame_stream(network, network.scan, random_vectors(network, LANES), width=8)
    bench = Bench([*pinout.steps(stream)])
    circuit = scanning_tile_circuit(network, pinout, "tt_um_test")
    assert bench.findings(play(circuit, bench.steps)) == []
