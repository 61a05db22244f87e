"""The generated MicroPython driver, on a model of the demo board with a simulated tile in it."""

import json
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

from modpla.chip.execution import Machine
from modpla.chip.hdl.image import ArraySize, make_image
from modpla.chip.hdl.mask import write_verilog
from modpla.chip.programs import run_program
from modpla.chip.random_networks import random_network, random_vectors, scanning_network
from modpla.chip.steps import to_bits, to_numbers
from modpla.chip.synthesis import synthesise
from modpla.chip.tile.circuit import tile_circuit
from modpla.chip.tile.pinout import Pinout, byte_pins
from modpla.chip.tile.programmable import ProgrammablePinout
from modpla.chip.tile.scanning import StreamPinout, scanning_tile_circuit
from modpla.layout.extract import extract
from modpla.sim.switch.simulator import Simulator
from modpla.tools.data.frames import Sampling
from modpla.tools.data.rows import encode_rows, predict
from modpla.tools.importers.scikit import from_sklearn
from modpla.tools.tinytapeout import driver, make_tile
from modpla.tools.tinytapeout.documents import DRIVER, write_documents
from modpla.tools.tinytapeout.driver_file import driver_text, slots_of
from modpla.tools.tinytapeout.examples import example_rows
from modpla.tools.tinytapeout.project import run_bench

MODULE, MANUAL, CONTROLLED = "tt_um_test", 2, 1
GENERATOR = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "mean size": GENERATOR.integers(-40, 40, 150) / 20,
        "count": 2**26 + GENERATOR.integers(0, 8, 150),  # which single precision cannot tell apart
        "hue": pd.Categorical(GENERATOR.choice(["red", "grün", "NA", None], 150)),
    }
)
ROWS.loc[::7, "mean size"] = np.nan
LABELS = GENERATOR.choice(["it's low", "mid", "high\n"], 150)


class Port:
    def __init__(self, read, write=None):
        self._read, self._write = read, write

    value = property(lambda self: self._read(), lambda self, value: self._write(value))


class Board:
    """As in the firmware, a pin changes only once it is an output, and the right project is on."""

    def __init__(self, settle):
        self.mode, self._settle, self._is_on, self._drives_clock = MANUAL, settle, False, False
        self._pins = {"clk": 0, "ui_in": 0, "uio_in": 0, "uio_oe_pico": 0}
        self.shuttle = {MODULE: SimpleNamespace(enable=lambda: setattr(self, "_is_on", True))}
        for port in ("ui_in", "uio_in", "uio_oe_pico"):
            setattr(self, port, Port(None, lambda value, port=port: self._set(port, value)))
        self.uo_out = Port(lambda: self._read("uo_out"))
        self.uio_out = Port(lambda: self._read("uio_out") | self._uio)

    @property
    def _uio(self):
        return self._pins["uio_in"] & self._pins["uio_oe_pico"]

    def clock_project_once(self):
        self._drives_clock = True

    def clk(self, level):
        self._set("clk", level * self._drives_clock)

    def _set(self, port, value):
        assert 0 <= value < 256
        self._pins[port] = value
        if self._is_on and self.mode == CONTROLLED:
            self._outputs = self._settle(self._pins["clk"], self._pins["ui_in"], self._uio)

    def _read(self, port):
        assert not self._outputs("uio_oe") & self._pins["uio_oe_pico"], "both drive a pin"
        return self._outputs(port)


@pytest.fixture
def connect(monkeypatch):
    def chip_on(source, settle):
        firmware = {
            "ttboard.demoboard": {"DemoBoard": SimpleNamespace(get=lambda: Board(settle))},
            "ttboard.mode": {"RPMode": SimpleNamespace(ASIC_RP_CONTROL=CONTROLLED)},
        }
        for name, members in firmware.items():
            monkeypatch.setitem(sys.modules, name, SimpleNamespace(**members))
        exec(source, names := {})
        return names["Chip"]()

    return chip_on


def gates(circuit):
    machine = Machine(circuit, 1)

    def settle(clk, ui, uio):
        machine.step(clk, {"ui_in": to_bits([ui], 8), "uio_in": to_bits([uio], 8)})
        return lambda port: to_numbers(machine.read(port))[0]

    return settle


def transistors(gds):
    simulator = Simulator(extract(gds))

    def settle(clk, ui, uio):
        levels = zip(
            byte_pins("ui_in") + byte_pins("uio_in"), to_bits([ui | uio << 8], 16)[0], strict=True
        )
        simulator.step({"clk": clk, "ena": 1, "rst_n": 1, **dict(levels)})
        return lambda port: to_numbers(simulator.read(byte_pins(port)))[0]

    return settle


def source_of(network, pinout):
    vectors = random_vectors(network, 6)
    return driver_text(network, pinout, vectors, example_rows(network), MODULE, 100)


def tree_network(**options):
    model = HistGradientBoostingClassifier(max_iter=2, max_leaf_nodes=7, min_samples_leaf=3)
    return from_sklearn(model.fit(ROWS, LABELS), ROWS, bits=2, **options).network


def test_the_driver_turns_rows_into_labels_on_the_tiles_transistors(connect, tmp_path):
    network = tree_network()
    tile = make_tile(network, tmp_path, module=MODULE)
    chip = connect((tmp_path / DRIVER).read_text(), transistors(tile.gds))
    assert chip.ADDRESSES
    assert chip.self_test()
    assert [chip.predict(row) for row in ROWS.to_dict("records")] == predict(network, ROWS)
    typed = {"Mean_Size": " 1.50", "COUNT": "67108867", "hue": "RED", "other": 1}
    assert chip.predict(typed) == chip.predict([1.5, 2**26 + 3, "red"])
    for row, message in (
        ([1, 2], "needs 3"),
        ({"hue": 1}, "no column"),
        (["a", 1, 1], "not a number"),
    ):
        with pytest.raises(ValueError, match=message):
            chip.predict(row)

    sheet, (worked, *_) = (tmp_path / "docs/info.md").read_text(), example_rows(network)
    assert "- `y` = 2: mid" in sheet
    assert f"mean size = {worked.row[0]}, count = {worked.row[1]}" in sheet
    assert f"The chip gives `y` = {chip.run(chip.encode(worked.row))}, which means" in sheet


@pytest.mark.parametrize(
    ("inputs", "moduli"), [(3, (4,)), (12, (8,)), (10, (64, 32)), (30, (256, 256, 4))]
)
def test_every_pinout_passes_the_self_test_and_a_stuck_pin_fails_it(connect, inputs, moduli):
    network = replace(random_network(1, inputs=inputs, terms=20, moduli=moduli), readout="sum")
    pinout = Pinout.of(synthesise(network))
    settle, source = gates(tile_circuit(network, pinout, MODULE)), source_of(network, pinout)
    assert connect(source, settle).self_test()
    with pytest.raises(RuntimeError, match="tests failed"):
        connect(source, lambda clk, ui, uio: settle(clk, ui | 3, uio)).self_test()


@pytest.mark.needs("iverilog")
def test_one_programmable_tile_takes_the_driver_of_another_network(connect, tmp_path):
    room = {"variant": "programmable", "size": (9, 3, 9), "complements": True}
    first = random_network(1, inputs=9, terms=3, moduli=(16, 32))
    settle = transistors(make_tile(first, tmp_path, module=MODULE, **room).gds)
    assert connect((tmp_path / DRIVER).read_text(), settle).self_test()
    assert "--size 9 3 9 --complements" in (tmp_path / "docs/info.md").read_text()
    for readout in "argmax", "threshold":
        network = random_network(2, inputs=4, terms=3, moduli=(4, 5, 2), readout=readout)
        image = make_image(network, ArraySize(9, 3, 9, complements=True))
        pinout = ProgrammablePinout.for_image(image).without_spare_inputs(4)
        assert connect(source_of(network, pinout), settle).self_test()


@pytest.mark.needs("iverilog")
@pytest.mark.parametrize("seed", range(5))
def test_a_scanning_tile_takes_frames(connect, seed, tmp_path):
    network = scanning_network(seed)
    channels = network.scan.frame[2]
    sampling = Sampling(offsets=(-0.3,) * channels, steps=(0.1,) * channels)
    network = replace(network, extras={"sampling": sampling.model_dump()})
    pinout = StreamPinout(network.scan, network.y_width)
    circuit = scanning_tile_circuit(network, pinout, MODULE)
    facts = {"module": MODULE, "process": "sky130A", "shuttle": "ttsky26e", "wait": 50}
    write_documents(tmp_path, network, pinout, random_vectors(network, 2), **facts)
    write_verilog(circuit, tmp_path / "src/project.v")
    assert run_bench(tmp_path) == []
    chip = connect((tmp_path / DRIVER).read_text(), gates(circuit))
    frames = np.random.default_rng(0).integers(-8, 8, (2, *network.scan.frame)) / 20
    assert [chip.predict(frame.tolist()) for frame in frames] == predict(network, frames)


def encoding_cases():
    numbers = ROWS[["mean size", "count"]].fillna(0.025)
    tree = from_sklearn(DecisionTreeClassifier(max_depth=6).fit(numbers, LABELS), numbers).network
    line = LinearRegression().fit(numbers, numbers.sum(axis=1))
    extras = {
        "encoding": tree.extras["encoding"] | {"missing_value": 0.15, "missing_marks": ["1.50"]}
    }
    return [
        (tree_network(), ROWS),
        (tree_network(input_bits=4), ROWS),
        (replace(tree, extras=extras), numbers),
        (from_sklearn(line, numbers, input_bits=4).network, numbers),
    ]


@pytest.mark.parametrize(
    "python", ["cpython", pytest.param("micropython", marks=pytest.mark.needs("micropython"))]
)
def test_rows_give_the_bits_that_predict_works_with(python, tmp_path):
    for network, rows in encoding_cases():
        width = len(network.inputs)
        pinout = Pinout(tuple(range(width)), width, network.y_width, is_loaded=True)
        cells = json.dumps(rows.astype(str).fillna("").to_numpy().tolist())
        (tmp_path / "ttboard").mkdir(exist_ok=True)
        (tmp_path / "ttboard/__init__.py").touch()
        (tmp_path / "ttboard/mode.py").write_text("class RPMode: ASIC_RP_CONTROL = 1")
        (tmp_path / "ttboard/demoboard.py").write_text(
            "class DemoBoard:\n"
            "    def __getattr__(self, name): return self\n"
            "    def __call__(self, *_): return self\n"
            "DemoBoard = DemoBoard()"
        )
        script = f"chip = Chip()\nfor row in {cells}: print(chip.encode(row))"
        (tmp_path / "main.py").write_text(source_of(network, pinout) + script)
        if python == "micropython":
            printed = run_program("micropython", "main.py", cwd=tmp_path)
        else:
            printed = subprocess.check_output([sys.executable, "-S", "main.py"], cwd=tmp_path)
        wanted = [slots_of(pinout, x) for x in encode_rows(network, rows)]
        assert list(map(int, printed.split())) == wanted


@given(st.floats(-1e30, 1e30).filter(lambda x: abs(x) > 1e-30), st.floats(-1e9, 1e9, width=32))
@example(2.0**24 + 1, 0.0)
@example(-(2.0**24) - 3, 2.0**-30)
def test_fractions_round_as_floats_do(number, other):
    fraction = driver.double_of(repr(number))
    assert Fraction(*fraction) == number
    assert Fraction(*driver.rounded(*fraction, driver.SINGLE)) == float(np.float32(number))
    assert Fraction(*driver.plus(fraction, other.as_integer_ratio())) == number + other
