"""Reads and writes the network file."""

import gc
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from modpla.chip.errors import InputError
from modpla.chip.fields import as_list, as_names, as_object, inside, refuse
from modpla.chip.network import (
    MOST_INPUTS,
    MOST_OUTPUTS,
    MOST_TERMS,
    Literal,
    Network,
    Output,
    Term,
    checked_inputs,
)
from modpla.chip.scan.geometry import PositionTest, Scan, Tap
from modpla.chip.text_file import read_text
from modpla.chip.words import Comparison, Regression

FORMAT = "modpla-network"
VERSION = 2  # the newest; a file has the oldest that can hold its network
REQUIRED_KEYS = ("format", "version", "name", "readout", "inputs", "terms", "outputs")
VERSION_2_KEYS = ("comparisons", "regression", "scan")
VERSION_1_GAPS = ("?", "na", "n/a", "#n/a", "n.a.", "nan", "null", "<na>")
OUTPUT_KEYS = ("name", "modulus", "weights")
MOST_FILE_BYTES = 16 << 20


def load_network(path: str | Path) -> Network:
    return parse_network(read_document(path), path)


def read_document(path: str | Path) -> Mapping[str, Any]:
    return parse_document(read_text(path, MOST_FILE_BYTES), path)


def parse_document(text: str, source: str | Path) -> Mapping[str, Any]:
    """JSON that has a `format` key, and no key twice in one object."""
    with inside(source), _collector_paused():
        try:
            document = json.loads(text, object_pairs_hook=_unique_keys)
        except json.JSONDecodeError as error:
            found = text[error.pos :][:20].partition("\n")[0]
            raise InputError(
                f"line {error.lineno}, column {error.colno}: not valid JSON: "
                f"{error.msg.removesuffix(' at')} at {repr(found) if found else 'the end'}"
            ) from None
        except RecursionError:
            raise InputError("the JSON is nested too deeply") from None
        except InputError:
            raise
        except ValueError:
            raise InputError("a number has too many digits") from None
        return as_object(document, "top level", ["format"])


def parse_network(document: Any, source: str | Path = "network") -> Network:
    """The network in a parsed file. Errors begin with `source`."""
    with inside(source):
        check_header(document, FORMAT, REQUIRED_KEYS)
        outputs = parse_outputs(document["outputs"], OUTPUT_KEYS)
        inputs = checked_inputs(document["inputs"])
        own = REQUIRED_KEYS + VERSION_2_KEYS * (document["version"] >= 2)
        newer = {key: document[key] for key in VERSION_2_KEYS if key in own and key in document}
        listed = as_list(newer.get("comparisons", []), "comparisons", MOST_INPUTS)
        comparisons = [_record(Comparison, c, f"comparisons[{i}]") for i, c in enumerate(listed)]
        names = as_names([comparison.name for comparison in comparisons], "comparisons[{}].name")
        regression = newer.get("regression")
        return Network(
            document["name"],
            document["readout"],
            inputs,
            parse_terms(document["terms"], inputs + names),
            tuple(Output(**output) for output in outputs),
            {key: value for key, value in document.items() if key not in own},
            tuple(comparisons),
            None if regression is None else _record(Regression, regression, "regression"),
            _scan(newer["scan"]) if "scan" in newer else None,
        )


def _record(kind: Any, value: Any, place: str) -> Any:
    """A named tuple from an object with exactly its fields."""
    return kind(**_with_only(value, place, kind._fields))


def _with_only(value: Any, place: str, keys: Sequence[str]) -> Mapping[str, Any]:
    for key in as_object(value, place, keys):
        if key not in keys:
            refuse(place, f"each key must be one of {', '.join(keys)}", key)
    return value


def _scan(value: Any) -> Scan:
    scan = _with_only(value, "scan", ("frame", "window", "bits", "inputs"))
    sources = []
    for i, source in enumerate(as_list(scan["inputs"], "scan.inputs", MOST_INPUTS)):
        kind = PositionTest if isinstance(source, Mapping) and "axis" in source else Tap
        sources.append(_record(kind, source, f"scan.inputs[{i}]"))
    return Scan(**{**scan, "inputs": tuple(sources)})


def check_header(document: Any, format_name: str, keys: Sequence[str]) -> None:
    as_object(document, "top level", ["format", "version"])
    if document["format"] != format_name:
        refuse("format", f"must be {format_name!r}", document["format"])
    if document["version"] not in range(1, VERSION + 1) or isinstance(document["version"], bool):
        refuse("version", f"must be 1 or {VERSION} for this release of modpla", document["version"])
    as_object(document, "top level", keys)


def parse_terms(terms: Any, inputs: Sequence[str]) -> tuple[Term, ...]:
    literals = {
        "~" * inverted + name: Literal(i, inverted)
        for i, name in enumerate(inputs)
        for inverted in (False, True)
    }
    for t, term in enumerate(as_list(terms, "terms", MOST_TERMS)):
        for k, name in enumerate(as_list(term, f"terms[{t}]")):
            if not isinstance(name, str) or name not in literals:
                refuse(f"terms[{t}][{k}]", "must be an input's name, or that name after ~", name)
    return tuple(tuple(literals[name] for name in term) for term in terms)


def parse_outputs(outputs: Any, keys: Sequence[str]) -> Sequence[Mapping[str, Any]]:
    """The output objects, each with exactly these keys."""
    for j, output in enumerate(as_list(outputs, "outputs", MOST_OUTPUTS)):
        _with_only(output, f"outputs[{j}]", keys)
    return outputs


def save_network(network: Network, path: str | Path) -> None:
    """Write the file with one line for each term and each output."""
    newer: dict[str, Any] = {}
    if network.comparisons:
        newer["comparisons"] = [comparison._asdict() for comparison in network.comparisons]
    if network.regression:
        newer["regression"] = network.regression._asdict()
    if network.scan:
        newer["scan"] = network.scan.saved()
    document = {
        "format": FORMAT,
        "version": 2 if newer or _has_category_like_a_gap(network.extras) else 1,
        "name": network.name,
        "readout": network.readout,
        "inputs": network.inputs,
        **newer,
        "terms": [network.literal_names(term) for term in network.terms],
        "outputs": [vars(output) for output in network.outputs],
    }
    for key in network.extras.keys() & {*document, *VERSION_2_KEYS * bool(newer)}:
        refuse("extras", "no key may be one of the file's own", key)
    members = [
        f"  {_json(key)}: {_lay_out(key, v)}" for key, v in (document | {**network.extras}).items()
    ]
    data = ("{\n" + ",\n".join(members) + "\n}\n").encode(errors="backslashreplace")
    if len(data) > MOST_FILE_BYTES:
        raise InputError(
            f"{network.name}: its file would pass the limit of {MOST_FILE_BYTES >> 20} MiB"
        )
    Path(path).write_bytes(data)


def _has_category_like_a_gap(extras: Mapping[str, Any]) -> bool:
    """A reader of version 1 would take such a category for a missing value."""
    match extras:
        case {"encoding": {"categories": dict(columns)}}:
            names = (
                name for names in columns.values() if isinstance(names, list) for name in names
            )
            return any(str(name).casefold() in VERSION_1_GAPS for name in names)
    return False


def _lay_out(key: str, value: Any) -> str:
    if key in ("comparisons", "terms", "outputs") and isinstance(value, list):
        return "[" + ",".join(f"\n    {_json(item)}" for item in value) + "\n  ]"
    return _json(value)


_json = json.JSONEncoder(ensure_ascii=False).encode


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Looking for cycles among millions of new lists would delay a refusal by seconds."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, count)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key {key!r} stands {count} times in one object, but must be unique")
    return members
