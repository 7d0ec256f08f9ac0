"""No name of a file or a layer bears on a result."""

import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import CRS

from tests import heat
from tests.airs import Here, write_shapes
from urbanloom.air.regression.land_use import LandUseSources, read_land_use
from urbanloom.errors import InputError
from urbanloom.formats.source import Source


def test_only_signs_and_the_standard_classes_fix_a_sign(tmp_path):
    roads = write_shapes(
        tmp_path / "roads.gpkg", shapely.linestrings([[(0, 0), (300, 300)]]), highway=["primary"]
    )
    raster = Source(
        heat.write_tif(tmp_path / "any.tif", np.tile([1, 2], (40, 20)).astype("uint8"), 10)
    )
    sources = LandUseSources(
        roads=Source(roads),
        land_cover=raster,
        classes={"tree": [1], "industrial_park": [2]},
        layers=dict.fromkeys(("wood_burning", "distance_to_road", "stoves"), raster),
        signs={"stoves": 1},
    )
    land_use = read_land_use(
        sources, np.array([[heat.WEST + 100, heat.NORTH - 100]]), CRS(heat.CRS), 10
    )
    assert land_use.signs == {
        "tree": -1,
        "industrial_park": 0,
        "wood_burning": 0,
        "distance_to_road": 0,
        "stoves": 1,
    }


def ready_table(path, predictors):
    stoves = np.arange(20.0)
    levels = 20 + stoves + np.random.default_rng(0).normal(0, 0.1, 20)
    pd.DataFrame({"value": levels} | dict.fromkeys(predictors, stoves)).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("name", ["wood_burning", "altitude"])
def test_a_ready_tables_column_may_raise_the_level_whatever_it_is_called(tmp_path, name):
    table = ready_table(tmp_path / "t.csv", predictors=[name])
    done = Here(tmp_path).call("Train", measurements=table, method="escape")
    assert list(done.used) == [name]
    assert done.r2 > 0.95
    assert f"signs gives none for {name}" in done.warnings[0]


@pytest.mark.parametrize("name", ["no2.csv", "tubes_db.csv"])
def test_a_files_name_gives_no_pollutant(tmp_path, name):
    (tmp_path / name).write_text("site,value\nA,60\nA,70\n")
    done = Here(tmp_path).call("Average", measurements=tmp_path / name)
    assert (done.pollutant, pd.read_csv(done.sites.id)["value"].item()) == ("", 65)


def test_classes_without_land_cover_are_refused(tmp_path):
    table = ready_table(tmp_path / "t.csv", predictors=["stoves"])
    with pytest.raises(InputError, match="classes has no use"):
        Here(tmp_path).call("Train", measurements=table, classes={"tree": [1]})
