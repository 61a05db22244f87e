"""Compiling the later stages of a first build in other processes."""

import psutil
import pytest

from modpla.chip.errors import InputError
from modpla.tools import first_build
from modpla.tools.flow import build


@pytest.mark.parametrize("name", first_build.STAGES)
def test_a_rehearsal_compiles_what_a_build_needs(name, example, tmp_path):
    stage = first_build.STAGES[name]
    stage.rehearse(first_build.one_inverter())
    rehearsed = stage.last_kernel.signatures
    build(example("cancer").network, tmp_path)
    assert stage.last_kernel.signatures == rehearsed and len(rehearsed) == 1


def test_no_rehearsal_outlives_a_build_that_stops(monkeypatch):
    monkeypatch.setattr(first_build, "is_cached", lambda kernel: False)
    before = set(psutil.Process().children())
    with pytest.raises(InputError), first_build.compiling_ahead():
        started = set(psutil.Process().children()) - before
        raise InputError("too large")
    assert len(started) == len(first_build.STAGES)
    assert not any(process.is_running() for process in started)
