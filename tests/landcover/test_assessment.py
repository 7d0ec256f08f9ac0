import numpy as np
import pytest

from tests.heat import CRS, NORTH, WEST, write_tif
from urbanloom.formats.source import Source
from urbanloom.landcover.assessment.accuracy import assess
from urbanloom.landcover.assessment.cover_map import open_cover

# Four by four cells of a hectare: class 1 in the west, and 2 in the east.
HALVES = np.repeat([[1, 1, 2, 2]], 4, axis=0).astype("uint8")


def assessed(tmp_path, labels, classes=None, **keys):
    if isinstance(labels, list):
        rows = "".join(f"{WEST + east_m},{NORTH - 50},{name}\n" for east_m, name in labels)
        (path := tmp_path / "points.csv").write_text(f"x,y,class\n{rows}")
    else:
        path = write_tif(tmp_path / "labels.tif", labels)
    with open_cover(Source(write_tif(tmp_path / "map.tif", HALVES))) as cover:
        return assess(cover, Source(path, crs=CRS, **keys), classes or {})


def test_a_class_that_the_map_never_gives_counts_against_it(tmp_path):
    points = [(50, 1), (150, 3), (250, 2), (350, 2)]
    found = assessed(tmp_path, points)
    assert found.confusion.scores()["accuracy"] == found.accuracy.share == 0.75
    missed = found.classes.set_index("class").loc["class_3"]
    assert [missed["mapped_ha"], missed["adjusted_ha"]] == pytest.approx([0, 4])
    assert assessed(tmp_path, points, missing=["3"]).accuracy.share == 1


def test_a_code_that_classes_leave_out_counts_against_it_too(tmp_path):
    found = assessed(
        tmp_path, [(50, 7), (150, 1), (250, 8), (350, 8)], {"class_1": [7], "class_2": [8]}
    )
    assert (found.confusion.scores()["accuracy"], found.confusion.names[-1]) == (0.75, "label_1")


def test_points_in_one_cell_are_each_an_observation_and_those_off_the_map_are_counted(tmp_path):
    found = assessed(tmp_path, [(10, 2), (20, 2), (30, 1), (310, 1), (320, 1), (330, 2), (900, 1)])
    assert found.confusion.counts.tolist() == [[1, 2], [2, 1]]
    assert "1 of its 7 points lie off the map" in found.warnings[0]


def test_zero_in_a_raster_of_labels_is_no_label(tmp_path):
    labels = HALVES.copy()
    labels[:2] = 0
    labels[3, :2] = 5
    found = assessed(tmp_path, labels)
    assert (found.confusion.counts.sum(), found.confusion.scores()["accuracy"]) == (8, 0.75)
