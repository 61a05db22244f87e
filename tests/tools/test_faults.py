"""A slice of the planted-fault campaign."""

from itertools import islice, pairwise

import klayout.db as db
import pytest

from modpla.chip.random_networks import random_network
from modpla.tools.bench.faults import Campaign
from modpla.tools.bench.planting import Fault
from modpla.tools.flow import build
from modpla.tools.tinytapeout import make_tile

# Every input is read, so that no two pins can be swapped without harm.
NETWORK = random_network(1, inputs=4, terms=7, literals=(3, 4), moduli=(4, 4), density=1)
KINDS = 10


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    built = build(NETWORK, tmp_path_factory.mktemp("built"), check=False)
    return Campaign(built.files.path, tmp_path_factory.mktemp("scratch"))


@pytest.mark.parametrize(
    ("kind", "checks"),
    [
        ("crosspoint added", {"lvs", "proof"}),
        ("crosspoint removed", {"lvs", "proof"}),
        ("tap dropped", {"drc"}),
        ("wires shorted", {"lvs", "proof"}),
        ("wire narrowed", {"drc"}),
        ("pins swapped", {"lvs", "proof", "layout"}),
    ],
)
def test_a_fault_of_these_kinds_is_always_caught(campaign, kind, checks):
    faults = [f for f in map(campaign.planter.fault, range(4 * KINDS)) if f.kind == kind]
    assert [checks - set(campaign.failed_checks(fault)) for fault in faults] == [set()] * 4


def count_nets(layout, layers):
    """Those with a gate, a source or a drain, by KLayout's own tracing, which no check uses."""
    tracer = db.LayoutToNetlist("tracer", layout.dbu)

    def drawn(layer):
        index = layout.layer(layer.number, layer.datatype)
        return db.Region(layout.top_cell().begin_shapes_rec(index)).dup().flatten()

    poly, diffusion = drawn(layers.poly), drawn(layers.diff)
    gates = poly & diffusion
    terminals = [gates, (diffusion - poly).interacting(gates)]
    stack = [drawn(layers.contact), drawn(layers.conductors[0])]
    stack += [
        drawn(x) for pair in zip(layers.vias, layers.conductors[1:], strict=True) for x in pair
    ]
    for number, region in enumerate([poly, *terminals, *stack]):
        tracer.register(region, str(number))
        tracer.connect(region)
    for pair in [(gates, poly), (poly, stack[0]), (terminals[1], stack[0]), *pairwise(stack)]:
        tracer.connect(*pair)
    tracer.extract_netlist()
    nets = tracer.netlist().top_circuit().each_net()
    return sum(
        any(tracer.shapes_of_net(net, region).count() for region in terminals) for net in nets
    )


def assert_opens_are_caught(campaign, faults):
    """Each fault that parts two transistors must fail, and at least a third of them must do so."""
    planter = campaign.planter
    whole = count_nets(planter.planted(Fault("none")), planter.layers)
    opens = [f for f in faults if count_nets(planter.planted(f), planter.layers) > whole]
    assert [str(f) for f in opens if not {"lvs", "proof"} <= {*campaign.failed_checks(f)}] == []
    assert len(opens) >= len(faults) / 3


@pytest.mark.parametrize("kind", ["via dropped", "wire cut"])
def test_every_open_is_caught(campaign, kind):
    faults = [f for f in map(campaign.planter.fault, range(12 * KINDS)) if f.kind == kind]
    assert_opens_are_caught(campaign, faults)


def test_faults_in_the_storage_of_a_tile_are_caught(tmp_path):
    network = random_network(3, inputs=20, terms=3, literals=(12, 12), moduli=(4,), density=1)
    make_tile(network, tmp_path / "tile")
    campaign = Campaign(tmp_path / "tile", tmp_path)
    faults = [*map(campaign.planter.fault, islice(campaign.planter.seeds_in_storage(), 36))]
    shorts = [fault for fault in faults if fault.kind == "wires shorted"]
    assert shorts and all({"lvs", "proof"} <= {*campaign.failed_checks(f)} for f in shorts)
    assert_opens_are_caught(campaign, [f for f in faults if f.kind in ("via dropped", "wire cut")])


@pytest.mark.needs("pdk", "magic", "klayout", "netgen-lvs")
def test_the_pdk_finds_nothing_more_and_would_expose_a_blind_check(campaign, monkeypatch):
    assert [trial for trial in campaign.trials(range(KINDS)) if trial.missed] == []
    monkeypatch.setattr(campaign, "failed_checks", lambda _: [])
    short, narrowed, swap = campaign.trials(range(5, 8))
    assert short.missed and swap.missed
    assert {finding.startswith("KLayout") for finding in narrowed.missed} == {False, True}
