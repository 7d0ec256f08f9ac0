"""From a user's files to a study that runs."""

import io
import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest
from pyrosm import get_data

from tests.conftest import REPOSITORY
from tests.servers import BIN, urbanloom
from urbanloom.client import read_study
from urbanloom.demo.study import write_demo
from urbanloom.demo.town import write_streets, write_terrain

pytestmark = pytest.mark.timeout(900)
CITIES = {
    "porto": ["porto/porto-centre.osm.pbf", "porto/PortoCOPERNICUS_clip.tif"],
    "portland": ["portland/portland-central-filtered.osm.pbf"],
    "porto-alegre": ["porto-alegre/poa_osm.pbf"],
}


def init_and_run(files, folder):
    """Also for the benchmark, which has the larger cities."""
    for arguments in (
        ["init", *files],
        ["check", "study.toml"],
        ["run", "study.toml", "--out", "out"],
    ):
        done = urbanloom(*arguments, home=folder / "home", cwd=folder, timeout_s=850)
        assert done.returncode == 0, done.stderr
    return json.loads((folder / "out/run.json").read_text())["steps"]


def follow(page, folder, start):
    """Run the commands of a page's shell blocks that begin so."""
    blocks = re.findall(r"```sh\n(.*?)```", (REPOSITORY / page).read_text(), re.S)
    script = "".join(block for block in blocks if block.startswith(start))
    environment = os.environ | {
        "PATH": f"{BIN}:{os.environ['PATH']}",
        "URBANLOOM_HOME": str(folder / "home"),
    }
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_the_tutorial_on_helsinki(tmp_path):
    shutil.copy(get_data("helsinki_pbf"), tmp_path / "city.osm.pbf")
    told = follow("docs/tutorial.md", tmp_path, "")
    printed = [line for line in told.splitlines() if re.match("scenario,|closure,", line)]
    table = pd.read_csv(io.StringIO("\n".join(printed)), index_col="measure")
    trip = table.loc["Mean trip"]
    assert (trip["change"], trip["verdict"]) == (pytest.approx(5, rel=0.3), "worse")
    exhaust = table.loc["CO₂ from cars"]
    assert (exhaust["baseline"], exhaust["verdict"]) == (pytest.approx(530, rel=0.1), "no change")
    for line in (
        "streets +fresh",
        "closure-traffic +stale +its settings changed",
        "it reads from closure-traffic",
    ):
        assert re.search(line, told)
    assert "iterations = 30" in told
    assert "city.osm.pbf (file-" in told
    today, *_, best = pd.read_csv(tmp_path / "budget/optimise/front.csv").itertuples()
    assert best.cost_eur <= 100_000
    assert today.noise_db - best.noise_db == pytest.approx(1, abs=0.4)
    assert "exists" in urbanloom("init", "city.osm.pbf", home=tmp_path, cwd=tmp_path).stderr


def test_the_readme_on_a_small_town(tmp_path):
    (tmp_path / ".venv").symlink_to(BIN.parent)
    write_streets(tmp_path / "city.osm.pbf")
    write_terrain(tmp_path / "heights.tif")
    assert "heights.tif: terrain" in follow("README.md", tmp_path, ".venv")
    assert "In short" in (tmp_path / "out/city/report.html").read_text()


def test_links_in_the_docs_lead_somewhere():
    for page in [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (file or page.name)
            assert target.exists(), (page.name, file)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            assert anchor in [
                re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings
            ], page.name


@pytest.mark.full_size
def test_an_extract_without_buildings(shared, tmp_path):
    steps = init_and_run([shared / "data/streets" / name for name in CITIES["portland"]], tmp_path)
    assert "closure-traffic" in steps
    assert "few buildings" in (tmp_path / "study.toml").read_text()


def test_each_file_finds_its_place_and_check_names_what_is_wrong(tmp_path):
    write_demo(tmp_path / "inputs/demo.toml")
    done = urbanloom(
        "init", *sorted((tmp_path / "inputs").glob("invented-*")), home=tmp_path, cwd=tmp_path
    )
    assert "Not used: invented-park.geojson" in done.stdout
    methods = {step.run for step in read_study(tmp_path / "study.toml").steps}
    assert {"landcover.Classify", "air.Map", "thermal.Map", "optimiser.Optimise"} <= methods
    (tmp_path / "inputs/invented-weather.csv").unlink()
    (tmp_path / "inputs/invented-tubes.csv").write_text("site,lat,lon,nox\na,1,2,3\n")
    problems = urbanloom("check", "study.toml", home=tmp_path, cwd=tmp_path).stderr
    assert "steps.air-model: invented-tubes.csv: it has no column 'no2'" in problems
    assert "invented-weather.csv does not exist" in problems
