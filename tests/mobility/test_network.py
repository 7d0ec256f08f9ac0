"""What a network knows of its streets, and how that passes through MATSim's XML."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.mobility.engines import Matsim
from urbanloom.mobility.formats.network import read_network, write_network
from urbanloom.mobility.formats.plans_writer import write_plans
from urbanloom.mobility.matsim.jar import Jar
from urbanloom.mobility.network import NO_OSM_ID, TurnRestriction
from urbanloom.mobility.scenario import read_scenario, write_scenario

STORED = Path(__file__).parents[1] / "stored/format1/mobility_scenario"
AWKWARD_NAME = 'Rue "d\'Été" <&> ]]> 大通り'


@pytest.fixture
def described(grid):
    """The grid's network, with a street's description on its first two links."""
    network = read_network(Source(grid.folder / "network.xml"))
    network.name[:2] = [AWKWARD_NAME, "Mill Lane"]
    network.osm_id[:2] = [2**40 + 1, -7]
    network.highway[:2] = ["primary", "raceway"]
    network.tunnel[0] = True
    network.bridge[1] = True
    link = network.find
    restrictions = (
        TurnRestriction(link("00-01"), (link("01-11"),)),
        TurnRestriction(link("00-01"), (link("01-02"), link("02-12"))),
        TurnRestriction(link("00-10"), (link("10-11"),), "bus"),
    )
    return replace(network, turn_restrictions=restrictions)


def with_attributes(grid, attributes, on_element=""):
    """The grid's network, with these attributes on its first link."""
    inside = "".join(
        f'<attribute name="{name}" class="java.lang.String">{text}</attribute>'
        for name, text in attributes.items()
    )
    link_end = f'modes="car" {on_element}><attributes>{inside}</attributes></link>'
    grid.edit("network.xml", 'modes="car"/>', link_end)
    return read_network(Source(grid.folder / "network.xml"))


def test_streets_and_restrictions_survive_a_kept_scenario(grid, described, tmp_path):
    written = Source(write_network(described, tmp_path / "described.xml.gz"))
    scenario = read_scenario(Source(grid.folder), sample_share=1, network=written)
    plans_writer = partial(write_plans, scenario.population, scenario.roads)
    kept = read_scenario(Source(write_scenario(scenario, tmp_path / "kept", plans_writer))).roads

    assert kept.turn_restrictions == described.turn_restrictions
    table = kept.street_table()
    assert table.equals(described.street_table())
    assert table.iloc[0].tolist() == [AWKWARD_NAME, 2**40 + 1, "primary", True, False]
    assert table["osm_id"].isna().sum() == len(kept) - 2


def test_a_character_that_xml_cannot_hold_is_dropped_from_a_name(described, tmp_path):
    described.name[0] = "High\x00\x0b Street"
    written = write_network(described, tmp_path / "described.xml.gz")
    assert read_network(Source(written)).name[0] == "High Street"


@pytest.mark.parametrize(
    ("attributes", "on_element", "expected"),
    [
        ({"origid": "42", "type": "primary"}, "", (42, "primary", False)),
        ({"origid": "-42#1", "type": "highway.trunk_link"}, "", (42, "trunk_link", False)),
        ({}, 'origid="42" type="residential"', (42, "residential", False)),
        ({"origid": "42", "type": "17"}, "", (NO_OSM_ID, "", False)),  # As from Visum.
        ({"osm:way:id": "42", "osm:way:tunnel": "yes"}, "", (42, "", True)),
        ({"osm:way:id": "x", "osm:way:tunnel": "building_passage"}, "", (NO_OSM_ID, "", False)),
    ],
)
def test_other_tools_attributes_are_read(grid, attributes, on_element, expected):
    network = with_attributes(grid, attributes, on_element)
    assert (network.osm_id[0], network.highway[0], network.tunnel[0]) == expected


def test_a_restriction_that_leads_out_of_the_network_is_left_out(grid):
    network = with_attributes(grid, {"disallowedNextLinks": '{"car":[["gone"],["01-11"]]}'})
    assert network.turn_restrictions == (TurnRestriction(0, (network.find("01-11"),)),)


@pytest.mark.parametrize("text", ["left", "[]", '{"car":["01-11"]}', '{"car":1}'])
def test_a_damaged_restriction_is_refused(grid, text):
    with pytest.raises(InputError, match=r"link 00-01.*disallowedNextLinks must list"):
        with_attributes(grid, {"disallowedNextLinks": text})


def test_a_scenario_that_the_first_release_stored_opens_whole():
    scenario = read_scenario(Source(STORED))
    network = scenario.roads
    assert (len(network), network.crs.to_epsg(), scenario.sample_share) == (72, 32631, 0.1)
    assert len(scenario.population) == 30
    assert not network.turn_restrictions
    assert network.street_table()["osm_id"].isna().all()
    assert np.all(network.name == "")


@pytest.mark.slow
def test_the_jar_of_2019_loads_streets_and_restrictions(grid, described, jar, tmp_path):
    written = Source(write_network(described, tmp_path / "described.xml.gz"))
    scenario = read_scenario(Source(grid.folder), sample_share=1, network=written)
    outcome = Matsim(Jar(jar, 1000), tmp_path)(scenario, (), 0, 1, lambda share: None)
    assert outcome.run.day.arrived.tolist() == [True, True]
