"""People who share a platform, and by chance a study's name."""

import os
import subprocess

import pytest

from tests.servers import URBANLOOM, until, urbanloom
from urbanloom.client import Client, read_study
from urbanloom.errors import ConflictError, NotFoundError
from urbanloom.v1 import catalog_pb2 as pb

JOIN = '[steps.join]\nrun = "toy.Join"\ntexts = "in.txt"\n'


def desk(folder, text, toml=JOIN, name="study"):
    folder.mkdir(exist_ok=True)
    (folder / "in.txt").write_text(text)
    (folder / f"{name}.toml").write_text(toml)
    return folder / f"{name}.toml"


def run(platform, study, *options):
    return urbanloom(
        "run",
        study,
        *options,
        home=study.parent,
        cwd=study.parent,
        URBANLOOM_ADDRESS=platform.address,
    )


def test_two_nameless_studies_do_not_replace_each_other(platform, tmp_path):
    hers, his = desk(tmp_path / "hers", "her data"), desk(tmp_path / "his", "his data")
    assert run(platform, hers).returncode == 0
    refused = run(platform, his)
    assert (refused.returncode, "--expected-revision 1" in refused.stderr) == (1, True)
    assert (
        run(platform, desk(tmp_path / "hers", "her new data", JOIN + 'prefix = "+"')).returncode
        == 0
    )
    assert "is at revision 2, not 1" in run(platform, his, "--expected-revision", 1).stderr
    assert run(platform, his, "--expected-revision", 2).returncode == 0
    assert (tmp_path / "his/out/study/join/text.txt").read_text() == "his data"
    assert (tmp_path / "hers/out/study/join/text.txt").read_text() == "+her new data"


def test_the_same_study_may_be_applied_from_anywhere(client, tmp_path):
    first, copy = (desk(tmp_path / place, "same", name="copied") for place in ("first", "copy"))
    client.apply(read_study(first), first.parent)
    assert client.apply(read_study(copy), copy.parent).revision == 2
    (first.parent / "in.txt").write_text("changed by its owner")
    assert client.apply(read_study(first), first.parent).revision == 3


def test_a_plain_grpc_client_replaces_a_study_by_its_revision_or_its_origin(client):
    def apply(prefix, **more):
        toml = f'[steps.a]\nrun = "toy.Join"\nprefix = "{prefix}"'
        return client.send(
            pb.CatalogServiceApplyStudyRequest(name="plain", toml=toml, **more)
        ).study.revision

    assert [apply("a", expected_revision=0), apply("a")] == [1, 2]
    for more in ({}, {"expected_revision": 0}, {"expected_revision": 1}, {"origin": "mine"}):
        with pytest.raises(ConflictError):
            apply("b", **more)
    assert [apply("b", expected_revision=2, origin="mine"), apply("c", origin="mine")] == [3, 4]


def test_a_client_does_not_take_a_replacement_for_its_own_study(platform, client, tmp_path):
    mine, theirs = (desk(tmp_path / whose, whose, name="taken") for whose in ("mine", "theirs"))
    client.apply(read_study(mine), mine.parent)
    with Client(platform.address) as other:
        other.apply(read_study(theirs), theirs.parent, expected_revision=1)
    with pytest.raises(ConflictError, match="its results are not yours"):
        client.wait_study("taken")


def test_a_run_whose_input_is_replaced_meanwhile_writes_nothing(platform, client, tmp_path):
    study = desk(tmp_path, "mine", JOIN + "sleep_s = 100", name="fed")
    environment = os.environ | {"URBANLOOM_ADDRESS": platform.address}
    running = subprocess.Popen(
        [URBANLOOM, "run", study], cwd=tmp_path, env=environment, stderr=subprocess.PIPE
    )
    until(lambda: "fed" in client.send(pb.CatalogServiceListStudiesRequest()).names)
    (tmp_path / "other.txt").write_text("theirs")
    client.upload(tmp_path / "other.txt", "fed/inputs/in.txt")
    assert b"Someone replaced the input in.txt" in running.communicate(timeout=60)[1]
    assert (running.returncode, list(tmp_path.glob("out/fed/[!.]*"))) == (1, [])
    client.send(pb.CatalogServiceDeleteStudyRequest(name="fed"))


def test_a_typo_in_an_uploads_name_creates_no_study(platform, client, tmp_path):
    study = desk(tmp_path, "text", name="porto")
    client.apply(read_study(study), tmp_path)
    upload = ("upload", tmp_path / "in.txt", "--name", "protto/inputs/in.txt")
    refused = urbanloom(*upload, home=tmp_path, URBANLOOM_ADDRESS=platform.address)
    assert (refused.returncode, "Did you mean 'porto'" in refused.stderr) == (1, True)
    assert not client.send(pb.CatalogServiceListStudiesRequest(awaited=True)).names

    assert (
        urbanloom(*upload, "--new", home=tmp_path, URBANLOOM_ADDRESS=platform.address).returncode
        == 0
    )
    assert "protto" not in client.send(pb.CatalogServiceListStudiesRequest()).names
    assert client.send(pb.CatalogServiceListStudiesRequest(awaited=True)).names == ["protto"]
    with pytest.raises(NotFoundError):
        client.wait_study("protto")
    client.send(pb.CatalogServiceApplyStudyRequest(name="protto", toml=JOIN))
    assert client.wait_study("protto").steps[0].outputs["text"].size_bytes == 4
