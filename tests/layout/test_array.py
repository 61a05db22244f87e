"""The one-mask array."""

import json

import gdstk
import klayout.db as db
import pytest

from modpla.chip.design import Design
from modpla.chip.errors import InputError
from modpla.chip.random_networks import random_network, random_vectors, shaped_network
from modpla.chip.reference import evaluate
from modpla.layout.extract import extract
from modpla.layout.process.sky130.layers import MCON
from modpla.layout.timing.analysis import time_corner
from modpla.sim.engines import simulate
from modpla.tools.checks import CHECKS, Evidence
from modpla.tools.flow import build, check
from modpla.tools.tinytapeout import make_tile

ROOM = {"style": "array", "size": (9, 17, 6), "complements": True}
MASK_CHECKS = "drc", "lvs", "proof", "layout", "electrical"


def faults(files):
    evidence = Evidence(files)
    return {name: found for name in MASK_CHECKS if (found := CHECKS[name].find_faults(evidence))}


def differing_layers(first, second):
    layouts = db.Layout(), db.Layout()
    for layout, path in zip(layouts, (first, second), strict=True):
        layout.read(str(path))

    def differs(info):
        one, other = (db.Region(a.top_cell().begin_shapes_rec(a.layer(info))) for a in layouts)
        return not (one ^ other).is_empty()

    infos = [info for layout in layouts for info in layout.layer_infos()]
    return {(info.layer, info.datatype) for info in infos if differs(info)}


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """Two networks with little in common but their moduli and readout."""
    shared = {"moduli": (8, 4), "readout": "argmax"}
    networks = (
        random_network(1, inputs=9, terms=17, **shared),
        random_network(2, inputs=4, terms=5, complemented=0, **shared),
    )
    return [build(n, tmp_path_factory.mktemp("array"), check=False, **ROOM) for n in networks]


def test_new_weights_change_one_mask_and_no_stated_time(twins):
    assert differing_layers(*(built.files.gds for built in twins)) == {(MCON.number, MCON.datatype)}
    first, second = (built.report["timing"] for built in twins)
    assert first["corners"] == second["corners"]
    assert first["energy_pj"] != second["energy_pj"]


def test_an_array_with_room_to_spare_passes_every_check_from_disk(twins):
    assert check(twins[1].files.path).passed
    saved = json.loads(twins[1].files.network_file.read_text())
    assert len(saved["inputs"]) == 4


def test_the_stated_times_bound_those_of_the_weights_as_built(twins):
    graph = Evidence(twins[0].files).graph
    own, stated = time_corner(graph, graph.corners.typical), twins[0].report["timing"]
    assert 0.5 * stated["delay_ns"] < own.longest_path <= stated["delay_ns"]


def test_repeated_cells_are_gds_arrays(twins):
    (top,) = gdstk.read_gds(twins[0].files.gds).top_level()
    adders = [r for r in top.references if "_adder0" in r.cell.name or "_adder1" in r.cell.name]
    assert sum(max(r.repetition.size, 1) for r in adders) == 17 * 6 > 4 * len(adders)


@pytest.mark.parametrize("line", [0, 19], ids=["a literal", "a weight bit"])
def test_the_proof_finds_one_moved_cut(twins, line):
    files = twins[0].files
    evidence, blocks = Evidence(files), files.blocks
    wrong = blocks.programmed
    wrong[3, line] ^= True
    cuts = blocks.cuts(blocks.programmed), blocks.cuts(wrong)
    assert not evidence.specification.prove(evidence.extracted)
    assert evidence.specification.prove(extract(evidence.artwork.with_moved(MCON, *cuts)))


@pytest.mark.parametrize("shape", ["one term", "repeated terms", "other moduli", "parity"])
def test_odd_networks(shape, tmp_path):
    network = shaped_network(shape, 14)
    assert not faults(build(network, tmp_path, check=False, style="array").files)


def test_a_wide_block_with_few_weights_set_has_no_antennas(tmp_path):
    """Its hidden lines are driven again along the way, and its carries run far to the readout."""
    network = random_network(3, inputs=2, terms=3, moduli=(2**20, 2**16))
    assert not faults(build(network, tmp_path, check=False, style="array", size=(2, 6, 70)).files)


def test_the_layout_engine_takes_the_style():
    network = random_network(4, inputs=3, terms=4, moduli=(4,))
    vectors = random_vectors(network, 16)
    y = simulate(network, vectors, "layout", style="array", size=(5, 4, 2))
    assert (y == evaluate(network, vectors)).all()


def test_tiles_of_two_networks_differ_in_one_mask(tmp_path):
    networks = [random_network(seed, inputs=14 + seed, terms=3, moduli=(4,)) for seed in (1, 4)]
    room = ROOM | {"size": (18, 4, 2)}
    tiles = [make_tile(n, tmp_path / n.name, **room) for n in networks]
    assert differing_layers(*(tile.gds for tile in tiles)) == {(MCON.number, MCON.datatype)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"style": "array", "size": (8, 11, 6)}, "needs 8 inputs with complements, 12 terms"),
        ({"style": "array", "size": (8, 90_000, 6)}, "over the limit of 250,000"),
        ({"style": "array", "size": (8, 2000, 6)}, "over the limit of 2600 µm"),
        ({"style": "array", "width": 100}, "follows from its size"),
        ({"size": (8, 12, 6)}, "compact style has no room"),
        ({"style": "array", "size": (8, 12)}, "size: must be the inputs, terms and output bits"),
        ({"style": "regular"}, "style: must be one of compact, array"),
    ],
)
def test_refusals(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        build(random_network(1), tmp_path / "out", **options)


def test_a_modulus_that_is_no_power_of_two_takes_bits_for_any_weights():
    network = random_network(1, terms=3, moduli=(5,), density=0)
    assert Design("array").array(network).size.output_bits == 5
