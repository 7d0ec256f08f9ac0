import gzip
import json
from functools import partial

import pyarrow as pa
import pytest

from tests.scenarios import commuter, module, parameters, person
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.mobility.engine.run import simulate
from urbanloom.mobility.engine.support import refuse_unimplemented
from urbanloom.mobility.formats.config import read_config
from urbanloom.mobility.formats.facilities import read_facilities
from urbanloom.mobility.formats.network import read_network
from urbanloom.mobility.formats.plans_writer import write_plans
from urbanloom.mobility.formats.schedule import read_schedule
from urbanloom.mobility.scenario import read_scenario, write_scenario

LINK = '<link id="00-10" from="00" to="10" length="200" freespeed="10"'


def score(scenario):
    return simulate(scenario, iterations=0, seed=1)[0].iterations["mean_score"][0]


@pytest.mark.parametrize(("ending", "codec"), [(".gz", "gzip"), (".zst", "zstd"), (".bz2", "bz2")])
def test_packed_files_read_the_same(grid, ending, codec):
    plain = score(grid.read())
    for path in list(grid.folder.iterdir()):
        with pa.output_stream(f"{path}{ending}", compression=codec) as file:
            file.write(path.read_bytes())
        path.unlink()
    assert score(grid.read()) == plain
    packed = grid.folder / f"plans.xml{ending}"
    packed.write_bytes(packed.read_bytes()[:-30])
    with pytest.raises(InputError, match="cut short"):
        grid.read()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (
            "network.xml",
            LINK,
            LINK.replace('"10" length', '"nowhere" length'),
            "link 00-10: its node nowhere is not in",
        ),
        (
            "network.xml",
            LINK,
            LINK.replace('speed="10"', 'speed="0"'),
            "link 00-10: its freespeed is 0",
        ),
        ("network.xml", LINK, LINK.replace('"200"', '"2,5"'), r"line \d+: '2,5' is not a number"),
        (
            "network.xml",
            LINK,
            LINK.replace(' length="200"', ""),
            "the attribute 'length' is missing",
        ),
        ("network.xml", LINK, LINK.replace("00-10", "00-01"), "another link has the same id"),
        ("network.xml", "</network>", "", "cut short"),
        ("network.xml", '.dtd">', '.dtd" [<!ENTITY a "b">]>', "declares an XML entity"),
        ("plans.xml", "40-50", "99", r"plans.xml, line \d+: link 99 is not in the network"),
        (
            "plans.xml",
            ' end_time="17:00:00"',
            "",
            "person a: the activity work has neither an end time nor a duration",
        ),
        (
            "plans.xml",
            'link="40-50"',
            'link="40-50" x="inf" y="0"',
            "'inf' is not a number of ordinary size",
        ),
        ("plans.xml", "17:00:00", "5pm", "'5pm' is not a time"),
        ("plans.xml", '<leg mode="car"/>', "", "two activities with no leg"),
        ("plans.xml", 'link="40-50"', 'facility="f"', "facility f is not among the facilities"),
        ("plans.xml", 'link="40-50"', 'x="3.0" y="45.1"', "one coordinate system"),
        (
            "plans.xml",
            '"car"/>',
            '"car"><route>00-10 20-30 40-50</route></leg>',
            "link 20-30 does not begin where",
        ),
        (
            "plans.xml",
            '"car"/>',
            '"car"><route>00-10 10-20</route></leg>',
            "ends on link 10-20, which is not its",
        ),
        (
            "plans.xml",
            '"car"/>',
            '"car"><route>00-10 x</route></leg>',
            "person a: link x is not in the network",
        ),
        ("plans.xml", '"car"/>', '"kayak"/>', "no teleportedModeParameters.* for 'kayak'"),
        ("plans.xml", '"work"', '"nap"', "no activityParams.* for 'nap'"),
        (
            "config.xml",
            '"plans.xml"',
            '"../../other.xml"',
            r"names the file \.\./\.\./other\.xml\. Give it as plans",
        ),
        (
            "config.xml",
            '"plans.xml"',
            '"network.xml"',
            "begins with <network>, but MATSim's <population>",
        ),
        ("config.xml", "EPSG:32631", "WGS84", "are not metres"),
        (
            "config.xml",
            '"12:00:00"',
            '"long"',
            "typicalDuration must be a number or a time, not 'long'",
        ),
    ],
)
def test_a_fault_is_named_before_anything_runs(grid, name, old, new, message):
    grid.edit(name, old, new)
    with pytest.raises(InputError, match=message):
        score(grid.read())


def test_an_activity_that_cars_cannot_leave_is_named(grid):
    grid.edit("network.xml", "</nodes>", '<node id="end" x="499999" y="5000000"/></nodes>')
    grid.edit(
        "network.xml",
        "</links>",
        '<link id="dead" from="00" to="end" length="1" freespeed="1" capacity="1" permlanes="1"/>'
        "</links>",
    )
    grid.plans([commuter("a", "00-10", "dead")])
    with pytest.raises(
        InputError, match="person a: the activity work is on link dead, which is cut off"
    ):
        grid.read()


def test_the_sample_share_is_never_guessed(grid):
    with pytest.raises(InputError, match="Give sample_share"):
        grid.read(sample_share=None)


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        (module("qsim", linkDynamics="PassingQ"), "qsim.linkDynamics = PassingQ"),
        (module("qsim", flowCapacityFaktor=0.1), "qsim.flowCapacityFaktor = 0.1"),
        (module("roadpricing", tollLinksFile="tolls.xml"), "roadpricing.tollLinksFile"),
        (module("scoring", fractionOfIterationsToStartScoreMSA=0.8), "ScoreMSA"),
        (
            module("strategy", parameters("strategysettings", strategyName="Teleport", weight=1)),
            "the strategy Teleport",
        ),
        (module("network", inputChangeEventsFile="plans.xml"), "timeVariantNetwork is not true"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(grid, setting, named):
    grid.config(setting)
    with pytest.raises(InputError, match=named):
        score(grid.read())


def test_the_papers_config_is_refused_with_all_that_it_needs(shared):
    with pytest.raises(InputError) as refusal:
        refuse_unimplemented(
            read_config(Source(shared / "data/mobility/bilbao-design/config.xml.gz")), []
        )
    for setting in ("kinematicWaves", "PassingQ", "vehiclesSource"):
        assert setting in str(refusal.value)


def test_sioux_falls_facilities_and_schedule_are_read(shared):
    folder = shared / "data/mobility/siouxfalls-2014"
    roads = read_network(Source(folder / "Siouxfalls_network_PT.xml.gz"))
    text = gzip.decompress((folder / "Siouxfalls_facilities.xml.gz").read_bytes())
    assert len(
        read_facilities(Source(folder / "Siouxfalls_facilities.xml.gz"), roads).places
    ) == text.count(b"<facility ")
    services = read_schedule(Source(folder / "Siouxfalls_transitSchedule.xml.gz"), roads).services
    assert len(services) == 10
    assert all(service.along_m[-1] > service.along_m[0] for service in services)


def test_an_activity_at_a_facility_is_where_the_facility_is(grid):
    expected = score(grid.read())
    grid.write("facilities.xml", "facilities", "", '<facility id="office" linkId="40-50"/>')
    grid.edit("plans.xml", 'link="40-50"', 'facility="office"')
    assert score(grid.read(facilities=Source(grid.folder / "facilities.xml"))) == expected


def test_the_legs_of_one_trip_are_one_trip(grid):
    expected = score(grid.read())
    stage = '<activity type="car interaction" link="00-10" max_dur="0"/>'
    grid.edit(
        "plans.xml",
        '<leg mode="car"/>',
        f'<leg mode="walk"/>{stage}<leg mode="car"/>{stage}<leg mode="walk"/>',
    )
    assert score(grid.read()) == expected


def test_a_kept_scenario_holds_every_plan_and_goes_on_where_it_stopped(grid, tmp_path):
    names = ["&lt;a&amp;&quot;b&quot;&gt;", *range(60)]
    grid.plans(
        [
            *(commuter(name, "00-10", "40-50", note="é &amp; ü") for name in names),
            person("still", ("home", "00-10", None)),
        ]
    )
    grid.config(strategies={"ChangeExpBeta": 1, "SubtourModeChoice": 1, "TimeAllocationMutator": 1})
    scenario = grid.read()
    run, learnt = simulate(scenario, iterations=10, seed=1)
    folder = write_scenario(
        scenario, tmp_path / "kept", partial(write_plans, learnt, scenario.roads)
    )
    kept = read_scenario(Source(folder))
    assert (kept.sample_share, kept.population.ids[0]) == (0.5, '<a&"b">')
    assert kept.population.attributes == learnt.attributes
    assert kept.population.plans.count.tolist() == learnt.plans.count.tolist()
    again = simulate(kept, iterations=0, seed=1)[0]
    assert again.iterations["mean_score"][0] == pytest.approx(
        run.iterations["mean_score"][10], abs=1e-3
    )

    (folder / "scenario.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="format 2, but this release reads 1"):
        read_scenario(Source(folder))
