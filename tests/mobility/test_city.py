import networkx as nx
import numpy as np
import pandas as pd
import pytest

from tests.scenarios import CRS, SOUTH, WEST
from tests.towns import way
from urbanloom.errors import InputError, LimitError
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.mobility.demand.fitting import fit
from urbanloom.mobility.demand.synthesis import synthesise
from urbanloom.mobility.osm_network import build_network

CAKEMAP = {
    **{
        f"{s}{a}_{a + 9 - (a == 16)}": f"Sex={n}, ageband4={a}-{a + 9 - (a == 16)}"
        for n, s in ((1, "m"), (2, "f"))
        for a in (16, 25, 35, 45, 55, 65)
    },
    **{f"X{name}": f"NSSEC8={name}" for name in (1.1, 1.2, 2, 3, 4, 5, 6, 7, 8)},
    "Car": "Car=1",
    "NoCar": "Car=2",
    "Other": "NSSEC8=97",
}


@pytest.fixture
def table(tmp_path):
    def table(name, text, **options):
        (tmp_path / name).write_text(text)
        return Source(tmp_path / name, **options)

    return table


def links(roads):
    figures = (
        roads.length_m.round(-1),
        (roads.speed_ms * 3.6).round(),
        roads.lanes,
        (roads.flow_per_s * 3600).round(),
    )
    return sorted(np.column_stack(figures).tolist())


def test_tags_give_direction_speed_and_lanes(town):
    ways = [
        way(
            (0, 0),
            (100, 0),
            highway="primary",
            maxspeed="30 mph",
            lanes="3",
            **{"lanes:forward": "2"},
        ),
        way((100, 0), (100, 100), highway="residential", oneway="yes"),
        way((0, 0), (100, 100), highway="tertiary", oneway="-1", maxspeed="PT:urban"),
        way((0, 0), (0, -100), highway="residential", motor_vehicle="no"),
        way((0, 0), (-100, 0), highway="footway"),
        way((100, 0), (500, 0), highway="residential", oneway="yes"),
    ]
    built = build_network(town.osm(ways))
    assert links(built.roads) == [
        [100, 30, 1, 600],
        [100, 48, 1, 1500],
        [100, 48, 2, 3000],
        [140, 50, 1, 600],
    ]
    assert built.dropped_km == pytest.approx(0.4, abs=0.01)
    forward = built.roads.lanes.argmax()
    assert (
        built.roads.xy[built.roads.head[forward], 0] > built.roads.xy[built.roads.tail[forward], 0]
    )


def test_like_ways_join_into_one_link_that_keeps_its_bends(town):
    ways = [
        way((0, 0), (100, 0), highway="residential"),
        way((100, 100), (100, 0), highway="residential"),
    ]
    roads = build_network(town.osm(ways)).roads
    assert links(roads) == [[200, 30, 1, 600]] * 2
    assert [len(shape.coords) for shape in roads.shapes] == [3, 3]


@pytest.mark.parametrize("extract", ["porto/porto-centre.osm.pbf", "porto-alegre/poa_osm.pbf"])
def test_a_real_city_is_strongly_connected(shared, extract):
    built = build_network(Source(shared / "data/streets" / extract))
    assert nx.is_strongly_connected(
        nx.DiGraph(zip(built.roads.tail, built.roads.head, strict=True))
    )
    assert built.dropped_km < 0.15 * built.roads.length_m.sum() / 1000


def test_fitting_reproduces_simpleworld(shared):
    sample, *totals = (
        read_table(Source(shared / f"data/mobility/ipf/simpleworld/{n}.csv"))
        for n in ("ind", "age", "sex")
    )
    expected = pd.read_csv(
        shared / "data/mobility/ipf/simpleworld/expected_weights.csv", index_col="id"
    )
    fitted = fit(sample, totals, {})
    assert fitted.weights()["weight"].to_numpy() == pytest.approx(
        expected.to_numpy().T.ravel(), abs=1e-9
    )
    assert not fitted.warnings()


def test_cakemaps_inconsistent_zones_are_reported(shared):
    sample, totals = (
        read_table(Source(shared / f"data/mobility/ipf/cakemap/{n}.csv.gz"))
        for n in ("ind", "cons")
    )
    fitted = fit(sample, [totals], CAKEMAP)
    assert (len(fitted.inconsistent), len(fitted.zones)) == (72, 124)
    assert "72 of 124 zones" in fitted.warnings()[0]
    with pytest.raises(InputError, match="not clear whom the column m16_24 counts"):
        fit(sample, [totals], {})


@pytest.mark.parametrize(
    ("totals", "message"),
    [
        ("zone,0-49,40+\nA,1,1", "row 3: this person is in 2 of the categories"),
        ("zone,0-9,10+\nA,1,1", "nobody in it is in the category 0-9"),
        ("zone,f,m\nA,1,-1", "count of 0 or more"),
        ("zone,f,m\nA,1,1\nA,1,1", "same zone"),
    ],
)
def test_totals_that_cannot_be_fitted_are_named(table, totals, message):
    with pytest.raises(InputError, match=message):
        fit(
            read_table(table("sample.csv", "age,sex\n20,f\n45,m")),
            [read_table(table("totals.csv", totals))],
            {},
        )


def test_whole_persons_meet_the_totals_and_go_where_the_matrix_says(grid, table):
    zones = Source(grid.areas(west=(-1, -1, 2.5, 6), east=(2.5, -1, 6, 6)), column="area")
    made = synthesise(
        grid.read().roads,
        sample=table("sample.csv", "age,sex\n10,f\n12,m\n30,f\n50,m\n40,m"),
        totals=[
            table("age.csv", "zone,0-15,16+\nwest,100,900\neast,300,100"),
            table("sex.csv", "zone,f,m,note\nEast,200,200,new\nwest,400,600,\nTotal,600,800,"),
        ],
        zones=zones,
        od=table("od.csv", "origin,destination,trips\nwest,east,10\neast,west,1\neast,east,0"),
        sample_share=0.5,
    )
    persons = made.persons
    plans = made.population.plans
    assert persons["zone"].value_counts().to_dict() == {"west": 500, "east": 200}
    assert (persons["group"] == "pupil").groupby(persons["zone"]).sum().to_dict() == pytest.approx(
        {"west": 50, "east": 150}, abs=2
    )
    assert ((persons["home_x"] < WEST + 500) == (persons["zone"] == "west"))[
        persons["home_x"] != WEST + 500
    ].all()
    working = (plans.steps[0]["activity"] == made.population.activities.index("work")) & (
        plans.steps[0]["x"] != WEST + 500
    )
    assert (
        (plans.steps[0]["x"] > WEST + 500) == (persons["zone"] == "west").to_numpy()[plans.person]
    )[working].all()


def test_the_six_groups_have_the_papers_activities_and_modes(grid):
    made = synthesise(grid.read().roads, residents=20_000, sample_share=0.5)
    steps = made.population.plans.steps[0]
    person = made.persons.iloc[made.population.plans.person]
    done = person.assign(activity=np.array(made.population.activities)[steps["activity"]]).groupby(
        "group"
    )
    assert done["activity"].agg(set).to_dict() == {
        **dict.fromkeys(["pupil", "older_pupil"], frozenset({"home", "education"})),
        "student": {"home", "education", "work", "leisure", "shopping", "other"},
        "worker": {"home", "work", "leisure", "shopping", "other"},
        "delivery_worker": {"home", "work"},
        "elderly": {"home", "leisure", "shopping", "other"},
    }
    modes = done["mode"].agg(set)
    assert modes["pupil"] == {"pt", "bike", "walk"}
    assert modes["delivery_worker"] == {"bike"}
    assert len(modes["worker"]) == 4
    assert done["age"].max()[["pupil", "older_pupil", "student", "worker"]].tolist() == [
        15,
        17,
        23,
        64,
    ]
    assert not (made.persons["mode"] == "car")[~made.persons["has_car"]].any()
    assert (np.diff(steps["end_s"])[~np.isnan(np.diff(steps["end_s"]))] > 0).all()
    assert len(made.persons) == 10_000
    assert len(made.assumptions) == 4


def test_gravity_draws_by_size_and_distance(grid, table):
    homes = "".join(
        f"{WEST + x},{SOUTH + y},home,1e-9\n"
        for x in range(0, 1001, 200)
        for y in range(0, 1001, 200)
    )
    schools = f"{WEST + 100},{SOUTH},school,1\n{WEST + 1000},{SOUTH},school,3\n"
    rows = f"x,y,use,weight\n{WEST},{SOUTH},home,1\n{schools}{homes}"
    buildings = table("buildings.csv", rows, crs=CRS)
    sample = table("sample.csv", "age\n10")
    steps = synthesise(
        grid.read().roads, sample=sample, buildings=buildings, residents=5000, sample_share=1
    ).population.plans.steps[0]
    odds = 3 * np.exp(-900 / 1200)
    assert (steps["x"][1::3] == WEST + 1000).mean() == pytest.approx(odds / (1 + odds), abs=0.02)


def test_osm_buildings_house_people_by_floor_area(town):
    def building(x, size, **tags):
        return way(
            (x, 10),
            (x + size, 10),
            (x + size, 10 + size),
            (x, 10 + size),
            (x, 10),
            highway="",
            **tags,
        )

    osm = town.osm(
        [
            way((0, 0), (300, 0), highway="residential"),
            building(0, 10, building="house"),
            building(200, 20, building="apartments"),
            building(100, 30, building="garages"),
        ]
    )
    homes = synthesise(
        build_network(osm).roads, buildings=osm, residents=5000, sample_share=1
    ).persons["home_x"]
    assert homes.value_counts(normalize=True).sort_index().tolist() == pytest.approx(
        [0.2, 0.8], abs=0.02
    )


def test_an_extract_with_hardly_any_buildings_is_refused(shared):
    osm = Source(shared / "data/streets/porto/porto-centre.osm.pbf")
    with pytest.raises(InputError, match="everyone would crowd"):
        synthesise(build_network(osm).roads, buildings=osm, sample_share=0.1)


def test_too_many_persons_are_refused_at_once(grid):
    with pytest.raises(LimitError, match="may have 1 to 5,000,000"):
        synthesise(grid.read().roads, residents=10**9, sample_share=1)
