import os
import shutil
import subprocess
import sys
from pathlib import Path

import modpla

ROOT = Path(__file__).parents[2]
FOLDERS = ("chip", "layout", "sim", "tools", "examples")
LEFTOVERS = shutil.ignore_patterns(".*", "__pycache__")


def files(root):
    found = (path for folder in FOLDERS for path in (root / folder).rglob("*"))
    return {p.relative_to(root) for p in found if p.is_file() and "__pycache__" not in p.parts}


def python(*words, **options):
    return subprocess.check_output([sys.executable, *words], text=True, **options)


def test_a_wheel_made_from_the_sdist_holds_everything_and_runs_an_example(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=LEFTOVERS)
    for path in filter(Path.is_file, ROOT.iterdir()):
        shutil.copy(path, source)
    python("-m", "build", "--no-isolation", source, cwd=tmp_path)
    shutil.unpack_archive(*source.glob("dist/*.whl"), site, "zip")
    assert files(site / "modpla") == files(source)

    installed = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    example = Path(python("-m", "modpla", "example", "cancer", **installed).strip())
    assert example.is_relative_to(site)
    y = python(
        "-m", "modpla", "sim", example, "--vectors", example.with_suffix(".vec"), **installed
    )
    assert y == example.with_suffix(".expected").read_text()


def test_help_imports_nothing_heavy():
    script = "from modpla.tools.cli import *; cli(['--help'], standalone_mode=False)"
    words = python("-c", f"{script}; print(*sys.modules)").split()
    assert {"build", "check", "sim"} <= set(words)
    assert not {"numpy", "numba", "matplotlib", "klayout", "pandas", "rich"} & set(words)


def test_every_public_name_exists_and_is_documented():
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    assert [n for n in modpla.__all__ if not (getattr(modpla, n) and f"`{n}" in manual)] == []


def test_compiled_code_is_cached_though_the_package_and_the_home_are_read_only(tmp_path):
    # A file in a folder's place stops root too, as permissions would not.
    for blocked in ("home", "__pycache__"):
        (tmp_path / blocked).touch()
    (tmp_path / "script.py").write_text(
        "from modpla.chip.compiled import cache_folder, compiled\n"
        "add = compiled(lambda a: a + 1)\n"
        "print(add(1), len(add.stats.cache_hits), cache_folder().parent)"
    )
    unset = ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    environment |= {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    printed = [python(tmp_path / "script.py", env=environment) for _ in range(2)]
    assert printed == [f"2 {hits} {tmp_path}\n" for hits in (0, 1)]


def test_compiled_code_is_renewed_when_a_helper_in_another_file_changes(tmp_path):
    head = "from modpla.chip.compiled import compiled\n"
    kernel = "from modpla.helper import step\n@compiled\ndef run(): return step()\n"
    (tmp_path / "kernel.py").write_text(head + kernel)
    script = (
        f"import modpla; modpla.__path__.append({str(tmp_path)!r})\n"
        "from modpla.kernel import run; print(run(), run.stats.cache_hits.total())"
    )
    printed = []
    for value in (1, 1, 22):
        (tmp_path / "helper.py").write_text(f"{head}@compiled\ndef step(): return {value}\n")
        printed.append(python("-c", script).strip())
    assert printed == ["1 0", "1 1", "22 0"]
