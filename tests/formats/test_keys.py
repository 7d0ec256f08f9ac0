"""Every key of a source is used, or refused by name."""

import numpy as np
import pytest
from pyproj import CRS

from tests.heat import write_tif
from urbanloom.city.people import read_people
from urbanloom.errors import InputError
from urbanloom.formats.rasters.reading import read_raster
from urbanloom.formats.source import Source
from urbanloom.routing.walking.places import read_places
from urbanloom.spatial.grids import Grid

HOMES = "name,lon,lat,population\nA,0.001,0.001,5\n"


@pytest.fixture
def homes(tmp_path):
    (tmp_path / "homes.csv").write_text(HOMES)
    return tmp_path / "homes.csv"


def read_wholly(read, source):
    read(source)
    source.refuse_unused()


@pytest.mark.parametrize(
    "keys",
    [
        {"band": 1},
        {"sheet": "Homes"},
        {"layer": "roads"},
        {"timezone": "UTC"},
        {"day_first": False},
        {"mend_dates": True},
        {"scale": 1000},
        {"unit": "ppb"},
        {"columns": {"wieght": "population"}},
    ],
)
def test_a_key_that_a_table_of_places_has_no_use_for(homes, keys):
    with pytest.raises(
        InputError, match=f"homes.csv: the key {next(iter(keys))}.* has no use here"
    ):
        read_wholly(read_places, Source(homes, **keys))


@pytest.mark.parametrize(
    "keys", [{"column": "a"}, {"x": "a"}, {"decimal": ","}, {"encoding": "cp1252"}]
)
def test_a_key_that_a_raster_has_no_use_for(tmp_path, keys):
    raster = write_tif(tmp_path / "r.tif", np.ones((2, 2), "float32"), 10)
    with pytest.raises(InputError, match=f"the key {next(iter(keys))} has no use here"):
        read_wholly(read_raster, Source(raster, **keys))


def test_keys_that_are_used_pass(homes):
    keys = {"x": "lon", "y": "lat", "crs": "EPSG:4326", "column": "population", "scale": 10}
    source = Source(homes, **keys, columns={"id": "name"}, keep={"name": ["a"]}, missing=["-1"])
    assert read_places(source).weight.tolist() == [50]
    source.refuse_unused()


def test_scale_multiplies_people_without_column(homes):
    grid = Grid.within(np.zeros(2), np.full(2, 500), CRS.from_epsg(3857), 100)
    assert read_people(Source(homes, scale=1000), grid).sum() == 5000


def test_the_platform_refuses_a_key_each_time_it_is_given(city, homes):
    for _ in range(2):
        with pytest.raises(InputError, match="the key timezone has no use here"):
            city.call(
                "air.Average",
                measurements={"file": homes, "column": "population", "timezone": "UTC"},
            )
