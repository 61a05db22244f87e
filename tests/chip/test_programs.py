import pytest

from modpla.chip.errors import MissingProgramError
from modpla.chip.programs import ProgramError, find_program, run_program


def test_a_missing_program_says_how_to_install_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("MODPLA_VVP", raising=False)
    with pytest.raises(MissingProgramError, match=r"apt install iverilog.*MODPLA_VVP"):
        find_program("vvp")


def test_a_wrong_override_is_not_passed_over(monkeypatch):
    monkeypatch.setenv("MODPLA_NETGEN_LVS", "/no/such/netgen")
    with pytest.raises(MissingProgramError, match="MODPLA_NETGEN_LVS is '/no/such/netgen'"):
        find_program("netgen-lvs")


def test_arguments_stay_text(mock_program):
    mock_program("vvp", 'echo "$1 $WORD"; cat >&2')
    assert run_program("vvp", "a $b; c", env={"WORD": "d"}, stdin="e") == "a $b; c d\ne"


@pytest.mark.parametrize(
    ("script", "message"),
    [("echo oh no; exit 3", "exited with status 3: oh no"), ("kill -SEGV $$", "vvp crashed")],
)
def test_a_crash_is_reported(mock_program, script, message):
    mock_program("vvp", script)
    with pytest.raises(ProgramError, match=message):
        run_program("vvp")


def test_a_hung_program_is_ended_with_its_children(mock_program, monkeypatch, tmp_path, has_ended):
    mock_program("vvp", "sleep 60 & echo $! > child; wait")
    monkeypatch.setenv("MODPLA_TIMEOUT", "0.5")
    with pytest.raises(ProgramError, match=r"stopped after 0\.5 s"):
        run_program("vvp", cwd=tmp_path)
    assert has_ended(int((tmp_path / "child").read_text()))
