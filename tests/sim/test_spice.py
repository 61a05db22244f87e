from itertools import product

import numpy as np
import pytest

from modpla.chip.errors import MissingProgramError
from modpla.chip.gates import GATE_KINDS
from modpla.chip.programs import ProgramError
from modpla.layout import cells
from modpla.layout.extract import extract
from modpla.layout.gds import write_cell_gds
from modpla.layout.parasitics import extract_parasitics
from modpla.layout.timing.table import LEAKY, STRONG_KEEPER, Corner
from modpla.sim.spice import models
from modpla.sim.spice.ngspice import Drive, Experiment, run_experiment

COLD_SLOW = Corner("ss", 1.62, -40)
STEP = 4.0
needs_ngspice = pytest.mark.needs("ngspice", "models")


def respond(cell, rows, corner, folder):
    """The outputs of a cell's extracted layout, as each row of levels is applied in turn."""
    write_cell_gds(cell, folder / "cell.gds")
    chip = extract(folder / "cell.gds")
    drives = {
        chip.ports[pin]: Drive(levels[0], [(STEP * n, level) for n, level in enumerate(levels)])
        for pin, levels in zip(cell.inputs, zip(*rows, strict=True), strict=True)
    }
    outputs = [chip.ports[pin] for pin in cell.outputs]
    experiment = Experiment(chip, extract_parasitics(chip), drives, STEP * len(rows), outputs)
    waves = run_experiment(experiment, corner)
    return np.array([[waves.at(y, STEP * (n + 0.9)) for y in outputs] for n in range(len(rows))])


STATIC_CELLS = {cells.gate_cell(kind): kind.function for kind in GATE_KINDS}
STATIC_CELLS |= {cells.inverter(fingers): lambda a: (~a,) for fingers in cells.INVERTER_FINGERS}
STATIC_CELLS |= {cells.tie(False): lambda: (0,), cells.tie(True): lambda: (1,)}
STRIPS = [cell for cell in cells.library() if cell not in STATIC_CELLS]


@needs_ngspice
@pytest.mark.parametrize("cell", STATIC_CELLS, ids=lambda cell: cell.name)
def test_static_cell_gives_its_truth_table(cell, tmp_path):
    rows = list(product((0, 1), repeat=len(cell.inputs)))
    expected = np.array([STATIC_CELLS[cell](*row) for row in rows]) & 1
    assert respond(cell, rows, COLD_SLOW, tmp_path) == pytest.approx(expected, abs=0.05)


@needs_ngspice
@pytest.mark.parametrize("cell", STRIPS, ids=lambda cell: cell.name)
def test_strip_misses_by_each_literal_and_holds_without(cell, tmp_path):
    count = len(cell.inputs) - 1
    patterns = np.eye(count + 1, count, dtype=int).tolist()
    rows = [(*pattern, evaluate) for pattern in patterns for evaluate in (0, 1)]
    expected = [row[-1] * any(row[:-1]) for row in rows]
    for corner in (STRONG_KEEPER, LEAKY) if count == cells.MOST_LITERALS else (STRONG_KEEPER,):
        assert respond(cell, rows, corner, tmp_path)[:, 0] == pytest.approx(expected, abs=0.05)


@pytest.mark.needs("models")
def test_an_analysis_that_stops_early_is_an_error(mock_program, tmp_path):
    mock_program("ngspice", "echo timestep too small")
    with pytest.raises(ProgramError, match=r"did not finish .* timestep too small"):
        respond(cells.inverter(1), [(0,)], LEAKY, tmp_path)


def test_missing_models_say_how_to_install_them(monkeypatch, tmp_path):
    monkeypatch.setenv("PDK_ROOT", str(tmp_path))
    monkeypatch.setattr(models, "find_spec", lambda name: None)
    with pytest.raises(MissingProgramError, match="pip install --no-deps sky130"):
        models.find_models()
