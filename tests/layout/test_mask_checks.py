"""DRC, extraction and LVS, each against faults planted in one generously drawn inverter."""

from itertools import permutations

import klayout.db as db
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modpla.chip.circuit import Region
from modpla.chip.errors import InputError
from modpla.layout.cells import Cell, Transistor
from modpla.layout.extract import extract
from modpla.layout.netlist import Instance, Netlist
from modpla.layout.process.sky130 import SKY130
from modpla.layout.verify.drc import check_rules
from modpla.layout.verify.drc.exposure import BARRED, LINK, PIECE, overloaded_pieces
from modpla.layout.verify.lvs import compare
from modpla.layout.verify.rectangles import meeting
from modpla.layout.views.spice import write_spice

KEYS = {layer.name: (layer.number, layer.datatype) for layer in SKY130.layers.drawn}
KEYS |= {f"{layer.name}.pin": (layer.number, 16) for layer in SKY130.layers.conductors} | {
    "met5": (72, 20)
}

# Each step draws a rectangle, or erases it if the layer has a minus sign.
INVERTER = """
    diff 0 0 1150 500; nsdm -200 -200 1350 700; diff 0 2500 1150 3000; psdm -200 2300 1350 3200;
    nwell -1400 2200 1450 3300; poly 500 -150 650 3150; poly 400 1300 750 1650;
    licon 490 1390 660 1560; npc 390 1290 760 1660; li1 400 1390 750 1560;
    tap -1100 0 -800 500; psdm -1300 -200 -600 700; licon -1035 165 -865 335;
    tap -1100 2500 -800 3000; nsdm -1300 2300 -600 3200; licon -1035 2665 -865 2835;
    licon 100 165 270 335; li1 -1150 165 350 335; licon 100 2665 270 2835; li1 -1150 2665 350 2835;
    licon 920 165 1090 335; licon 920 2665 1090 2835; li1 920 50 1090 2950;
    mcon 490 1390 660 1560; met1 -500 1300 750 1650; via -300 1400 -150 1550;
    met2 -1500 1300 -50 1650; via2 -1300 1375 -1100 1575; met3 -2500 1250 -1000 1700;
    via3 -2300 1375 -2100 1575; met4 -3500 1250 -2000 1700; met4.pin -3500 1250 -3100 1700;
    li1.pin 920 2000 1090 2200; li1.pin -600 165 -400 335; li1.pin -600 2665 -400 2835
"""
LABELS = {"a": (71, -3300, 1400), "y": (67, 1000, 2100), "VGND": (67, -500, 250)}
LABELS |= {"VPWR": (67, -500, 2750)}
BUTTED = "tap 1150 0 1550 500; -nsdm 1150 -200 1350 700; psdm 1150 -200 1750 700"
UNJOINED_WIRE = "met1 -95000 1300 -1000 1650; via -1350 1400 -1200 1550"
LONG_WIRE = "met1 -90000 1300 0 1650"


def vias_over_contacts(count):
    """On the input's met1. The gates bear 20 vias, but Magic counts each of these as four."""
    stacks = (
        f"li1 {x} 1390 {x + 400} 1560; mcon {x} 1390 {x + 170} 1560;"
        f"via {x + 10} 1400 {x + 160} 1550; met2 {x - 100} 1300 {x + 300} 1650"
        for x in range(-3000, -3000 - 1000 * count, -1000)
    )
    return ";".join(["met1 -9000 1300 0 1650", *stacks])


def wire_before_diode(pad_height):
    """Stacked vias lead from the gate to met2, which passes a via to a long wire on its way to a
    diode. Magic gets past that via only if its pad is larger than the least."""
    return f"""
        via2 -325 1375 -125 1575; met2 -500 1300 0 1650; met3 -1000 1250 0 1700;
        met2 -7000 1405 -1500 1545;
        met1 -6000 1345 -1900 1605; met1 -5000 -90000 -4700 1400; via -3075 1400 -2925 1550;
        met2 -3160 {1475 - pad_height // 2} -2840 {1475 + pad_height // 2};
        via -7075 1400 -6925 1550; met2 -7200 1300 -6800 1650; met1 -7200 1300 -6800 1650;
        mcon -7085 1390 -6915 1560; li1 -7200 1390 -6800 1560; licon -7085 1390 -6915 1560;
        diff -7250 1200 -6750 1700; nsdm -7450 1000 -6550 1900
    """


def draw(path, change="", labels=LABELS):
    layout = db.Layout()
    top, regions = layout.create_cell("top"), {}
    for name, *box in (step.split() for step in f"{INVERTER};{change}".split(";") if step.strip()):
        region, shape = (
            regions.get(name.lstrip("-"), db.Region()),
            db.Region(db.Box(*map(int, box))),
        )
        regions[name.lstrip("-")] = region - shape if name[0] == "-" else region | shape
    for name, region in regions.items():
        top.shapes(layout.layer(*KEYS[name])).insert(region)
    for text, (number, x, y) in labels.items():
        top.shapes(layout.layer(number, 5)).insert(db.Text(text.strip(), x, y))
    layout.write(str(path))
    return path


@pytest.fixture
def gds(tmp_path):
    return tmp_path / "top.gds"


@pytest.fixture
def spice(tmp_path):
    pair = (
        Transistor(False, "y", "a", "VGND", 500, 150),
        Transistor(True, "y", "a", "VPWR", 500, 150),
    )
    instance = Instance(Cell("inv", ("a",), ("y",), pair, 2, ()), ("a", "y"), Region.DRIVERS)
    write_spice(Netlist("top", ("a",), ("y",), (instance,), process=SKY130), tmp_path / "top.spice")
    return tmp_path / "top.spice"


FAULTS = {
    "layer 72/20 is not allowed": "met5 0 0 2000 2000",
    "met1 is off the 5 nm grid": "met1 -501 1300 0 1650",
    "nwell width": "nwell 1450 2200 2500 2800",
    "nwell space": "nwell 2700 2200 3700 3300",
    "diff width": "diff 1150 0 1300 145",
    "nsdm space": "nsdm 1700 0 2200 500",
    "psdm width": "psdm 3000 0 3375 500",
    "npc space": "npc 390 1900 760 2200",
    "poly space": "poly 855 900 1100 1200",
    "li1 area": "li1 3000 0 3170 325",
    "met1 width": "-met1 0 1435 200 1650",
    "met1 space": "met1 845 1750 1500 2000",
    "met2 ": "met2 -50 1650 500 2000",  # two corners that touch
    "met1 hole": "met1 -500 1000 300 2000; -met1 -100 1200 100 1400",
    "met3 area": "met3 3000 0 3300 795",
    "wide met2 space": "met2 -1500 1900 1600 5000",
    "mcon is no 170 nm square": "mcon 490 1390 665 1560",
    "via space": "via 15 1400 165 1550",
    "met1 encloses mcon": "-met1 685 1300 750 1650",
    "met2 encloses via2": "-met2 -1500 1300 -1380 1650",
    "met4 encloses via3": "-met4 -2040 1250 -2000 1700",
    "li1 encloses licon": "-li1 735 1390 750 1560",
    "pin shape reaches past met4": "met4.pin -3600 1250 -3100 1700",
    "n-diffusion to nwell": "nwell 0 835 1450 3300",
    "p-tap to nwell": "nwell -2200 0 -1225 3300",
    "poly to tap": "poly -750 0 -600 500",
    "gate to npc": "npc 390 585 760 1660",
    "diffusion licon to poly": "poly 320 -150 500 650",
    "diffusion licon to npc": "npc -100 420 300 800",
    "poly licon to diffusion": "diff 0 0 1150 1205",
    "poly licon to p-diffusion": "diff 0 1790 1150 3000",
    "poly licon to psdm": "psdm -200 1665 1350 3200",
    "nwell encloses p-diffusion": "-nwell 1325 2200 1450 3300",
    "npc encloses poly licon": "-npc 390 1290 395 1660",
    "poly encloses licon": "-poly 400 1300 445 1650",
    "diff encloses licon": "-diff 1125 0 1150 500",
    "tap encloses licon": "-tap -1100 0 -800 50",
    "diff to tap": "tap -800 0 -265 500",
    "diff overlaps tap": "tap -800 0 20 500",
    "nsdm covers p-diffusion": "nsdm -600 2300 50 3200",
    "psdm covers n-diffusion": "psdm -600 -200 50 700",
    "nsdm encloses diffusion": "-nsdm -200 620 1350 700",
    "butted tap length": f"{BUTTED}; -tap 1435 0 1550 500",
    "butted tap and diffusion differ": f"{BUTTED}; tap 1150 0 1550 550",
    "butted tap to gate": f"{BUTTED}; poly 650 -150 855 650",
    "tap between diffusions": f"{BUTTED}; -tap 1545 0 1550 500; diff 1545 0 2000 500",
    "gate is no rectangle": "poly 650 -150 700 200",
    "transistor width": "-diff 0 415 1150 500",
    "poly reaches past a gate": "-poly 500 -150 650 -125",
    "diff reaches past a gate": "-diff 895 0 1150 500",
    "poly to diff": "poly 500 570 850 800",
    "tap area": "tap -3000 0 -2850 460",
    "tap has no licon": "-licon -1035 165 -865 335",
    "nwell has no tap": "nwell 4000 0 5000 1000",
    "n-diffusion to p-tap": "diff 14000 0 14055 500; diff 13000 0 14000 500",
    "p-diffusion to n-tap": "nwell 0 2200 16000 3300; diff 13000 2500 14055 3000",
    "met1 antenna": LONG_WIRE,
    # Magic slips up the stacked vias at the gate, and down into a wire that has no gate.
    "met1 antenna ": f"{UNJOINED_WIRE}; via2 -325 1375 -125 1575; met3 -1000 1250 0 1700",
    "met1 antenna at": vias_over_contacts(5),
    "met1 antenna at (": wire_before_diode(260),
    "poly antenna": "poly -22000 900 650 1050",
    "met4 antenna": "met4 -40000 1250 -2000 1700",
}
HARMLESS = {
    "nothing": "",
    "space as the crow flies": "met1 850 1750 1500 2000",
    "enclosure on the other two sides": "-met1 690 1300 750 1650",
    "butted tap": f"{BUTTED}; licon 1260 165 1430 335; li1 1090 165 1550 335;-licon 920 0 1090 500",
    "longest wire": "met1 -82000 1300 0 1650",
    "long wire with a diode": f"{LONG_WIRE}; diff -5000 1200 -4500 1700;"
    "nsdm -5200 1000 -4300 1900; licon -4850 1390 -4680 1560;"
    "li1 -4950 1390 -4600 1560; mcon -4850 1390 -4680 1560",
    "long wire not yet joined": UNJOINED_WIRE,
    "walled-in contact": f"{UNJOINED_WIRE}; li1 -600 1390 -140 1560; mcon -310 1390 -140 1560",
    "most vias over contacts": vias_over_contacts(4),
    "diode behind a wide pad": wire_before_diode(300),
    "farthest diffusion": "diff 13000 0 14050 500; nsdm 12800 -200 14300 700",
}


@pytest.mark.parametrize("rule", FAULTS)
def test_a_broken_rule_is_reported(gds, rule):
    assert any(str(found).startswith(rule) for found in check_rules(draw(gds, FAULTS[rule])))


@pytest.mark.parametrize("case", HARMLESS)
def test_no_false_alarm(gds, case):
    assert check_rules(draw(gds, HARMLESS[case])) == []


def test_a_violation_is_located(gds):
    (found,) = check_rules(draw(gds, FAULTS["li1 area"]))
    assert str(found) == "li1 area < 0.0561 µm² at (3.085, 0.163) µm"


def test_a_slanted_edge_fails_both_checks(gds, spice):
    layout = db.Layout()
    layout.read(str(draw(gds)))
    triangle = db.Polygon([(5000, 0), (6000, 0), (5000, 1000)])
    layout.top_cell().shapes(layout.layer(*KEYS["met1"])).insert(triangle)
    layout.write(str(gds))
    assert [found.rule for found in check_rules(gds)] == ["met1 edge is slanted"]
    assert "slanted" in compare(extract(gds), spice)[0]


def test_extraction_finds_the_inverter(gds, spice):
    found = extract(draw(gds))
    transistors = {
        (
            *(found.nets[net[i]] for net in (found.drain, found.gate, found.source, found.bulk)),
            *(found.is_pmos[i], found.width[i], found.length[i], *found.location[i]),
        )
        for i in range(len(found))
    }
    assert transistors == {
        ("VGND", "a", "y", "VGND", False, 500, 150, 575, 250),
        ("VPWR", "a", "y", "VPWR", True, 500, 150, 575, 2750),
    }
    assert compare(found, spice) == []


@pytest.mark.parametrize(
    ("change", "labels", "message"),
    [
        ("diff 0 0 1150 505", {}, "NMOS at (0.575, 0.252) µm"),
        ("poly 495 2350 650 3150", {}, "PMOS at"),
        ("-via2 -1300 1375 -1100 1575", {}, "no match"),
        ("-licon -1035 2665 -865 2835", {}, "no match"),
        ("-tap -1100 0 -800 500", {}, "no match"),
        ("", {"a": LABELS["y"], "y": LABELS["a"]}, "no match"),
        ("", {"VPWR": LABELS["VGND"], "VGND": LABELS["VPWR"]}, "no match"),
        ("", {"y": None}, "the layout has no port"),
        ("li1 3000 0 4000 500; li1.pin 3000 0 4000 500", {"z": (67, 3500, 250)}, "has no port z"),
        ("", {"y": (67, 3000, 0)}, "lies on no li1"),
        ("-li1.pin 920 2000 1090 2200", {}, "port y at (1.000, 2.100) µm has no pin shape"),
        ("li1.pin 920 1000 1090 1200", {}, "pin shape at (1.005, 1.100) µm has no label"),
        ("li1 750 1390 920 1560", {}, "shorted to"),
        ("li1 3000 0 4000 500; li1.pin 3000 0 4000 500", {"VGND ": (67, 3500, 250)}, "cut off"),
        ("tap 3000 0 3300 500", {}, "not wired to the other taps"),
        ("-poly 500 -150 650 100", {}, "no rectangle between a source and a drain"),
    ],
    ids=[
        "width", "length", "open", "loose well", "loose substrate", "swapped pins",
        "swapped supplies", "missing port", "extra port", "label off the wire", "no pin shape",
        "no label", "short", "supply in two parts", "loose tap", "half a gate",
    ],
)  # fmt: skip
def test_lvs_fails_on_a_planted_fault(gds, spice, change, labels, message):
    labels = {text: place for text, place in (LABELS | labels).items() if place}
    assert message in "\n".join(compare(extract(draw(gds, change, labels)), spice))


def test_unreadable_files_are_named(gds, spice):
    extracted = extract(draw(gds))
    gds.write_bytes(gds.read_bytes()[:300])
    with pytest.raises(InputError, match=r"top\.gds: not a readable GDS file"):
        check_rules(gds)
    spice.write_text(spice.read_text().replace(".ends", "R1 a y 100\n.ends"))
    with pytest.raises(InputError, match=r"top\.spice: .*R1 is no transistor"):
        compare(extracted, spice)


rectangles = st.lists(st.tuples(*[st.integers(-8, 8)] * 2, *[st.integers(0, 8)] * 2), max_size=12)


@given(rectangles, rectangles, st.sampled_from([0, 250, 600]))
def test_every_meeting_pair_is_found_once(first, second, reach):
    first, second = (
        250 * np.array([(x, y, x + w, y + h) for x, y, w, h in boxes], np.int64).reshape(-1, 4)
        for boxes in (first, second)
    )
    overlaps = np.minimum(first[:, None, 2:], second[:, 2:])
    overlaps -= np.maximum(first[:, None, :2], second[:, :2])
    found = np.column_stack(meeting(first, second, reach)[:2])
    assert sorted(found.tolist()) == np.argwhere((overlaps >= -reach).all(axis=2)).tolist()


@pytest.mark.parametrize("order", [1, -1])
def test_an_antenna_is_found_through_either_side_of_a_loop(order):
    pieces = np.array([(-1, 1, 0), (0, 0, 0), (0, 0, 0), (2, 0, 0), (0, 0, 1), (0, 0, 1)], PIECE)
    links = [(0, 4, True), (1, 4, False), (1, 5, False), (2, 4, False), (2, 5, True), (3, 5, False)]
    assert (
        overloaded_pieces(pieces, np.array(links[::order], LINK)).tolist() == [True] + [False] * 5
    )
    assert not overloaded_pieces(pieces, np.array([*links[:3], links[5]], LINK)).any()


@pytest.mark.parametrize("order", [*permutations(range(4))][::5])
@pytest.mark.parametrize("credit", [BARRED, -12])
def test_diffusion_on_a_loop_protects_its_gates_in_any_order(order, credit):
    """A long wire and a driver both join two upper pieces. A gate lies under the first."""
    gate, wire, driver, other_gate = order
    pieces = np.zeros(6, PIECE)
    pieces["excess"][[gate, wire, driver, other_gate]] = -1, 5, credit, -1
    pieces["has_gates"][[gate, other_gate]] = pieces["is_upper"][4:] = True
    loop = [(lower, upper, True) for lower in (wire, driver) for upper in (4, 5)]
    links = np.array([(gate, 4, True), (other_gate, 5, True), *loop], LINK)
    assert not overloaded_pieces(pieces, links).any()
    pieces["excess"][driver] = -2
    assert overloaded_pieces(pieces, links).any()
