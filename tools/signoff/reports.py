"""Reads what the PDK's programs wrote, since each of them exits with 0 after finding faults.

Every reader returns its findings. A report that stops short is a finding too.
"""

import re
from collections.abc import Mapping
from pathlib import Path

import klayout.rdb as rdb
import numpy as np

from modpla.layout.cells import GROUND
from modpla.layout.process import Process
from modpla.layout.timing.parasitics import Parasitics
from modpla.layout.verify.transistors import Extracted, microns

MAGIC_UNIT = 5  # nm, of the coordinates in the names that Magic gives to nets
WIRE_SHEET = 20  # ohms a square: more than any wire has, and less than poly or diffusion
PREFIXES = {"a": "e-18", "f": "e-15", "p": "e-12", "n": "e-9"}


def read_magic_drc(log: str) -> list[str]:
    found = re.findall(r"^modpla: violation (\S+) (\S+) (.*)", log, re.MULTILINE)
    return _magic_trouble(log) or [f"{rule} at {_place(log, x, y)}" for x, y, rule in found]


def read_magic_antenna(log: str) -> list[str]:
    if trouble := _magic_trouble(log, "antennacheck finished"):
        return trouble
    findings = []
    for text in log.split("Antenna violation detected at plane ")[1:]:
        plane, ratio = text.splitlines()[:2]
        gates = re.findall(r"Gate rect \((\S+) (\S+)\)", text)
        findings.append(f"{plane}: {ratio}" + "".join(f" at {_place(log, *g)}" for g in gates[:1]))
    return findings


def read_klayout(report: Path, log: str) -> list[str]:
    """A deck that breaks off, as under too old a KLayout, still leaves a report of what it ran."""
    if errors := re.findall(r"^ERROR: (.{,200})", log, re.M):
        return [f"KLayout did not finish its deck: {errors[0]}"]
    database = rdb.ReportDatabase("")
    try:
        database.load(str(report))
    except RuntimeError:
        return ["KLayout wrote no whole report"]
    if not any(database.each_category()):
        return ["KLayout checked no rule"]
    findings = []
    for item in database.each_item():
        rule = database.category_by_id(item.category_id())
        shapes = " ".join(value.to_s() for value in item.each_value())
        point = re.search(r"\(([-\d.e]+),([-\d.e]+)", shapes)
        place = f" at {microns(*(1000 * float(v) for v in point.groups()))}" if point else ""
        cell = database.cell_by_id(item.cell_id()).name()
        findings.append(f"{rule.description or rule.name()}{place} in cell {cell}")
    return findings


def read_netgen(report: str) -> list[str]:
    """Netgen says "Circuits match uniquely" even with swapped pins or a wrong width."""
    signs = (
        r"\*\*Mismatch\*\*|no matching pin|delta=|do not match|failed|Property errors|"
        r"altered to match|^(?:Net|Instance): "
    )
    lines = (" ".join(line.split()) for line in report.splitlines())
    findings = list(dict.fromkeys(line for line in lines if re.search(signs, line)))
    verdict = report.rpartition("Subcircuit pins:")[2]
    if not findings and not all(
        text in verdict for text in ("lists are equivalent", "match uniquely")
    ):
        return ["Netgen did not finish with a match"]
    return findings


def read_magic_resistances(ext: str) -> dict[str, float]:
    """Each node's wires in series, from their areas and perimeters in an `.ext` file."""
    sheets = np.array(re.findall(r"^resistclasses (.*)", ext, re.M)[0].split(), float) / 1000
    sheets[sheets > WIRE_SHEET] = 0
    ohms = {}
    for name, rest in re.findall(r'^node "(.*)" (.*)', ext, re.M):
        area, perimeter = np.array(rest.split()[5:], float).reshape(-1, 2).T
        length = (perimeter + np.sqrt((perimeter**2 - 16 * area).clip(0))) / 4
        ohms[name] = float(sheets @ (length**2 / area.clip(1)))
    return ohms


def read_magic_netlist(
    text: str, ohms: Mapping[str, float], process: Process
) -> tuple[Extracted, Parasitics]:
    """The transistors and capacitors of a flat netlist from `ext2spice`, with its nets' `ohms`."""
    cards = [line.split() for line in text.replace("\n+", " ").splitlines() if line.strip()]
    _, name, *ports = next(card for card in cards if card[0] == ".subckt")
    nets = {port: index for index, port in enumerate(dict.fromkeys([*ports, GROUND]))}
    nmos, pmos, *_ = process.devices
    devices, capacitors = [], []

    def numbered(names: list[str]) -> list[int]:
        return [nets.setdefault(name, len(nets)) for name in names]

    for card in cards:
        if card[0][0] == "C":
            farads = float(re.sub("[afpn]$", lambda letter: PREFIXES[letter[0]], card[3]))
            capacitors.append((*numbered(card[1:3]), farads * 1e15))
        elif card[0][0] == "X" and card[5] in (nmos, pmos):
            sizes = dict(word.split("=") for word in card[6:])
            width, length = (round(1000 * float(sizes[side].rstrip("u"))) for side in "wl")
            near = re.search(r"_(\d+)_(\d+)#", " ".join([card[1], card[3], card[2]]))
            place = [MAGIC_UNIT * int(v) for v in near.groups()] if near else [0, 0]
            devices.append((card[5] == pmos, *numbered(card[1:5]), width, length, *place))
    extracted = Extracted.from_table(
        name, nets, {port: nets[port] for port in ports}, devices, process=process
    )
    first, second, coupling = np.reshape(capacitors, (-1, 3)).T
    bare = Parasitics.lumped(np.zeros(len(nets)), np.array([ohms.get(net, 0) for net in nets]))
    return extracted, bare.joined(first.astype(int), second.astype(int), coupling)


def _magic_trouble(log: str, *endings: str) -> list[str]:
    """A Magic too old for the technology file, or given a damaged GDS, carries on regardless."""
    errors = re.findall(r"^.*(?:Error|Unexpected|Malformed|required by this techfile).*", log, re.M)
    if not all(ending in log for ending in ("modpla: scale", "modpla: finished", *endings)):
        errors.append("Magic did not finish")
    return errors


def _place(log: str, x: str, y: str) -> str:
    scale = 1000 * float(re.findall(r"modpla: scale (\S+)", log)[0])
    return microns(scale * int(x), scale * int(y))
