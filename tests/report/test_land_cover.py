import pytest

from tests.heat import write_tif
from tests.imagery import scene
from tests.report.pages import run

STUDY = """
[steps.model]
run = "landcover.Train"
examples = [{ image = "image0.tif", labels = "labels0.tif" }]
classes = { "<b>roof" = [1], tree = [2], grass = [3] }

[steps.map]
run = "landcover.Classify"
model = "@model.model"
image = "image1.tif"

[steps.accuracy]
run = "landcover.Assess"
land_cover = "@map.land_cover"
labels = "labels1.tif"
"""


@pytest.mark.slow
def test_the_image_stands_beside_its_classes_and_the_matrix(open_report, tmp_path):
    for seed in (0, 1):
        for name, values in zip(("image", "labels"), scene(seed), strict=True):
            write_tif(tmp_path / f"{name}{seed}.tif", values, 1)
    (tmp_path / "study.toml").write_text(STUDY)
    page = open_report(run(tmp_path / "study.toml", tmp_path))
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [320, 320]
    assert page.locator(".confusion").first.locator("td:first-child").all_inner_texts() == [
        "<b>roof",
        "grass",
        "tree",
    ]
    assert "True area (ha)" in page.locator(".confusion").first.inner_text()
