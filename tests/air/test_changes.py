"""Map with a scenario's changes and new roads, on a town whose air is known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
import statsmodels.api as sm

from tests.airs import Here, SmokyTown, write_shapes
from tests.heat import CRS, NORTH, WEST, read_tif
from urbanloom.air.regression.fits import with_intercept
from urbanloom.air.regression.methods import METHODS
from urbanloom.air.regression.storage import read_model
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.spatial.crs import project

CELL_M = 20
STORED = Path(__file__).parents[1] / "stored/format1/air"


class Town(SmokyTown):
    """The town with its model, and its map as it is today."""

    def __init__(self, folder):
        super().__init__(folder)
        self.model = Here(folder).call("Train", **self.inputs).model.id
        self.today = self.map()
        self.park = write_shapes(folder / "park.gpkg", [shapely.box(500, 500, 1100, 900)])
        self.calmed = np.where(self.high_street, 5000, self.traffic)

    def map(self, **request):
        return Here(self.folder).call("Map", model=self.model, cell_m=CELL_M, **request)

    def roads(self, name, **columns):
        return write_shapes(self.folder / f"{name}.gpkg", self.streets, **columns)

    def park_of(self, name):
        return {"kind": "cover", "place": self.park, "cover": name}


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return Town(tmp_path_factory.mktemp("changes"))


def indicators(mapped):
    return pd.read_csv(mapped.indicators.id).set_index("title")


def sample(artifact, places):
    """A raster's values at places in metres east and south of the town's corner."""
    with rasterio.open(artifact.id) as file:
        xy = project(np.array(places) * (1, -1) + (WEST, NORTH), CRS, file.crs.to_wkt())
        return np.ravel(list(file.sample(xy)))


def test_todays_indicators(town):
    table = indicators(town.today)
    assert table["value"].to_dict() == pytest.approx(
        {
            "NO₂, mean over the map": np.nanmean(read_tif(town.today.concentration.id)),
            "NO₂, mean where people live": town.today.population_weighted_mean,
            "People above the EU's limit": town.today.people_above["eu"],
            "People above the EU's 2030 limit": town.today.people_above["eu_2030"],
            "People above the WHO's limit": town.today.people_above["who"],
        }
    )
    assert table["margin"].isna().all()
    assert not town.today.HasField("change_margin")


def test_changes_and_roads_give_the_map_that_edits_do(town):
    roads = town.roads("calmed", vehicles_per_day=town.calmed)
    changed = town.map(roads=roads, changes=[town.park_of("tree")])
    edited = town.map(edits=[{"roads": roads}, {"area": town.park, "cover": "tree"}])
    assert changed.edited
    assert changed.mean < town.today.mean
    np.testing.assert_array_equal(
        read_tif(changed.concentration.id), read_tif(edited.concentration.id)
    )


def test_the_margin_holds_the_true_change_and_is_zero_far_from_it(town):
    after = town.map(roads=town.roads("calmed", vehicles_per_day=town.calmed))
    places = np.random.default_rng(0).uniform((1600, 1900), (2400, 2100), (60, 2))
    true_change = town.truth(places, town.calmed) - town.truth(places)
    change = sample(after.concentration, places) - sample(town.today.concentration, places)
    margin = sample(after.change_margin, places)

    assert (np.abs(change - true_change) <= margin).mean() > 0.75
    assert margin.mean() < np.abs(change).mean() / 2
    assert sample(after.change_margin, [(200, 200), (3900, 3900)]).tolist() == [0, 0]

    # Errors that go opposite ways in different cells cancel in a mean.
    mean_margin = indicators(after)["margin"]["NO₂, mean over the map"]
    assert 0 < mean_margin < np.nanmean(read_tif(after.change_margin.id))


def test_chance_in_the_traffic_is_the_level_with_more_of_it(town):
    margin = np.where(town.high_street, 3000.0, 0)
    same = town.map(roads=town.roads("same", vehicles_per_day=town.traffic, vehicles_margin=margin))
    raised = town.map(roads=town.roads("raised", vehicles_per_day=town.traffic + margin))

    rise = read_tif(raised.concentration.id) - read_tif(town.today.concentration.id)
    assert not same.edited
    assert np.nanmax(rise) > 0.3
    np.testing.assert_allclose(read_tif(same.change_margin.id), rise, atol=1e-4)


def test_the_error_of_a_linear_change_is_that_of_statsmodels(town):
    sites = read_model(Source(Path(town.model))).sites
    fit = METHODS["escape"].learn(sites, 0)
    features = sites.features(fit.columns)
    errors = fit.change_errors(fit.scale(features[:1]), fit.scale(features[1:2]))

    results = sm.OLS(sites.values, with_intercept(features)).fit()
    contrast = results.t_test(np.append(0, features[1] - features[0]))
    assert np.linalg.norm(errors) == pytest.approx(contrast.sd.item())


@pytest.mark.parametrize(("cover", "why"), [("water", "too few sites"), ("industry", "no such")])
def test_what_the_model_has_not_learnt_is_left_out(town, cover, why):
    nothing = town.map(changes=[town.park_of(cover)])
    assert why in nothing.unknown[0]
    assert not nothing.edited
    assert not nothing.HasField("change_margin")
    assert indicators(nothing)["value"].isna().all()
    assert set(indicators(nothing)["basis"]) == set(nothing.unknown)

    part = town.map(changes=[town.park_of(cover), town.park_of("tree")])
    assert part.mean < town.today.mean
    assert indicators(part)["value"].notna().all()
    assert indicators(part)["basis"].str.contains(why).all()


def test_a_misspelt_class_and_an_unknown_edit_are_refused(town):
    with pytest.raises(InputError, match="Did you mean 'tree'"):
        town.map(changes=[town.park_of("trees")])
    with pytest.raises(InputError, match="effect of water is unknown"):
        town.map(edits=[{"area": town.park, "cover": "water"}])


def test_a_model_without_fixed_signs_cannot_tell(town):
    area = write_shapes(town.folder / "area.gpkg", [shapely.box(500, 500, 600, 600)])
    request = {"model": STORED / "thesis", "area": area, "changes": [town.park_of("tree")]}
    mapped = Here(town.folder).call("Map", **request)
    assert not mapped.HasField("change_margin")
    assert indicators(mapped)["value"].isna().all()
    assert indicators(mapped)["basis"].str.contains("need fixed signs").all()
