"""Where compiled code is kept between runs, even if the package and the home are read-only."""

import atexit
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any
from zlib import crc32

import numba


def compiled(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """A decorator like `numba.njit`, which caches the machine code unless `cache=False`."""
    if function is None:
        return partial(compiled, **options)
    options = {"cache": True, "no_cfunc_wrapper": True} | options
    decorate = numba.njit(**options)  # noqa: TID251
    try:
        dispatcher = decorate(function)
    except RuntimeError:  # Numba can write neither beside the source nor in the home folder
        numba.config.CACHE_DIR = str(_temporary_cache())  # type: ignore[attr-defined]
        dispatcher = decorate(function)
    if options["cache"] and function.__module__.startswith("modpla."):
        # Numba watches only the function's own file, and would keep the old helpers of others.
        sources = sorted(_imported(function.__module__))
        dispatcher._cache._cache_file._source_stamp = [_source(name)[0] for name in sources]
    return dispatcher


def is_cached(dispatcher: Any) -> bool:
    """Whether this function has been compiled, by this process or an earlier one."""
    return bool(dispatcher.signatures or dispatcher._cache._cache_file._load_index())


@cache
def _imported(module: str) -> set[str]:
    """A module of modpla, and all others that it needs."""
    return {module}.union(*map(_imported, _source(module)[1]))


@cache
def _source(module: str) -> tuple[int, list[str]]:
    """A checksum of it, and the modules that it imports from."""
    text = Path(str(sys.modules[module].__file__)).read_bytes()
    return crc32(text), [*map(bytes.decode, re.findall(rb"^from (modpla\.\S+)", text, re.M))]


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
