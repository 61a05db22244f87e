"""The example networks that ship with modpla."""

from pathlib import Path

from modpla.chip.errors import InputError

# Beside `tools` in a checkout and in an installed wheel alike.
FOLDER = Path(__file__).parents[1] / "examples"


def example_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.json"))


def parallel_example_names() -> list[str]:
    """Those that do not scan, which the benchmarks compare with other flows."""
    return [name for name in example_names() if not name.endswith("_scan")]


def example_path(name: str) -> Path:
    """An example's network file. Its `.vec` and `.expected` files lie beside it."""
    if name not in example_names():
        raise InputError(f"{name!r} is not one of the examples: {', '.join(example_names())}")
    return FOLDER / f"{name}.json"
