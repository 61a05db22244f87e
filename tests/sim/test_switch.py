"""The switch-level simulator, on circuits written out transistor by transistor."""

from itertools import product

import numpy as np
import pytest

from modpla.chip.circuit import Region
from modpla.layout.cells import Cell, Transistor
from modpla.layout.netlist import Instance, Netlist
from modpla.layout.process.sky130 import SKY130
from modpla.layout.verify.transistors import find_stages, flatten
from modpla.sim.switch import Simulator, SwitchError, simulate_transistors

PAIRS = np.array(list(product((0, 1), repeat=2)), np.uint8)


def nmos(drain, gate, source="VGND"):
    return Transistor(False, drain, gate, source, 420, 150)


def pmos(drain, gate, source="VPWR", length=150):
    return Transistor(True, drain, gate, source, 420, length)


def inverter(a, y):
    return [nmos(y, a), pmos(y, a)]


def nand(a, b, y):
    return [pmos(y, a), pmos(y, b), nmos(y, a, f"{y}_"), nmos(f"{y}_", b)]


def strip(literals, miss, keeper=1000, foot=True):
    row, tail = f"{miss}_row", f"{miss}_tail" if foot else "VGND"
    parts = [pmos(row, "go"), *(nmos(row, gate, tail) for gate in literals), *inverter(row, miss)]
    parts += [nmos(tail, "go")] if foot else []
    return parts + ([pmos(row, miss, length=keeper)] if keeper else [])


def circuit(*parts, inputs=("x[0]", "x[1]", "clk"), outputs=("y[0]",)):
    transistors = (*inverter("clk", "go"), *(t for part in parts for t in part))
    cell = Cell("all", inputs, outputs, transistors, 1, ())
    return flatten(
        Netlist("top", inputs, outputs, (Instance(cell, cell.pins, Region.PLANE),), process=SKY130)
    )


def test_a_strip_misses_when_any_literal_does():
    vectors = np.random.default_rng(0).integers(0, 2, (2500, 2), np.uint8)
    y = simulate_transistors(circuit(strip(["x[0]", "x[1]"], "y[0]")), vectors)
    assert y.tolist() == vectors.any(axis=1).tolist()


def test_no_vectors_give_no_results():
    assert len(simulate_transistors(circuit(strip(["x[0]"], "y[0]")), PAIRS[:0])) == 0


def test_strips_chain_like_dominoes():
    chain = circuit(strip(["m", "x[1]"], "y[0]"), strip(["x[0]"], "m"))
    assert simulate_transistors(chain, PAIRS).tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([strip(["x[0]"], "y[0]", keeper=0)], "vector 0, evaluation: the gate .* floating"),
        ([strip(["x[0]"], "y[0]", keeper=150)], "vector 2, evaluation: static current"),
        ([strip(["x[0]"], "y[0]", foot=False)], "vector 2, precharge: static current"),
        ([strip(["x[0]"], "m"), inverter("m", "n"), strip(["n"], "y[0]")], "vector 2, evaluation"),
        ([inverter("x[0]", "y[0]"), inverter("x[1]", "y[0]")], "vector 1, precharge: static"),
        ([[nmos("y[0]", "x[0]")]], r"vector 0, evaluation: y\[0\] is unknown and may float"),
        ([[nmos("y[0]", "x[0]", "VPWR"), nmos("y[0]", "x[1]")]], "static current"),
        ([inverter("x[0]", "y[0]"), [nmos("VPWR", "x[1]")]], "vector 1, precharge: static"),
        ([inverter("loose", "y[0]")], "the gate of the NMOS .* unknown"),
    ],
    ids=[
        "no keeper", "strong keeper", "no foot", "race into a strip", "two drivers", "no pull-up",
        "nmos as pull-up", "supplies joined", "loose gate",
    ],
)  # fmt: skip
def test_planted_faults_fail(parts, message):
    with pytest.raises(SwitchError, match=message):
        simulate_transistors(circuit(*parts), PAIRS)


def test_a_latch_holds_what_it_was_given():
    gates = nand("x[0]", "clk", "s"), nand("s", "clk", "r")
    simulator = Simulator(circuit(*gates, nand("s", "q", "y[0]"), nand("r", "y[0]", "q")), lanes=2)
    simulator.step({"clk": 0, "x[0]": [0, 1], "x[1]": 0})
    with pytest.raises(SwitchError, match="unknown"):
        simulator.read(["y[0]"])
    for levels in {"clk": 1}, {"clk": 0}, {"x[0]": [1, 0]}:
        simulator.step(levels)
        simulator.check_quiet()
        assert simulator.read(["y[0]"]).tolist() == [[0], [1]]


def test_a_ring_oscillates():
    ring = nand("x[0]", "y[0]", "a"), inverter("a", "b"), inverter("b", "y[0]")
    simulator = Simulator(circuit(*ring))
    simulator.step({"x[0]": 0})
    with pytest.raises(SwitchError, match="oscillates"):
        simulator.step({"x[0]": 1})


def test_a_missing_port_is_named():
    with pytest.raises(SwitchError, match="no port reset"):
        Simulator(circuit()).step({"reset": 1})


def test_stages_follow_the_signals():
    flat = circuit(inverter("m", "y[0]"), strip(["x[0]", "x[1]"], "m"))
    stages = find_stages(flat)
    go, row, miss, y = (
        stages.of_net[flat.nets.index(n)] for n in ("X0/go", "X0/m_row", "X0/m", "y[0]")
    )
    assert stages.loop[go] < stages.loop[row] == stages.loop[miss] < stages.loop[y]
    assert len(stages.members(row)) == 5
