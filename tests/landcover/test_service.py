import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from pyproj import Transformer
from rasterio.enums import ColorInterp
from rasterio.features import shapes
from sklearn.metrics import cohen_kappa_score

from tests.heat import CRS, NORTH, WEST, read_tif, write_tif
from tests.imagery import SCENE_CLASSES, scene
from tests.servers import urbanloom
from urbanloom.errors import InputError

IMAGE, CODES = scene(1)
NAMES = np.array(["", *SCENE_CLASSES])


def write(path, values, **options):
    return write_tif(path, values, 1, **options)


@pytest.fixture(scope="module")
def trained(city, tmp_path_factory):
    folder, (image, codes) = tmp_path_factory.mktemp("scene"), scene(0)
    example = {
        "image": write(folder / "image.tif", image),
        "labels": write(folder / "labels.tif", codes),
    }
    return city.call("landcover.Train", examples=[example], classes=SCENE_CLASSES)


@pytest.fixture
def classify(city, trained, fetch):
    def classify(image, model=trained, **options):
        done = city.call("landcover.Classify", model=model.model.id, image=image, **options)
        names = np.array(["", *sorted(done.legend, key=done.legend.get)])
        return done, names[read_tif(fetch(done.land_cover))[0]]

    return classify


def test_a_map_with_its_confidence_objects_and_doubts(classify, fetch, tmp_path):
    done, names = classify(
        write(tmp_path / "image.tif", IMAGE), write_objects=True, uncertain_count=5
    )
    assert (names == NAMES[CODES]).mean() > 0.98
    assert not done.warnings
    assert done.area_ha["tree"] == pytest.approx((names == "tree").sum() / 1e4)
    assert read_tif(fetch(done.confidence)).mean() / 100 == pytest.approx(
        done.mean_confidence, abs=0.005
    )
    with rasterio.open(fetch(done.land_cover)) as file:
        assert file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert file.colormap(1)[done.legend["tree"]] == (35, 110, 60, 255)
    objects, uncertain = fetch(done.objects), fetch(done.uncertain)
    assert (
        objects.area.groupby(objects["class"]).sum().to_dict()
        == pd.Series(names.ravel()).value_counts().to_dict()
    )
    assert len(uncertain) == 5
    joined = uncertain.sjoin(objects)
    assert (joined["predicted"] == joined["class_right"]).all()
    assert joined["confidence_left"].iloc[0] == objects["confidence"].min()


@pytest.mark.slow
def test_a_folder_of_tiles_gives_the_whole_images_map_on_any_workers(
    classify, city, trained, fetch, tmp_path
):
    whole, names = classify(write(tmp_path / "whole.tif", IMAGE))
    (folder := tmp_path / "tiles").mkdir()
    for left, right in ((0, 100), (100, 230), (230, 320)):
        write(folder / f"{320 - left}.tif", IMAGE[..., left:right], corner=(WEST + left, NORTH))
    tiled, tiled_names = classify(folder, tile_px=128, write_objects=True)
    assert (tiled_names == names).all()
    assert fetch(tiled.objects).area.sum() == CODES.size
    assert tiled.mean_confidence == pytest.approx(whole.mean_confidence)
    arguments = [
        "--model",
        fetch(trained.model),
        "--image",
        folder,
        "--tile-px",
        128,
        "--out",
        tmp_path / "out",
    ]
    done = urbanloom(
        "landcover", "Classify", *arguments, home=tmp_path / "home", URBANLOOM_WORKERS="1"
    )
    assert done.returncode == 0, done.stderr
    assert (
        next((tmp_path / "out").rglob("land_cover.tif")).read_bytes()
        == fetch(tiled.land_cover).read_bytes()
    )


def test_tiles_far_apart_make_a_sparse_map(city, trained, tmp_path):
    (folder := tmp_path / "tiles").mkdir()
    for step in (0, 70_000):
        write(folder / f"{step}.tif", IMAGE, corner=(WEST + step, NORTH - step))
    assert (
        city.call("landcover.Classify", model=trained.model.id, image=folder).pixels
        == 2 * CODES.size
    )


@pytest.mark.parametrize("kind", ["nodata", "nan", "alpha", "infrared called alpha", "16 bits"])
def test_no_data_gets_no_class(classify, tmp_path, kind):
    blank = np.zeros(CODES.shape, bool)
    blank[:70, :150] = kind not in ("infrared called alpha", "16 bits")
    values = {
        "nodata": IMAGE * ~blank,
        "nan": np.where(blank, np.nan, IMAGE).astype(np.float32),
        "alpha": np.concatenate([IMAGE, 255 * ~blank[None]]).astype(np.uint8),
        "16 bits": IMAGE.astype(np.uint16) * 256,
    }.get(kind, IMAGE)
    image = write(tmp_path / "image.tif", values, nodata=0 if kind == "nodata" else None)
    with rasterio.open(image, "r+") as file:
        file.colorinterp = [
            *file.colorinterp[:-1],
            ColorInterp.alpha if "alpha" in kind else ColorInterp.undefined,
        ]
    if kind == "16 bits":
        with pytest.raises(InputError, match=r"another bit depth, give about scale = 0\.00"):
            classify(image)
    names = classify({"file": image, "scale": 1 / 256 if kind == "16 bits" else 1}, tile_px=192)[1]
    assert ((names == "") == blank).all()
    assert (names == NAMES[CODES])[~blank].mean() > 0.98


@pytest.mark.parametrize("kind", ["polygons", "points"])
@pytest.mark.slow
def test_vector_labels_in_another_crs_on_a_16_bit_image(city, classify, tmp_path, kind):
    image, codes = scene(0)
    with rasterio.open(path := write(tmp_path / "image.tif", image.astype(np.uint16) * 16)) as file:
        transform = file.transform
    if kind == "polygons":
        rows = [
            (shapely.geometry.shape(shape), NAMES[int(code)])
            for shape, code in shapes(codes, transform=transform)
        ]
    else:
        cells = [(row, column) for row in range(10, 256, 25) for column in range(10, 320, 25)]
        rows = [
            (shapely.Point(transform @ (x + 0.5, y + 0.5)), f" {NAMES[codes[y, x]].title()}")
            for y, x in cells
        ]
    gpd.GeoDataFrame(rows, columns=["geometry", "Class"], crs=CRS).to_crs(4326).to_file(
        labels := tmp_path / "labels.gpkg"
    )
    options = {"features": "thesis", "compare": True} if kind == "points" else {}
    model = city.call("landcover.Train", examples=[{"image": path, "labels": labels}], **options)
    assert model.accuracy > 0.95 > 0.5 > model.baseline_accuracy
    assert (
        classify(write(tmp_path / "new.tif", IMAGE.astype(np.uint16) * 16), model)[1]
        == NAMES[CODES]
    ).mean() > 0.97


def test_an_image_unlike_the_training_is_called_so(classify, tmp_path):
    done, _ = classify(write_tif(tmp_path / "odd.tif", 255 - IMAGE, 3))
    assert done.unlike_share > 0.9
    assert [
        "Its cells are 3 m" in done.warnings[0],
        "unlike what the model" in done.warnings[1],
    ] == [True, True]


def test_bad_input_is_named(city, classify, tmp_path):
    image = write(tmp_path / "image.tif", IMAGE)
    for labels, message in {
        write(
            tmp_path / "far.tif", CODES, corner=(WEST + 9000, NORTH)
        ): "no label lies on image.tif",
        write(tmp_path / "zero.tif", CODES - 1): "If it means no label",
        write(tmp_path / "one.tif", CODES * 0 + 1): "two classes or more",
        image: "it has 4 bands",
    }.items():
        with pytest.raises(InputError, match=message):
            city.call("landcover.Train", examples=[{"image": image, "labels": labels}])
    with pytest.raises(
        InputError, match="it has 3 bands, but red, green, blue, infrared are needed"
    ):
        classify(write(tmp_path / "rgb.tif", IMAGE[:3]))
    with pytest.raises(InputError, match="no pixel of it has data"):
        classify(write(tmp_path / "blank.tif", IMAGE * np.float32("nan")))


def test_segments_nest_and_follow_the_scale(city, fetch, tmp_path):
    image = write(tmp_path / "image.tif", IMAGE)
    done = city.call("landcover.Segment", image=image, write_objects=True)
    ids, objects = read_tif(fetch(done.segments)), fetch(done.objects)
    assert (
        list(done.counts)
        == [len(np.unique(level)) for level in ids]
        == sorted(done.counts, reverse=True)
    )
    assert set(map(tuple, ids.reshape(3, -1).T)) == set(
        map(tuple, objects[["object", "parent", "grandparent"]].to_numpy())
    )
    assert (
        len(objects)
        == done.counts[0]
        > city.call("landcover.Segment", image=image, scale=9 * done.scale).counts[0]
    )


def test_area_estimates_match_olofssons_example(city, fetch, tmp_path):
    """Olofsson et al. (2014), section 5: its sample, and the areas that it arrives at."""
    sample = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
    codes = (
        np.repeat([1, 2, 3, 4], [20, 15, 320, 645]).astype(np.uint8)[:, None].repeat(1000, axis=1)
    )
    mapped, true = (np.repeat(index.ravel(), sample.ravel()) for index in np.indices(sample.shape))
    x, y = (
        WEST + 30 * np.arange(len(true)) + 15,
        NORTH - 30 * np.array([0, 20, 35, 355])[mapped] - 15,
    )
    pd.DataFrame({"x": x, "y": y, "class": true + 1}).to_csv(tmp_path / "sample.csv", index=False)
    cover = write_tif(tmp_path / "map.tif", codes, 30)
    done = city.call(
        "landcover.Assess", land_cover=cover, labels={"file": tmp_path / "sample.csv", "crs": CRS}
    )
    classes = fetch(done.classes)
    assert 10 * classes["adjusted_ha"].to_numpy() == pytest.approx(
        [21_158, 11_686, 285_770, 581_386], abs=1
    )
    assert 10 * (classes["high_ha"] - classes["adjusted_ha"]).to_numpy() == pytest.approx(
        [6158, 3756, 15_510, 16_282], abs=1
    )
    assert (done.adjusted_accuracy, done.adjusted_accuracy_high) == pytest.approx(
        (0.947, 0.965), abs=0.001
    )
    assert done.kappa == pytest.approx(cohen_kappa_score(true, mapped))


def test_shares_within_polygons(city, classify, tmp_path):
    done, names = classify(write(tmp_path / "image.tif", IMAGE))
    boxes = [shapely.box(WEST + 10, NORTH - 90, WEST + 400, NORTH - 20), shapely.box(0, 0, 9, 9)]
    gpd.GeoDataFrame({"name": ["park", "far"]}, geometry=boxes, crs=CRS).to_file(
        tmp_path / "areas.gpkg"
    )
    corners = Transformer.from_crs(CRS, 4326, always_xy=True).itransform(boxes[0].exterior.coords)
    outline = {"points": [{"lon": lon, "lat": lat} for lon, lat in corners]}
    request = {
        "land_cover": done.land_cover.id,
        "areas": tmp_path / "areas.gpkg",
        "outlines": [outline],
    }
    park, far, drawn = city.call("landcover.Summarise", **request).areas
    assert dict(park.shares) == pytest.approx(
        pd.Series(names[20:90, 10:].ravel()).value_counts(normalize=True).to_dict()
    )
    assert (park.name, park.mapped_ha, park.area_ha) == (
        "park",
        pytest.approx(2.17),
        pytest.approx(2.73),
    )
    assert (drawn.name, drawn.shares, far.mapped_ha, dict(far.shares)) == ("3", park.shares, 0, {})
