import json
import signal
from pathlib import Path

import pytest

from modpla.chip.errors import InputError
from modpla.chip.random_networks import random_network
from modpla.tools.flow import build
from modpla.tools.output import NETWORK_FILE, sha256, staged_file, staged_folder

MANIFEST = ".modpla-build.json"


def write(folder, command="build", **files):
    with staged_folder(folder, command) as stage:
        for name, text in files.items():
            (stage / name).write_text(text)


def contents(folder):
    return {p.name: p.is_dir() or p.read_text() for p in folder.iterdir() if p.name != MANIFEST}


def test_only_our_own_unedited_files_are_removed(tmp_path):
    write(tmp_path, kept="1", obsolete="1", edited="1")
    (tmp_path / "notes").write_text("mine")
    (tmp_path / "edited").write_text("mine")
    write(tmp_path, kept="2")
    assert contents(tmp_path) == {"kept": "2", "notes": "mine", "edited": "mine"}


def test_a_users_file_is_not_overwritten(tmp_path):
    (tmp_path / "b").write_text("mine")
    with pytest.raises(InputError, match="b: `modpla build` did not write this"):
        write(tmp_path, a="new", b="new")
    assert contents(tmp_path) == {"b": "mine"}


def test_another_commands_files_are_kept(tmp_path):
    write(tmp_path, a="built")
    write(tmp_path, "export", b="exported")
    assert (tmp_path / "a").read_text() == "built"


def test_a_users_identical_file_stays_theirs(tmp_path):
    (tmp_path / "a").write_text("same")
    write(tmp_path, a="same")
    write(tmp_path, b="new")
    assert contents(tmp_path) == {"a": "same", "b": "new"}


def test_the_manifest_reaches_nothing_outside_the_folder(tmp_path):
    write(tmp_path / "out", a="same")
    (tmp_path / "outside").write_text("same")
    manifest = tmp_path / "out" / MANIFEST
    manifest.write_text(json.dumps({"../outside": json.loads(manifest.read_text())["a"]}))
    write(tmp_path / "out", b="new")
    assert (tmp_path / "outside").exists()


@pytest.mark.parametrize("staged, kind", [(staged_file, NETWORK_FILE), (staged_folder, "build")])
def test_an_interrupted_first_run_leaves_nothing(staged, kind, tmp_path):
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "out", kind):
        raise KeyboardInterrupt
    assert contents(tmp_path) == {}


def test_a_file_is_replaced_only_when_complete(tmp_path):
    old = '{"format": "modpla-network"}'
    (tmp_path / "a").write_text(old)
    with staged_file(tmp_path / "a", NETWORK_FILE) as path:
        path.write_text("new")
        assert (tmp_path / "a").read_text() == old
    assert contents(tmp_path) == {"a": "new"}


@pytest.mark.parametrize(
    "words",
    [
        "train {folder}/or.pla -o {folder}/out.json",
        "convert {folder}/or.pla -o {folder}/out.json",
        "sim {net} --vectors {folder}/x.vec --waves {folder}/out.vcd",
        "sim {net} --vectors {folder}/x.vec --waves {folder}/out.png",
        "sim {net} --vectors {folder}/x.vec --waves {folder}/out.svg",
        "sim {net} --vectors {folder}/x.vec --waves {folder}/out.pdf",
    ],
)
def test_only_a_file_of_the_same_kind_is_replaced(words, modpla, tmp_path):
    (tmp_path / "or.pla").write_text(".i 2\n.o 1\n.type fr\n00 0\n01 1\n10 1\n11 1\n")
    (tmp_path / "x.vec").write_text("01\n")
    modpla("convert", tmp_path / "or.pla", "-o", tmp_path / "or.json")
    command = [word.format(folder=tmp_path, net=tmp_path / "or.json") for word in words.split()]
    output = Path(command[-1])
    for mine in ("%PDF my thesis", '{"format": "modpla-mask-perceptron"}'):
        output.write_text(mine)
        refused = modpla(*command)
        assert (refused.exit_code, output.read_text()) == (2, mine)
        assert "will not overwrite" in refused.stderr
    output.write_text("")
    if command[0] != "train":
        assert [modpla(*command).exit_code for _ in range(2)] == [0, 0]


def test_an_input_is_not_replaced_under_another_name(tmp_path):
    (tmp_path / "a").write_text('{"format": "modpla-network"}')
    (tmp_path / "b").hardlink_to(tmp_path / "a")
    with (
        pytest.raises(InputError, match="is also an input"),
        staged_file(tmp_path / "b", NETWORK_FILE, None, tmp_path / "a"),
    ):
        pass


def test_a_rebuild_removes_the_signoff_of_an_earlier_gds(tmp_path):
    gds = build(random_network(1, inputs=3, terms=3), tmp_path, check=False).files.gds
    summary = {"signoff.json": json.dumps({"gds_sha256": sha256(gds)})}
    write(tmp_path / "signoff", "signoff", **summary)
    build(random_network(1, inputs=3, terms=3), tmp_path, check=False)
    assert (tmp_path / "signoff/signoff.json").exists()
    build(random_network(2, inputs=3, terms=3), tmp_path, check=False)
    assert not (tmp_path / "signoff").exists()


@pytest.mark.parametrize("failing", range(6))
def test_a_failure_while_moving_files_restores_the_earlier_ones(failing, tmp_path, monkeypatch):
    write(tmp_path, a="old", b="old")
    rename, calls = Path.rename, iter(range(100))

    def rename_or_fail(source, target):
        if next(calls) == failing:
            raise OSError("disk full")
        rename(source, target)

    monkeypatch.setattr(Path, "rename", rename_or_fail)
    with pytest.raises(OSError, match="disk full"):
        write(tmp_path, a="new", b="new")
    assert contents(tmp_path) == {"a": "old", "b": "old"}


def test_ctrl_c_waits_until_all_files_have_moved(tmp_path, monkeypatch):
    write(tmp_path, a="old", b="old")
    rename = Path.rename
    monkeypatch.setattr(Path, "rename", lambda *a: (signal.raise_signal(signal.SIGINT), rename(*a)))
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, a="new", b="new")
    assert contents(tmp_path) == {"a": "new", "b": "new"}


def test_a_second_writer_is_refused(tmp_path):
    with staged_folder(tmp_path, "build") as stage:
        (stage / "a").write_text("first")
        with pytest.raises(InputError, match="another modpla command is writing there"):
            write(tmp_path, a="second")
    assert contents(tmp_path) == {"a": "first"}
