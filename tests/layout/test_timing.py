from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from modpla.chip.circuit import Region
from modpla.chip.gates import NAND2
from modpla.layout.netlist import Instance, Netlist
from modpla.layout.physical import Wires
from modpla.layout.process.sky130 import CORNERS, SKY130
from modpla.layout.process.sky130.layers import MET2
from modpla.layout.process.sky130.library import LIBRARY
from modpla.layout.timing.activity import Activity
from modpla.layout.timing.analysis import analyse, time_corner
from modpla.layout.timing.graph import TimingGraph
from modpla.layout.timing.limits import check_keepers, check_limits
from modpla.layout.timing.parasitics import Parasitics, extract_parasitics
from modpla.layout.timing.stages import StageError, library_shapes
from modpla.layout.timing.table import load_table
from modpla.layout.verify.transistors import flatten
from modpla.tools.characterise import characterise_shapes

LITERALS = 8


def plane(*more):
    """A wide strip and a narrow one, each with an output, and a gate on both."""
    lines = tuple(f"x[{i}]" for i in range(LITERALS + 1))
    parts = [
        (LIBRARY.inverters[1], ("clk", "evaluate")),
        (LIBRARY.strips[LITERALS], (*lines[:-1], "evaluate", "y[0]")),
        (LIBRARY.strips[1], (lines[-1], "evaluate", "y[1]")),
        (LIBRARY.gates[NAND2.name], ("y[0]", "y[1]", "y[2]")),
    ]
    instances = tuple(Instance(cell, nets, Region.PLANE) for cell, nets in parts)
    return flatten(
        Netlist(
            "plane", (*lines, "clk"), ("y[0]", "y[1]", "y[2]"), instances + more, process=SKY130
        )
    )


def wired(chip, *wires):
    """The chip with parallel met2 wires, each (net, length in µm), at the least spacing."""
    boxes = [(0, 280 * n, 1000 * length, 280 * n + 140) for n, (_, length) in enumerate(wires)]
    nets = [chip.nets.index(net) for net, _ in wires]
    layers = dict.fromkeys(
        SKY130.layers.drawn, Wires(np.zeros((0, 4), np.int32), np.zeros(0, np.int32))
    )
    layers[MET2] = Wires(np.array(boxes, np.int32).reshape(-1, 4), np.array(nets, np.int32))
    return replace(chip, wires=layers, pins=layers | {MET2: layers[SKY130.layers.poly]})


def faults(chip):
    return check_limits(TimingGraph(chip))


def latch():
    """A latch of x[0], and a strong driver that has no part in it."""
    parts = [
        (LIBRARY.inverters[1], ("evaluate", "open")),
        (LIBRARY.inverters[1], ("open", "shut")),
        (LIBRARY.latch, ("x[0]", "open", "shut", "stored")),
        (LIBRARY.inverters[8], ("x[3]", "fast")),
        (LIBRARY.inverters[8], ("x[4]", "also fast")),
    ]
    return [Instance(cell, nets, Region.LOADER) for cell, nets in parts]


def test_the_table_holds_every_stage_of_the_library():
    assert {shape.name for shape in library_shapes(SKY130)} == set(load_table(SKY130)["shapes"])


@pytest.mark.needs("ngspice", "models")
def test_the_table_is_what_ngspice_gives():
    (inverter,) = (shape for shape in library_shapes(SKY130) if shape.name == "a/a")
    fresh, stored = (
        t["a/a"]["arcs"]["a"]
        for t in (characterise_shapes(SKY130, [inverter]), load_table(SKY130)["shapes"])
    )
    for new, old in zip(fresh, stored, strict=True):
        assert np.array(new["delay"]) == pytest.approx(np.array(old["delay"]), rel=0.05, abs=0.01)


def test_neighbouring_wires_couple_by_their_common_length():
    def coupling(length):
        chip = wired(plane(), ("x[0]", 100), ("y[1]", length))
        parasitics = extract_parasitics(chip)
        assert parasitics.pairs.tolist() == [[chip.ports["x[0]"], chip.ports["y[1]"]]]
        assert parasitics.ohms[chip.ports["x[0]"]] == pytest.approx(89, rel=0.02)
        return parasitics.coupling[0]

    assert coupling(100) == pytest.approx(2 * coupling(50), rel=0.01)
    assert 10 < coupling(100) < 17  # Magic gives about 0.12 fF for each µm


def test_delay_grows_with_wire_corner_and_depth():
    short, long = (analyse(TimingGraph(wired(plane(), ("y[0]", length)))) for length in (1, 300))
    assert short.delays[CORNERS.fast] < short.delays[CORNERS.typical] < short.delays[CORNERS.slow]
    assert long.delays[CORNERS.typical] > 1.1 * short.delays[CORNERS.typical]
    assert long.energy > short.energy
    paths = short.corners[CORNERS.typical].evaluated
    assert paths["y[2]"].delays.max() > paths["y[0]"].delays.max()


def test_no_vector_settles_later_than_the_stated_delay():
    chip = plane()
    graph = TimingGraph(chip, Parasitics.lumped(np.ones(len(chip.nets))))
    vectors = np.vstack([np.zeros(LITERALS + 1), np.eye(LITERALS + 1), np.ones(LITERALS + 1)])
    settling = Activity(graph, CORNERS.typical).cycles(vectors.astype(np.uint8)).settling
    assert settling[0] == 0
    assert 0.8 < settling.max() / time_corner(graph, CORNERS.typical).longest_path <= 1


def test_a_sound_plane_is_within_the_limits():
    assert faults(wired(plane(), ("x[0]", 50), ("y[1]", 50))) == []


def test_crosstalk_on_literals_breaks_a_limit():
    wires = [wire for i in range(LITERALS) for wire in ((f"x[{i}]", 150), (f"fast{i}", 150))]
    drivers = [
        Instance(LIBRARY.inverters[8], ("clk", f"fast{i}"), Region.DRIVERS) for i in range(8)
    ]
    assert "crosstalk on its literals" in faults(wired(plane(*drivers), *wires))[0]


def test_a_wire_on_the_dynamic_node_breaks_a_limit():
    (fault,) = faults(wired(plane(), ("X2/row", 30), ("y[2]", 30)))
    assert "of its node couples to falling nets" in fault


def test_an_overloaded_gate_breaks_a_limit():
    assert "ns to move its load" in faults(wired(plane(), ("y[2]", 30_000)))[0]


def test_a_keeper_on_another_net_breaks_a_limit():
    chip = wired(plane())
    gate = np.where(chip.length > 150, chip.ports["y[1]"], chip.gate)
    assert "keeper is not driven by its own inverter" in faults(replace(chip, gate=gate))[0]


@pytest.mark.parametrize("change", ["shorter keeper", "wider keeper", "longer literals"])
def test_the_keeper_ratio_follows_the_sizes_in_the_layout(change):
    chip = plane()
    is_keeper = chip.length > 150
    planted = {
        "shorter keeper": replace(chip, length=chip.length.clip(0, 250)),
        "wider keeper": replace(chip, width=chip.width * (1 + is_keeper)),
        "longer literals": replace(chip, length=chip.length * (1 + (chip.width > 420))),
    }[change]
    assert check_keepers(chip) == []
    assert ["times as strong as its keeper" in f for f in check_keepers(planted)] == [True] * 2


def test_a_stage_of_other_sizes_is_not_timed():
    chip = wired(plane())
    with pytest.raises(StageError, match="not characterised"):
        faults(replace(chip, length=chip.length * 2))


@pytest.mark.parametrize(("net", "what"), [("stored", "stored bit"), ("shut", "clock")])
def test_crosstalk_on_a_latch_breaks_a_limit(net, what):
    def beside(length):
        return wired(plane(*latch()), *((wire, length) for wire in ("fast", net, "also fast")))

    assert faults(beside(1)) == []
    assert f"crosstalk moves its {what}" in faults(beside(100))[0]


def test_a_path_that_no_edge_survives_sets_the_clock_but_not_the_delay():
    """y[3] is the NAND of a late signal and of its own early complement, and so never moves."""
    chain = ["y[1]", *(f"late{i}" for i in range(8))]
    parts = [(LIBRARY.inverters[1], pair) for pair in [*pairwise(chain), ("y[1]", "early")]]
    parts.append((LIBRARY.gates[NAND2.name], (chain[-1], "early", "y[3]")))
    chip = plane(*(Instance(cell, nets, Region.ADDERS) for cell, nets in parts))
    chip = replace(chip, ports=chip.ports | {"y[3]": chip.nets.index("y[3]")})
    stated, plain = (analyse(TimingGraph(wired(c))).summary() for c in (chip, plane()))
    assert stated["longest_path_ns"] > 1.2 * stated["delay_ns"] > plain["delay_ns"]
    assert stated["max_clock_mhz"] < 500 / stated["longest_path_ns"]
