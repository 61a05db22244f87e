"""Writes files and folders so that a failure or Ctrl-C leaves the earlier output whole."""

import fcntl
import hashlib
import json
import os
import re
import shutil
import signal
import tempfile
import threading
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from modpla.chip.errors import InputError

MANIFEST = ".modpla-{}.json"  # the files that a command wrote, and so may replace
STAGE = ".modpla-partial"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class FileKind(NamedTuple):
    name: str
    mark: bytes  # a regular expression that the contents of such a file start with


NETWORK_FILE = FileKind("network", rb'\s*\{.*"format"\s*:\s*"modpla-network"')
WAVEFORM_FILE = FileKind("VCD file", rb"\s*\$.*\$enddefinitions")
PLOT_FILE = FileKind("plot", rb"(\x89PNG|%PDF|<\?xml).*Matplotlib")
MOST_SEARCHED_BYTES = 2**28


@contextmanager
def staged_file(path: str | Path, kind: FileKind, *inputs: str | Path | None) -> Iterator[Path]:
    """Yield a path of the same name to write to. It becomes `path` if the block ends well.

    Only an earlier file of the same kind is replaced, and never one of the command's `inputs`.
    """
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path}: is a folder, but a file name is needed")
    if target.exists() and not target.is_file():  # a pipe or a device has nothing to lose
        yield target
        return
    if target.exists():
        if any(source and Path(source).exists() and target.samefile(source) for source in inputs):
            raise InputError(f"{path}: is also an input; choose another name for the {kind.name}")
        if not _is_empty_or(kind, target):
            raise InputError(
                f"{path}: is no {kind.name}, and modpla will not overwrite it; "
                "move it, or choose another name"
            )
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=STAGE, dir=target.parent) as stage:
        staged = Path(stage, Path(path).name)
        yield staged
        staged.replace(target)


def _is_empty_or(kind: FileKind, path: Path) -> bool:
    with path.open("rb") as file:
        contents = file.read(MOST_SEARCHED_BYTES).removeprefix(BOM_UTF8)
    return not contents or re.match(kind.mark, contents, re.DOTALL) is not None


@contextmanager
def staged_folder(path: str | Path, command: str) -> Iterator[Path]:
    """Yield an empty folder. If the block ends well, its files replace the earlier ones in `path`.

    Files that this command did not write are neither deleted nor overwritten.
    """
    folder = Path(path)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{path}: is a file, but a folder is needed")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    with _locked(folder):
        stage = folder / STAGE
        shutil.rmtree(stage, ignore_errors=True)  # left by a run that was killed outright
        try:
            (stage / "new").mkdir(parents=True)
            yield stage / "new"
            _publish(stage, folder, command)
        finally:
            shutil.rmtree(stage, ignore_errors=True)
            if is_new:
                with suppress(OSError):
                    folder.rmdir()


def remove_written(folder: Path, command: str) -> None:
    """Remove the files that a command wrote into `folder`, and the folder if that empties it."""
    manifest = folder / MANIFEST.format(command)
    if manifest.is_file():
        with staged_folder(folder, command):
            pass
        manifest.unlink()
        with suppress(OSError):
            folder.rmdir()


def refuse_foreign_files(folder: Path, command: str, names: Iterable[str]) -> None:
    """Raise if writing files of these names would overwrite one that is not the command's."""
    ours = written_files(folder, command)
    for name in names:
        path = folder / name
        if path.is_dir() or (os.path.lexists(path) and name not in ours):
            raise InputError(
                f"{path}: `modpla {command}` did not write this and will not overwrite it; "
                "move it, or choose another folder"
            )


def written_files(folder: Path, command: str) -> dict[str, str]:
    """The SHA-256 of each file that the command last wrote into `folder`, by relative name."""
    try:
        return dict(json.loads((folder / MANIFEST.format(command)).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def is_as_written(folder: Path, command: str, name: str) -> bool:
    return _holds(folder / name, written_files(folder, command).get(name, ""))


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _holds(path: Path, digest: str) -> bool:
    return path.is_file() and sha256(path) == digest


def _publish(stage: Path, folder: Path, command: str) -> None:
    new, old = stage / "new", stage / "old"
    earlier = written_files(folder, command)
    staged = {p.relative_to(new).as_posix(): sha256(p) for p in new.rglob("*") if p.is_file()}
    # A user's own file that already has the right contents stays theirs.
    ours = {n: d for n, d in staged.items() if n in earlier or not _holds(folder / n, d)}
    refuse_foreign_files(folder, command, ours)
    obsolete = [
        name
        for name, digest in earlier.items()
        if name not in staged
        and (folder / name).resolve().is_relative_to(folder.resolve())
        and _holds(folder / name, digest)
    ]
    manifest = MANIFEST.format(command)
    (new / manifest).write_text(json.dumps(ours, indent=1, sort_keys=True) + "\n")
    arriving = [manifest, *ours]
    leaving = [name for name in (*obsolete, *arriving) if os.path.lexists(folder / name)]
    _move_all([(folder / n, old / n) for n in leaving] + [(new / n, folder / n) for n in arriving])


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make all of these renames, or none."""
    done = []
    with _uninterrupted():
        try:
            for source, target in moves:
                target.parent.mkdir(parents=True, exist_ok=True)
                source.rename(target)
                done.append((source, target))
        except OSError:
            for source, target in reversed(done):
                target.rename(source)
            raise


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{folder}: another modpla command is writing there") from None
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and its kin back until the block is over."""
    held: list[int] = []
    # Only the main thread is ever interrupted, and only it may set handlers.
    numbers = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    handlers = {n: signal.signal(n, lambda number, _: held.append(number)) for n in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])
