"""Carries a user's edits of a project's documents over to the ones that are written anew.

Each document has three versions: the `original` that modpla last generated, the `edited` one in the
project, and the `fresh` one.
"""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import yaml

from modpla.chip.errors import InputError
from modpla.chip.text_file import read_text
from modpla.tools.output import is_as_written, written_files
from modpla.tools.tinytapeout.project import INFO

ORIGINALS = ".modpla-originals.json"
COMMAND = "tinytapeout"
DEFAULT_AUTHOR = "Anonymous"
# A user's own file of such a name takes the place of ours.
OPTIONAL = (
    "README.md",
    ".gitignore",
    ".github/workflows/test.yaml",
    "src/config.json",
    "test/requirements.txt",
    "test/test.py",
)
EDITABLE = (INFO, "docs/info.md", ".github/workflows/*.yaml", *OPTIONAL)
FACTS_OF_THE_GDS = (("project", "top_module"), ("project", "tiles"))
MOST_BYTES = 2**24


class Change(NamedTuple):
    """These lines take the place of the original's from `start` up to `stop`."""

    start: int
    stop: int
    lines: list[str]


def keep_edits(stage: Path, project: Path) -> list[str]:
    """Merge the edits in `project` into the files in `stage`. Returns what the user should know."""
    paths = sorted({path for pattern in EDITABLE for path in stage.glob(pattern)})
    documents = {path.relative_to(stage).as_posix(): path.read_text("utf-8") for path in paths}
    (stage / ORIGINALS).write_text(json.dumps(documents, indent=1) + "\n")
    originals, notes = _originals(project), []
    for name, fresh in documents.items():
        path = project / name
        if not path.is_file():
            continue
        if name not in written_files(project, COMMAND):
            if name in OPTIONAL:
                (stage / name).unlink()
            continue
        original, edited = originals.get(name), read_text(path, MOST_BYTES).replace("\r\n", "\n")
        if edited == original or (original is None and is_as_written(project, COMMAND, name)):
            continue
        notes.append(f"{path}: your edits are kept")
        if name == INFO:
            merged, overruled = _merge_info(original, edited, fresh, path)
            notes[-1] += "".join(f", but {change}" for change in overruled)
        else:
            merged, is_whole = _merge_lines(original, edited, fresh)
            if not is_whole:
                (stage / f"{name}.new").write_text(fresh, "utf-8")
                notes[-1] += f", but may be out of date: compare {path}.new"
        (stage / name).write_bytes(path.read_bytes() if merged == edited else merged.encode())
    return notes


def _originals(project: Path) -> dict[str, str]:
    try:
        return dict(json.loads((project / ORIGINALS).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _merge_lines(original: str | None, edited: str, fresh: str) -> tuple[str, bool]:
    """The text with both sets of changes, and whether all fitted. Where they clash, edits win."""
    if original is None:
        return edited, edited == fresh
    lines = original.splitlines(keepends=True)
    edits = _changes(lines, edited)
    updates = [update for update in _changes(lines, fresh) if update not in edits]
    fitting = [
        update
        for update in updates
        if not any(edit.start < update.stop and update.start < edit.stop for edit in edits)
    ]
    for start, stop, new_lines in sorted(edits + fitting, reverse=True):
        lines[start:stop] = new_lines
    return "".join(lines), fitting == updates


def _changes(original: list[str], text: str) -> list[Change]:
    lines = text.splitlines(keepends=True)
    steps = SequenceMatcher(None, original, lines, autojunk=False).get_opcodes()
    return [Change(start, stop, lines[i:j]) for kind, start, stop, i, j in steps if kind != "equal"]


def _merge_info(original: str | None, edited: str, fresh: str, path: Path) -> tuple[str, list[str]]:
    """The edited text with the values that have changed, and the edits that had to give way."""
    try:
        found = dict(_values(edited))
    except yaml.YAMLError:
        found = {}
    if not all(key in found for key in FACTS_OF_THE_GDS):
        raise InputError(f"{path}: must be YAML that gives project.top_module and project.tiles")
    new = {key: node.value for key, node in _values(fresh)}
    old = {key: node.value for key, node in _values(original or "")}
    overruled = []
    # From the end, so that the places of the earlier values stay right.
    for key, node in reversed(found.items()):
        if new.get(key, node.value) == node.value:
            continue
        if node.value != old.get(key):
            is_new_author = key[1] == "author" and new[key] != DEFAULT_AUTHOR
            has_changed = (key[0] == "pinout" or is_new_author) and new[key] != old.get(key)
            if not (has_changed or key in FACTS_OF_THE_GDS):
                continue
            overruled.append(f"{key[1]} is now {new[key]!r} and not {node.value!r}")
        quoted = json.dumps(new[key], ensure_ascii=False)
        edited = edited[: node.start_mark.index] + quoted + edited[node.end_mark.index :]
    return edited, overruled[::-1]


def _values(text: str) -> Iterator[tuple[tuple[str, str], yaml.ScalarNode]]:
    """Each single value of info.yaml, by its section and key, with its place in the text."""
    for section, entries in _entries(yaml.compose(text, yaml.SafeLoader)):
        for key, node in _entries(entries):
            if isinstance(node, yaml.ScalarNode):
                yield (section, key), node


def _entries(node: yaml.Node | None) -> list[tuple[str, yaml.Node]]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return [(str(key.value), value) for key, value in pairs]
