import json
import shutil
import time

import geopandas as gpd
import numpy as np
import pytest
import shapely

from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.writers import write_vectors
from urbanloom.spatial.crs import WGS84, metric_crs

LONLAT = np.array([[-8.61, 41.14], [-8.6, 41.15]])
POINTS = gpd.GeoDataFrame({"name": ["a", "b"]}, geometry=shapely.points(LONLAT), crs=4326)


def lonlat(path, **keys):
    return shapely.get_coordinates(read_features(Source(path, **keys)).to(WGS84))


@pytest.mark.parametrize("suffix", ["gpkg", "geojson", "shp", "shp.zip", "parquet"])
@pytest.mark.parametrize("epsg", [4326, 3763, 3035])
def test_each_format_in_any_crs(tmp_path, suffix, epsg):
    frame, path = POINTS.to_crs(epsg), tmp_path / f"in.{suffix}"
    frame.to_parquet(path) if suffix == "parquet" else frame.to_file(path)
    np.testing.assert_allclose(lonlat(path), LONLAT, atol=1e-7)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("lat,lon\n41.14,-8.61\n41.15,-8.6", {}),
        ("Y,Longitude,LATITUDE\n5,-8.61,41.14\n7,-8.6,41.15", {}),
        ("x;y\n-8,61;41,14\n-8,6;41,15", {}),
        ("e,n\n-8.61,41.14\n-8.6,41.15", {"x": "e", "y": "n"}),
        ('id,shape\n1,"POINT (-8.61 41.14)"\n2,point(-8.6 41.15)', {}),
        ("easting,northing\n-958460.816,5033014.126\n-957347.621,5034492.39", {"crs": "EPSG:3857"}),
    ],
)
def test_a_table_with_coordinates_serves_as_points(tmp_path, text, keys):
    (tmp_path / "in").write_text(text)
    np.testing.assert_allclose(lonlat(tmp_path / "in", **keys), LONLAT, atol=1e-4)


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("x,y\n532000,4554000", {}, "Give its crs"),
        ("x,y\n532000,4554000", {"crs": "EPSG:0"}, "not a known crs"),
        ("lat,lon\n-122.6,45.5", {}, "row 2: .*swapped"),
        ("lat,lon\n4554000,532000", {}, "If they are metres"),
        ("lat,lon\n41,-8\n,-8", {}, "row 3: it has no coordinates"),
        ("a,POINT (1 2)\nb,POINT (3 4)", {}, "no header"),
        ("a,b\n1,2", {}, "no columns of coordinates"),
        ('a,b\n1,"POINT (1 2"', {}, "not valid WKT"),
        ('{"type": "FeatureCollection", "features": [', {}, "cut short"),
        ('<OGRVRTDataSource><OGRVRTLayer name="a"/></OGRVRTDataSource>', {}, "XML"),
    ],
)
def test_a_place_that_is_wrong_or_unclear(tmp_path, text, keys, message):
    (tmp_path / "in").write_text(text)
    with pytest.raises(InputError, match=message):
        lonlat(tmp_path / "in", **keys)


def test_layers_are_picked_by_name(tmp_path):
    (folder := tmp_path / "shapes").mkdir()
    for layer, rows in (("one", POINTS[:1]), ("two", POINTS)):
        rows.to_file(tmp_path / "in.gpkg", layer=layer)
        rows.to_file(folder / f"{layer}.shp")
    for path in (
        tmp_path / "in.gpkg",
        shutil.make_archive(str(tmp_path / "in"), "zip", folder),
        folder,
    ):
        with pytest.raises(InputError, match=r"Pick one with layer"):
            lonlat(tmp_path / path)
        assert len(lonlat(tmp_path / path, layer="TWO")) == 2


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "shp.zip", "parquet"])
def test_a_truncated_layer(tmp_path, suffix):
    path = tmp_path / f"in.{suffix}"
    POINTS.to_parquet(path) if suffix == "parquet" else POINTS.to_file(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.7)])
    with pytest.raises(InputError, match=rf"^in\.{suffix}: .*cut short"):
        lonlat(path)


@pytest.mark.parametrize(
    ("lost", "message"), [("shx", r"needs its \.shx"), ("prj", "Give its crs")]
)
def test_a_shapefile_without_a_sidecar(tmp_path, lost, message):
    POINTS.to_crs(3763).to_file(tmp_path / "in.shp")
    (tmp_path / f"in.{lost}").unlink()
    with pytest.raises(InputError, match=message):
        lonlat(tmp_path / "in.shp")


def test_a_line_outranks_the_coordinates_of_its_middle(tmp_path):
    (tmp_path / "in").write_text(
        'lat,lon,shape\n41.145,-8.605,"LINESTRING (-8.61 41.14, -8.6 41.15)"'
    )
    np.testing.assert_allclose(lonlat(tmp_path / "in"), LONLAT)
    assert len(lonlat(tmp_path / "in", x="lon", y="lat")) == 1


def test_a_bare_geojson_geometry(tmp_path):
    (tmp_path / "in").write_text(json.dumps({"type": "Point", "coordinates": [-8.61, 41.14]}))
    assert lonlat(tmp_path / "in").tolist() == [[-8.61, 41.14]]


@pytest.mark.parametrize(
    ("given", "used"), [(4326, 32629), (3857, 32629), (3035, 32629), (3763, 3763)]
)
def test_lengths_are_measured_in_true_metres(given, used):
    frame = POINTS.to_crs(given)
    assert metric_crs(frame.get_coordinates().to_numpy(), frame.crs).to_epsg() == used


def test_a_geopackage_holds_no_clock_time(tmp_path):
    first = write_vectors(POINTS, tmp_path / "out").read_bytes()
    time.sleep(0.01)
    assert write_vectors(POINTS, tmp_path / "out").read_bytes() == first


def test_real_zipped_layers(shared):
    air = shared / "data/air"
    assert len(lonlat(air / "bradford/NO2_sites.zip")) == 48
    assert len(lonlat(air / "manchester/GMDiffusionTubes.gpkg.zip")) == 318
