"""On a town whose air is known."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from pyproj import Transformer

from tests.airs import SmokyTown, degrees, write_shapes
from tests.heat import read_tif
from urbanloom.errors import InputError

PLACES = np.random.default_rng(1).uniform(300, 3700, (300, 2))
EIGHT = datetime(2024, 5, 1, 8, tzinfo=UTC)


@pytest.fixture(scope="module")
def smoky(tmp_path_factory):
    return SmokyTown(tmp_path_factory.mktemp("smoky"))


@pytest.fixture(scope="module")
def trained(city, smoky):
    return city.call("air.Train", **smoky.inputs)


def sample(path, places, band=1):
    with rasterio.open(path) as file:
        project = Transformer.from_crs(4326, file.crs, always_xy=True).transform
        return np.ravel(
            list(file.sample([project(*degrees(*place).values()) for place in places], band))
        )


def test_queries_and_maps_agree_with_each_other_and_the_truth(city, smoky, trained, fetch):
    answer = city.call(
        "air.Predict", model=trained.model.id, points=[degrees(*place) for place in PLACES]
    )
    truth = smoky.truth(PLACES)
    mapped = city.call("air.Map", model=trained.model.id, cell_m=4, limits={"local": 25})
    assert np.sqrt(np.square(answer.value - truth).mean()) < 0.3 * truth.std()
    assert ((answer.low <= truth) & (truth <= answer.high)).mean() > 0.85
    assert np.abs(sample(fetch(mapped.concentration), PLACES) - answer.value).mean() < 0.15
    assert sample(fetch(mapped.uncertainty), PLACES) == pytest.approx(
        np.subtract(answer.high, answer.value), rel=0.15
    )
    assert (sample(fetch(mapped.applicable), PLACES) != answer.outside).mean() > 0.9
    assert mapped.people == pytest.approx(20_000, rel=0.02)
    assert mapped.people_above["local"] / 20_000 == pytest.approx((truth > 25).mean(), abs=0.08)
    coarse = city.call("air.Map", model=trained.model.id, cell_m=35)
    assert coarse.people == pytest.approx(20_000, rel=0.02)
    with pytest.raises(InputError, match="Point 2 is off the model's ground"):
        city.call("air.Predict", model=trained.model.id, points=[degrees(9, 9), degrees(9000, 9)])


def test_scenarios(city, smoky, trained, fetch, tmp_path):
    street = write_shapes(
        tmp_path / "street.gpkg", [shapely.LineString([(1600, 2000), (2400, 2000)])]
    )
    park = write_shapes(tmp_path / "park.gpkg", [shapely.box(1500, 1500, 2100, 1900)])
    closed = write_shapes(
        tmp_path / "closed.gpkg", smoky.streets, vehicles_per_day=smoky.traffic * ~smoky.high_street
    )
    schools = write_shapes(
        tmp_path / "schools.gpkg",
        shapely.points([(1900, 2015), (1800, 1700)]),
        name=["=kerb", "park"],
    )
    edits = [
        {"scenario": "closed", "area": street, "traffic_factor": 0},
        {"scenario": "new layer", "roads": closed},
        {"scenario": "tram", "area": street, "highway": "tertiary"},
        {"scenario": "trees", "area": park, "cover": "tree"},
        {"scenario": "lake", "area": park, "cover": "water"},
    ]
    done = city.call("air.CompareScenarios", model=trained.model.id, edits=edits, receptors=schools)
    change = read_tif(fetch(done.change))
    at = fetch(done.receptors).set_index(["scenario", "name"])["change"]
    kerb = np.array([[1900, 2015]])
    assert at["closed", "'=kerb"] == pytest.approx(
        (smoky.truth(kerb, smoky.traffic * ~smoky.high_street) - smoky.truth(kerb))[0], rel=0.25
    )
    assert at["closed", "'=kerb"] < at["tram", "'=kerb"] < -3
    assert at["new layer", "'=kerb"] == pytest.approx(at["closed", "'=kerb"], abs=0.5)
    assert np.nanmax(change[:3]) < 1e-3
    assert at["trees", "park"] < -1
    assert [effect.known for effect in done.scenarios] == [True] * 4 + [False]
    assert np.isnan(at["lake", "park"])
    assert (
        done.scenarios[0].people_above_after["eu_2030"]
        < done.scenarios[0].people_above_before["eu_2030"]
    )

    before = city.call("air.Map", model=trained.model.id)
    after = city.call("air.Map", model=trained.model.id, edits=edits[:1])
    whole = read_tif(fetch(after.concentration)) - read_tif(fetch(before.concentration))
    assert np.nansum(change[0]) == pytest.approx(np.nansum(whole), rel=0.001)
    assert change[0].size < whole.size / 2


def test_the_dose_over_a_day(city, trained, tmp_path):
    home, work = degrees(1900, 2100), degrees(1900, 2010)
    visits = [
        {"point": home, "time": EIGHT - timedelta(hours=8), "until": EIGHT, "indoor_factor": 0.5},
        {
            "point": work,
            "time": EIGHT + timedelta(minutes=6),
            "until": EIGHT + timedelta(hours=2, minutes=6),
        },
    ]
    points = [home, work, *(degrees(1900, south) for south in np.linspace(2010, 2100, 50))]
    at_home, at_work, *way = city.call("air.Predict", model=trained.model.id, points=points).value
    done = city.call("air.Expose", model=trained.model.id, visits=visits)
    assert done.hours == pytest.approx(10.1)
    assert done.dose == pytest.approx(
        0.6 * (4 * at_home + 2 * at_work) + 0.15 * np.mean(way), rel=0.001
    )
    pd.DataFrame([visit.pop("point") | visit for visit in map(dict, visits)]).to_csv(
        tmp_path / "day.csv", index=False
    )
    doubled = city.call(
        "air.Expose", model=trained.model.id, track=tmp_path / "day.csv", hourly_factors=[2] * 24
    )
    assert doubled.mean == pytest.approx(2 * done.mean)
    with pytest.raises(InputError, match="in its order"):
        city.call("air.Expose", model=trained.model.id, visits=visits[::-1])


@pytest.mark.slow
def test_the_thesis_pipeline(city, smoky, fetch, tmp_path):
    done = city.call(
        "air.Train",
        **smoky.inputs | {"classes": {"building": [1], "tree": [2], "grass": [3]}},
        method="thesis",
    )
    assert done.predictor_count == 243
    assert 0.4 < done.r2 < done.fitted_r2
    area = write_shapes(tmp_path / "area.gpkg", [shapely.box(1700, 1800, 2100, 2200)])
    mapped = city.call("air.Map", model=done.model.id, area=area, cell_m=5)
    places = [(1900, 2005), (1900, 2100)]
    kerb, garden = city.call(
        "air.Predict", model=done.model.id, points=[degrees(*place) for place in places]
    ).value
    assert sample(fetch(mapped.concentration), places) == pytest.approx([kerb, garden], abs=1e-3)
    assert kerb > garden + 5
    with pytest.raises(InputError, match="Scenarios need fixed signs"):
        city.call(
            "air.CompareScenarios", model=done.model.id, edits=[{"area": area, "cover": "tree"}]
        )


def test_an_osm_extract_alone_gives_predictors(city, smoky, fetch, tmp_path):
    nodes, ways = {}, []
    classes = {500: "residential", 3000: "tertiary", 9000: "secondary", 20_000: "primary"}
    tagged = [
        (street, "highway", classes[traffic])
        for street, traffic in zip(smoky.streets, smoky.traffic, strict=True)
    ]
    tagged += [
        (shapely.box(*200 * cell[::-1], *200 * cell[::-1] + 200), "landuse", "forest")
        for cell in np.argwhere(smoky.cover[10::20, 10::20] == 2)
    ]
    for number, (shape, key, value) in enumerate(tagged, 1):
        references = "".join(
            f'<nd ref="{nodes.setdefault(tuple(xy), len(nodes) + 1)}"/>'
            for xy in shapely.get_coordinates(shape)
        )
        ways.append(f'<way id="{number}">{references}<tag k="{key}" v="{value}"/></way>')
    points = [
        '<node id="{}" lon="{lon}" lat="{lat}"/>'.format(number, **degrees(*xy))
        for xy, number in nodes.items()
    ]
    points.append('<node id="99999" lon="{lon}" lat="{lat}">'.format(**degrees(1900, 2020)))
    points.append('<tag k="amenity" v="school"/><tag k="name" v="Hill"/></node>')
    (osm := tmp_path / "town.osm").write_text(f'<osm version="0.6">{"".join(points + ways)}</osm>')
    done = city.call(
        "air.Train", measurements=smoky.inputs["measurements"], roads=osm, land_cover=osm
    )
    assert done.r2 > 0.85
    assert "tree_100" in done.used
    assert "no counts" in done.warnings[0]
    edit = {
        "area": write_shapes(tmp_path / "zone.gpkg", [shapely.box(1590, 1990, 2410, 2010)]),
        "highway": "residential",
    }
    compared = city.call("air.CompareScenarios", model=done.model.id, edits=[edit], receptors=osm)
    (school,) = fetch(compared.receptors).itertuples()
    assert (school.name, school.kind, school.change < -3) == ("Hill", "school", True)
