"""Urbanloom changes or removes only a file that it wrote, and nobody has edited since."""

import json
import os
import shutil
import subprocess

import pytest

from tests.servers import URBANLOOM, until, urbanloom
from tests.towns import way
from urbanloom.client import read_study, save_outputs
from urbanloom.client.output_folder import OutputFolder
from urbanloom.errors import ConflictError

JOIN = '[steps.join]\nrun = "toy.Join"\ntexts = "in.txt"\n'
BUNDLE = '[steps.bundle]\nrun = "toy.Build"\nnames = {}\n'


@pytest.fixture
def desk(platform, tmp_path):
    """A user's folder, with a study of its own name."""

    class Desk:
        study = tmp_path / "study.toml"
        out = tmp_path / "out"

        def write(self, toml, name=""):
            name = name or tmp_path.name[-40:].strip("_")
            self.study.write_text(f'name = "{name}"\n{toml}')

        def command(self, *arguments):
            return urbanloom(
                *arguments, home=tmp_path, cwd=tmp_path, URBANLOOM_ADDRESS=platform.address
            )

        def run(self, out="out"):
            return self.command("run", self.study, "--out", out)

        def save(self, client):
            applied = client.apply(read_study(self.study), tmp_path)
            save_outputs(client, client.wait_study(applied.name), self.out)

        def files(self):
            paths = (
                path
                for path in tmp_path.rglob("*")
                if path.is_file() and ".urbanloom" not in path.parts
            )
            return {path.relative_to(tmp_path).as_posix(): path.read_bytes() for path in paths}

        def is_refused(self, done, *words):
            return (
                done.returncode == 1
                and "succeeded" not in done.stderr
                and all(w in done.stderr for w in words)
            )

    (tmp_path / "in.txt").write_text("first")
    Desk().write(JOIN)
    return Desk()


@pytest.mark.parametrize(
    "name", ["report.html", "run.json", "join/result.json", "join/text.txt", "join"]
)
def test_a_users_file_stops_the_run_before_it_starts(desk, name):
    (desk.out / name).parent.mkdir(parents=True, exist_ok=True)
    (desk.out / name).write_text("mine")
    before = desk.files()
    assert desk.is_refused(desk.run(), f"out/{name}")
    assert desk.files() == before


def test_an_edited_output_stops_the_run_and_a_deleted_one_comes_back(desk):
    assert desk.run().returncode == 0
    for name in ("join/text.txt", "report.html"):
        with (desk.out / name).open("a") as file:
            file.write("my remark")
        before = desk.files()
        assert desk.is_refused(desk.run(), name, "edited")
        assert desk.files() == before
        (desk.out / name).unlink()
    assert desk.run().returncode == 0
    assert (desk.out / "join/text.txt").read_text() == "first"
    assert (desk.out / "report.html").exists()


def test_a_run_never_changes_its_own_input(desk, tmp_path):
    assert desk.run(".").returncode == 0
    desk.write(JOIN.replace("in.txt", "join/text.txt") + 'prefix = "again"')
    before = desk.files()
    assert desk.is_refused(desk.run("."), "join/text.txt, which is an input")
    assert desk.files() == before


def test_a_users_folder_is_not_taken_for_an_output(desk):
    desk.write(BUNDLE.format(["a"]))
    (desk.out / "bundle/folder").mkdir(parents=True)
    (desk.out / "bundle/folder/notes.md").write_text("mine")
    assert desk.is_refused(desk.run(), "bundle/folder/notes.md")


def test_a_new_result_removes_only_the_old_ones_files(desk, client):
    desk.write(BUNDLE.format(["a", "deep/b"]))
    desk.save(client)
    for name in ("bundle/folder/notes.md", "bundle/folder.qml", "notes.md"):
        (desk.out / name).write_text("mine")
    desk.write(BUNDLE.format(["a", "c"]))
    desk.save(client)
    assert {name for name in desk.files() if name.startswith("out/")} == {
        *("out/bundle/folder/a", "out/bundle/folder/c", "out/bundle/result.json", "out/run.json"),
        *("out/bundle/folder/notes.md", "out/bundle/folder.qml", "out/notes.md"),
    }
    desk.write(BUNDLE.format(["notes.md"]))
    before = desk.files()
    with pytest.raises(ConflictError, match=r"notes\.md would be replaced"):
        desk.save(client)
    assert desk.files() == before


def test_a_link_does_not_lead_a_write_to_a_users_file(desk, client, tmp_path):
    desk.save(client)
    (desk.out / "join/text.txt").rename(tmp_path / "kept.txt")
    (desk.out / "join/text.txt").symlink_to(tmp_path / "kept.txt")
    (tmp_path / "in.txt").write_text("second")
    with pytest.raises(ConflictError):
        desk.save(client)
    assert (tmp_path / "kept.txt").read_text() == "first"


def test_another_studys_results_stay(desk, client):
    desk.save(client)
    desk.write(JOIN + 'prefix = "other"', name="another")
    assert desk.is_refused(desk.run(), "a result of the study")
    assert (desk.out / "join/text.txt").read_text() == "first"


def test_two_methods_of_one_name_do_not_share_a_folder(desk, town):
    streets = town.osm([way((0, 0), (100, 0))]).path
    assert desk.command("toy", "build", "--names", '["model"]').returncode == 0
    assert desk.is_refused(
        desk.command("graph", "build", "--streets", streets), "a result of the method toy.Build"
    )
    assert (desk.out / "build/folder/model").exists()
    assert desk.command("toy", "build", "--names", '["better"]').returncode == 0
    assert desk.command("toy", "join").returncode == 0


def test_a_single_job_or_a_query_leaves_a_studys_files_alone(desk):
    desk.write(JOIN.replace("steps.join", "steps.peek"))
    desk.run()
    before = desk.files()
    assert desk.command("toy", "join", "--prefix", "alone").returncode == 0
    assert desk.is_refused(desk.command("toy", "peek", "--text", "in.txt"), "peek/result.json")
    assert before.items() <= desk.files().items()
    assert (desk.out / "join/report.html").exists()


def test_two_runs_into_one_folder_do_not_both_succeed(desk, platform):
    desk.write(JOIN + "sleep_s = 100")
    environment = os.environ | {"URBANLOOM_ADDRESS": platform.address}
    with subprocess.Popen(
        [URBANLOOM, "run", desk.study, "--out", desk.out], env=environment
    ) as first:
        try:
            until((desk.out / ".urbanloom/running").exists)
            assert desk.is_refused(desk.run(), "Another run is writing")
        finally:
            first.kill()
    desk.write(JOIN)
    assert desk.run().returncode == 0


def test_a_kill_between_two_files_leaves_a_folder_that_can_be_used(tmp_path, monkeypatch):
    def write(number):
        with OutputFolder.locked(tmp_path) as out:
            out.replace(
                out.stage_json("a", {"n": number}) | out.stage_json("b", {"n": number}), "me"
            )

    def move_only_a(source, target):
        if target.name != "a":
            raise KeyboardInterrupt
        source.replace(target)

    write(1)
    with monkeypatch.context() as patched:
        patched.setattr(shutil, "move", move_only_a)
        with pytest.raises(KeyboardInterrupt):
            write(2)
    write(3)
    assert [json.loads((tmp_path / name).read_text())["n"] for name in "ab"] == [3, 3]


def test_a_folder_without_a_ledger_is_known_by_its_results(desk, tmp_path):
    desk.write(JOIN + BUNDLE.format(["a"]))
    desk.run()
    shutil.rmtree(desk.out / ".urbanloom")
    (desk.out / "join/text.txt").write_text("edited")
    assert desk.is_refused(desk.run(), "join/text.txt")
    (desk.out / "join/text.txt").write_text("first")
    (tmp_path / "in.txt").write_text("second")
    assert desk.run().returncode == 0
    assert (desk.out / "join/text.txt").read_text() == "second"
