import json

import pandas as pd
import pytest

from tests.report.pages import drawn, run


@pytest.mark.slow
def test_bradford(shared, open_report, tmp_path):
    study = (shared / "studies/bradford.toml").read_text().replace("../data", str(shared / "data"))
    (tmp_path / "study.toml").write_text(study.replace("cell_m = 10", "cell_m = 40"))
    page = open_report(out := run(tmp_path / "study.toml", tmp_path))
    assert (
        drawn(page, '[data-chart="sites"] .curve')[1]["x"]
        == pd.read_csv(out / "model/validation.csv")["observed"].to_list()
    )
    above = json.loads((out / "map/result.json").read_text())["people_above"]["eu"]
    assert f"{above:,.0f} live above the EU's limit of 40" in page.inner_text("body")
    page.locator("input").fill("1")
    assert page.inner_text("output") == "uncertainty"


def test_the_sensor(shared, open_report, tmp_path):
    page = open_report(run(shared / "studies/sensors.toml", tmp_path))
    assert [curve["name"] for curve in drawn(page, ".curve")] == ["Reference", "Corrected sensor"]
    assert "has drifted since 2004" in page.inner_text("body")
