"""Reads NumPy files, never unpickling."""

import zipfile
from pathlib import Path

import numpy as np

from modpla.chip.errors import InputError

MOST_BYTES = 2 << 30
MAGIC = (b"PK\3\4", b"PK\5\6", b"\x93NUMPY")


def read_arrays(path: str | Path) -> dict[str, np.ndarray]:
    """The arrays of a .npz file by lower-case name. That of a .npy file is named `x`."""
    is_zip = zipfile.is_zipfile(path)
    try:
        if not is_zip:
            return {"x": np.load(path, mmap_mode="r", allow_pickle=False)}
        with np.load(path, allow_pickle=False) as archive:
            if sum(member.file_size for member in archive.zip.infolist()) > MOST_BYTES:
                raise ValueError(f"it unpacks to more than the limit of {MOST_BYTES >> 30} GiB")
            members = {name.lower(): archive[name] for name in archive.files}
        if {"format", "shape", "data"} <= members.keys():  # from scipy.sparse.save_npz
            from scipy.sparse import load_npz

            if np.prod(members["shape"], dtype=float) * members["data"].itemsize > MOST_BYTES:
                raise ValueError(f"it unpacks to more than the limit of {MOST_BYTES >> 30} GiB")
            return {"x": load_npz(path).toarray()}
    except Exception as error:  # zipfile, zlib and NumPy each have their own for a damaged file
        reason = str(error)
        if "pickle" in reason or "Python objects" in reason:
            reason = "it holds Python objects, and modpla never unpickles; save numbers or strings"
        raise InputError(f"{path}: not a usable NumPy file: {reason}") from None
    return {name: array for name, array in members.items() if isinstance(array, np.ndarray)}


def pick(arrays: dict[str, np.ndarray], *names: str) -> np.ndarray | None:
    """The first of these arrays that is there."""
    return next((arrays[name] for name in names if name in arrays), None)
