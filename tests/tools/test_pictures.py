"""Dot diagrams, and the labelled layout of an array."""

from dataclasses import replace
from pathlib import Path

import pytest

from modpla.chip.errors import InputError
from modpla.chip.network_file import load_network
from modpla.chip.random_networks import scanning_network, shaped_network
from modpla.layout.verify.artwork import Artwork
from modpla.layout.verify.shapes import box_of
from modpla.tools.flow import build
from modpla.tools.pictures import plot
from modpla.tools.pictures.array import array_figure
from modpla.tools.pictures.dots import dot_diagram
from modpla.tools.pictures.labels import Inference

FILE = Path(__file__).parents[2] / "docs/pictures/umbrella.json"
NETWORK = load_network(FILE)
DOTS = 8 + 9  # literals, and bits of weights
FIRING = {"always", "cloud", "cloud & humid", "humid & ~wind"}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("array")
    return build(NETWORK, folder, check=False, style="array", size=(4, 7, 6)).files


def marked(labels):
    return {label.get_text() for label in labels if label.get_bbox_patch()}


def test_a_dot_diagram_shows_each_bit_and_what_a_vector_does():
    (axes,) = dot_diagram(NETWORK, Inference.of(NETWORK, [1, 0, 1])).axes
    assert len(axes.collections[-1].get_offsets()) == DOTS
    assert marked(axes.get_yticklabels()) == FIRING
    assert marked(axes.get_xticklabels()) == {"cloud", "humid"}
    assert [text.get_text() for text in axes.texts] == ["dry\nmod 8\nsum 3", "rain\nmod 8\nsum 6"]


def test_an_array_is_ringed_where_its_gds_is_programmed(files):
    artwork, blocks = Artwork(files.gds), files.blocks
    inference = Inference.of(files.network, [1, 0, 1, 0])
    full = artwork.with_moved(blocks.library.cut, blocks.cuts(False), blocks.cuts(True))
    for drawn, rings in (artwork, DOTS), (full, 7 * (8 + 6)):
        (axes,) = array_figure(drawn, blocks, box_of(artwork.top), inference, 20).axes
        assert len(axes.collections[-1].get_offsets()) == rings
    assert marked(axes.get_yticklabels()) == FIRING
    assert marked(axes.get_xticklabels()) == {"cloud", "~wind", "humid", "~spare 0"}


def test_the_command_takes_a_network_or_a_folder(modpla, files, tmp_path):
    for source, *options in [FILE], [files.path, "--dots"], [files.path, "--zoom", 0, 0, 9, 9]:
        picture = tmp_path / "picture.svg"
        assert modpla("plot", source, "-o", picture, "--vector", "1 0 1", *options).exit_code == 0
        assert "y is 1" in picture.read_text()


def test_odd_networks_and_names_can_be_drawn(tmp_path):
    odd = replace(NETWORK, inputs=("$x^{2$", "a\nb", "x" * 200))
    for network in odd, shaped_network("zero weights", 0), scanning_network(0):
        plot(network, tmp_path / "dots.png")
        assert (tmp_path / "dots.png").stat().st_size


@pytest.mark.parametrize(
    ("options", "message"),
    [({"vector": "10"}, "3"), ({"vector": "1x1"}, "a 0 or 1"), ({"waves": True}, "one of")],
)
def test_refusals(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        plot(FILE, tmp_path / "dots.png", **options)
