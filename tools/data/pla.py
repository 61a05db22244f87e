"""Reads Espresso PLA files."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.fields import as_names, inside
from modpla.chip.network import MOST_INPUTS, MOST_OUTPUTS
from modpla.chip.text_file import read_text

MOST_FILE_BYTES = 256 << 20
TYPES = ("f", "fd", "fr", "fdr", "r", "dr", "esop")
ZERO, ONE, DASH, TILDE = range(4)
_SYMBOLS = str.maketrans("014-2xX~3", "\0\1\1\2\2\2\2\3\3")
_SEPARATORS = re.compile(r"[\s|,;]+")
# These change how cubes are to be read, so skipping them would give another function.
_UNSUPPORTED = (".mv", ".kiss", ".s", ".pair", ".symbolic", ".symbolic-output", ".label", ".exdc")
# Espresso writes this comment when the cubes of the outputs marked 0 give their complements.
_PHASE = "#.phase"
_NAME_COUNTS = {".ilb": ".i", ".ob": ".o"}


@dataclass(frozen=True)
class Pla:
    kind: str  # one of TYPES
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    cubes: np.ndarray  # cubes by inputs, of ZERO, ONE and DASH
    values: np.ndarray  # cubes by outputs, of those and TILDE
    lines: np.ndarray  # where each cube starts
    inverted: np.ndarray  # the outputs that the file gives as complements; `values` undoes that

    @property
    def is_partial(self) -> bool:
        """Whether both ones and zeros are listed, so that all else is free."""
        return "f" in self.kind and "r" in self.kind

    @property
    def lists_zeros(self) -> np.ndarray:
        """For each output, whether it is 1 wherever no cube makes it 0."""
        return (self.inverted ^ (self.kind in ("r", "dr"))) & (not self.is_partial)


def looks_like_pla(head: bytes) -> bool:
    return bool(re.search(rb"(?im)(^|\r|\xbf)[ \t]*\.i[ \t]+\d+[ \t]*(#|\r|$)", head))


def read_pla(path: str | Path) -> Pla:
    text = read_text(path, MOST_FILE_BYTES)
    with inside(path):
        return _parse(re.split(r"\r\n?|\n", text))


def _parse(lines: list[str]) -> Pla:
    settings: dict[str, list[str]] = {}
    cubes, starts, pending, keyword = [], [], "", ""
    inputs = width = 0
    for number, line in enumerate(lines, 1):
        line = line.strip()
        if line.lower().split()[:1] == [_PHASE]:
            settings[_PHASE] = line.split("#")[1].split()[1:]
        line = line.partition("#")[0].strip().removesuffix("\\")
        if _awaits_names(settings, keyword) and not re.match(r"\.|[-01234~\s|]*$", line):
            settings[keyword] += line.split()
        elif line.startswith("."):
            keyword, *words = line.split()
            if (keyword := keyword.lower()) in (".e", ".end"):
                break
            with inside(f"line {number}"):
                _note(settings, keyword, words)
            if ".i" in settings and ".o" in settings:
                inputs = int(settings[".i"][0])
                width = inputs + int(settings[".o"][0])
        elif symbols := _SEPARATORS.sub("", line):
            if stray := re.search("[^-01234xX~]", symbols):
                if not settings:  # a title
                    continue
                raise InputError(f"line {number}: a cube holds 0, 1, - and ~, not {stray[0]!r}")
            if not width:
                raise InputError(f"line {number}: .i and .o must come before the first cube")
            if not pending:
                starts.append(number)
            pending += symbols  # a long cube may go on over several lines
            if len(pending) > width:
                raise _wrong_width(starts[-1], inputs, width)
            if len(pending) == width:
                cubes.append(pending)
                pending = ""
    if not width:
        raise InputError("a PLA file needs .i and .o lines")
    if pending:
        raise _wrong_width(starts[-1], inputs, width)
    table = np.frombuffer("".join(cubes).translate(_SYMBOLS).encode(), np.uint8).reshape(-1, width)
    for cube in np.flatnonzero((table[:, :inputs] == TILDE).any(axis=1))[:1]:
        raise InputError(f"line {starts[cube]}: an input must be 0, 1 or -, not ~")
    # Tools often leave a stale count, but too few cubes and no end mark mean a cut-off file.
    if keyword not in (".e", ".end") and len(cubes) < int(settings.get(".p", ["0"])[0]):
        raise InputError(f"the file ends after {len(cubes)} of the {settings['.p'][0]} cubes of .p")
    kind, inverted = settings.get(".type", ["fd"])[0].lower(), _inverted(settings, width - inputs)
    values = table[:, inputs:]
    return Pla(
        kind,
        _names(settings, ".ilb", "x", inputs),
        _names(settings, ".ob", "y", width - inputs),
        table[:, :inputs],
        values ^ ((values <= ONE) & inverted),
        np.array(starts),
        inverted,
    )


def _awaits_names(settings: dict[str, list[str]], keyword: str) -> bool:
    """Whether a list of names may run on to the next line."""
    count = settings.get(_NAME_COUNTS.get(keyword, ""))
    return count is not None and len(settings[keyword]) < int(count[0])


def _inverted(settings: dict[str, list[str]], outputs: int) -> np.ndarray:
    phases = "".join(settings.get(_PHASE, ["1" * outputs]))
    if len(phases) != outputs or set(phases) - set("01"):
        raise InputError(f"{_PHASE} needs a 0 or 1 for each of {outputs} outputs: {phases[:40]!r}")
    return np.array(list(phases)) == "0"


def _note(settings: dict[str, list[str]], keyword: str, words: list[str]) -> None:
    limits = {".i": (1, MOST_INPUTS), ".o": (1, MOST_OUTPUTS), ".p": (0, 10**9)}
    value = " ".join(words)
    if keyword in limits:
        least, most = limits[keyword]
        if not (re.fullmatch("[0-9]{1,10}", value) and least <= int(value) <= most):
            raise InputError(f"{keyword} must be from {least} to {most:,}, but is {value[:40]!r}")
    if keyword == ".type" and value.lower() not in TYPES:
        raise InputError(f".type must be one of {', '.join(TYPES)}, but is {value[:40]!r}")
    if keyword == ".phase" and "0" in value:
        raise InputError(
            ".phase does not say whether the cubes are inverted already; "
            f"if they are, write {_PHASE} as Espresso does, and if not, remove the line"
        )
    if keyword in _UNSUPPORTED:
        raise InputError(f"{keyword} is not supported; write the function with plain binary cubes")
    if keyword in _NAME_COUNTS:
        settings.setdefault(keyword, []).extend(words)
    elif settings.setdefault(keyword, words) != words and keyword in (".i", ".o", ".type"):
        raise InputError(f"{keyword} is given twice")


def _names(settings: dict[str, list[str]], keyword: str, stem: str, count: int) -> tuple[str, ...]:
    names = settings.get(keyword, [f"{stem}{i}" for i in range(count)])
    if len(names) != count:
        raise InputError(f"{keyword} has {len(names)} names, but {count} are needed")
    return as_names(names, keyword + "[{}]")


def _wrong_width(line: int, inputs: int, width: int) -> InputError:
    return InputError(
        f"line {line}: a cube needs {inputs} input and {width - inputs} output symbols"
    )
