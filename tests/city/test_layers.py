"""The stack of layers, and changes of land cover on it."""

import geopandas as gpd
import numpy as np
import pytest
import shapely
from affine import Affine
from pyproj import CRS
from rasterio.windows import Window

from urbanloom.city.changes import Change
from urbanloom.city.cover_changes import apply_cover_changes
from urbanloom.city.layers import SHARE, Layer, LayerStack, open_stack, write_stack
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.spatial.grids import Grid
from urbanloom.spatial.rasterising import covered_shares

UTM = CRS.from_epsg(32632)
WEST = 500_000
NORTH = 5_500_000


def make_stack(grid=None):
    """Four cells by four of 100 m, all built. The last has no height."""
    grid = grid or Grid(Affine(100, 0, WEST, 0, -100, NORTH), UTM, (4, 4))
    height_m = np.full(grid.shape, 200, np.float32)
    height_m[-1, -1] = np.nan
    layers = {
        "tree": Layer(np.zeros(grid.shape, np.float32), SHARE),
        "built": Layer(np.ones(grid.shape, np.float32), SHARE),
        "height": Layer(height_m, "m"),
    }
    return LayerStack(grid, layers, {"tree": [1], "built": [2]})


@pytest.fixture
def change(tmp_path):
    def make(*shapes, **settings):
        """The shapes are in metres east and south of the grid's corner."""
        placed = gpd.GeoSeries(shapes, crs=UTM).affine_transform([1, 0, 0, -1, WEST, NORTH])
        placed.to_file(tmp_path / "place.gpkg")
        return Change("cover", Source(tmp_path / "place.gpkg"), settings=settings)

    return make


def test_stand_ins_stay_unknown_in_a_part_and_in_a_stored_stack(tmp_path):
    stack = make_stack().filled()
    write_stack(stack.part(Window(2, 2, 2, 2)), tmp_path)
    opened = open_stack(tmp_path)

    assert list(opened.layers) == ["tree", "built", "height"]
    assert opened.layers["height"].unit == "m"
    assert opened.values["height"].tolist() == [[200, 200], [200, 200]]
    assert opened.known.tolist() == [[True, True], [True, False]]
    assert opened.layers["tree"].known.all()
    assert opened.grid == stack.grid.part(Window(2, 2, 2, 2))
    assert opened.classes == stack.classes


def test_two_polygons_in_one_cell_add_up(change):
    stack = make_stack()
    parks = change(shapely.box(0, 0, 30, 100), shapely.box(50, 0, 100, 100), cover="tree")
    changed = apply_cover_changes(stack, [parks])

    assert changed.stack.values["tree"][0, 0] == pytest.approx(0.8)
    assert changed.stack.values["built"][0, 0] == pytest.approx(0.2)
    assert changed.share.sum() == pytest.approx(0.8)
    assert not stack.values["tree"].any()


@pytest.mark.parametrize(("settings", "share"), [({}, 0.2), ({"width_m": 60}, 0.6)])
def test_a_line_is_a_strip(change, settings, share):
    avenue = change(shapely.LineString([(0, 150), (300, 150)]), cover="tree", **settings)
    trees = apply_cover_changes(make_stack(), [avenue]).stack.values["tree"]
    assert trees[1].tolist() == pytest.approx([share, share, share, 0])
    assert trees.sum() == pytest.approx(3 * share)


def test_a_strip_is_as_wide_on_a_grid_in_degrees(change):
    grid = Grid(Affine(0.0002, 0, 8.999, 0, -0.0002, 49.654), CRS.from_epsg(4326), (40, 40))
    avenue = change(shapely.LineString([(0, 50), (300, 250)]), cover="tree")
    changed = apply_cover_changes(make_stack(grid), [avenue])
    assert changed.share.sum() * grid.cell_m2 == pytest.approx(20 * np.hypot(300, 200), rel=0.02)


@pytest.mark.parametrize(
    ("box", "settings", "message"),
    [
        ((0, 0, 100, 100), {"cover": "trees"}, "no class of land cover 'trees'. Did you mean"),
        ((0, 0, 100, 100), {"layers": {"tree": 1}}, "no layer 'tree'"),
        ((0, 0, 100, 100), {}, "needs a cover"),
        ((900, 0, 1000, 100), {"cover": "tree"}, "lies off the model's ground"),
        ((300, 300, 400, 400), {"cover": "tree"}, "covers none of the model's layers"),
        ((0, 0, 2, 2), {"cover": "tree"}, "too small"),
    ],
)
def test_a_change_that_cannot_be_made_is_refused(change, box, settings, message):
    with pytest.raises(InputError, match=message):
        apply_cover_changes(make_stack(), [change(shapely.box(*box), **settings)])


def test_shares_of_a_shape_over_several_tiles_match_its_exact_area():
    grid = Grid(Affine(1, 0, 0, 0, -1, 300), UTM, (300, 300))
    ring = shapely.Point(150, 150).buffer(140).difference(shapely.Point(150, 150).buffer(90))
    cells, shares = covered_shares(ring, grid)

    row = shapely.box(np.arange(300), 39, np.arange(300) + 1, 40)
    exact = shapely.area(shapely.intersection(row, ring))[cells[1]]
    assert shares[260 - cells[0].start] == pytest.approx(exact, abs=0.06)
    assert shares.sum() == pytest.approx(ring.area, rel=1e-4)
