"""A slice of the planted-fault campaign."""

import pytest

from modpla.chip.random_networks import random_network
from modpla.tools.bench.faults import Campaign
from modpla.tools.flow import build

# Every input is read, so that no two pins can be swapped without harm.
NETWORK = random_network(1, inputs=4, terms=7, literals=(2, 4), moduli=(4, 4), density=1)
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


@pytest.mark.parametrize("kind", ["via dropped", "wire cut"])
def test_an_open_is_caught_unless_the_net_has_another_path(campaign, kind):
    faults = [f for f in map(campaign.planter.fault, range(8 * KINDS)) if f.kind == kind]
    outcomes = [set(campaign.failed_checks(fault)) - {"drc"} for fault in faults]
    assert any(outcomes)
    assert all("lvs" in failed for failed in outcomes if failed)


@pytest.mark.needs("pdk", "magic", "klayout", "netgen-lvs")
def test_the_pdk_finds_nothing_more_and_would_expose_a_blind_check(campaign, monkeypatch):
    assert [trial for trial in campaign.trials(range(KINDS)) if trial.missed] == []
    monkeypatch.setattr(campaign, "failed_checks", lambda _: [])
    short, narrowed, swap = campaign.trials(range(5, 8))
    assert short.missed and swap.missed
    assert {finding.startswith("KLayout") for finding in narrowed.missed} == {False, True}
