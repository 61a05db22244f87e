"""Where compiled code is kept between runs, even if the package and the home are read-only."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba


def compiled(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """A decorator like `numba.njit`, which caches the machine code unless `cache=False`."""
    if function is None:
        return partial(compiled, **options)
    options = {"cache": True, "no_cfunc_wrapper": True} | options
    decorate = numba.njit(**options)  # noqa: TID251
    try:
        return decorate(function)
    except RuntimeError:  # Numba can write neither beside the source nor in the home folder
        numba.config.CACHE_DIR = str(_temporary_cache())  # type: ignore[attr-defined]
        return decorate(function)


def cache_folder() -> Path:
    """A writable folder of this user's."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "modpla")
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return _temporary_cache()


@cache
def _temporary_cache() -> Path:
    folder = Path(tempfile.gettempdir(), f"modpla-cache-{os.getuid()}")
    with suppress(OSError):
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        # What is in it gets executed, so nobody else may be able to write there.
        if status.st_uid == os.getuid() and not status.st_mode & 0o077:
            return folder
    folder = Path(tempfile.mkdtemp(prefix="modpla-cache-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
