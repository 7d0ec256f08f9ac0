from datetime import UTC, datetime, timedelta

import pytest

from urbanloom.catalog.cleanup import CleanUpCounts, clean_up
from urbanloom.errors import NotFoundError
from urbanloom.runtime.store import Store
from urbanloom.schema.studies import parse_study
from urbanloom.v1 import catalog_pb2 as pb
from urbanloom.v1.common_pb2 import Provenance


@pytest.fixture
def store(tmp_path):
    return Store(str(tmp_path / "store"))


@pytest.fixture
def add(store, tmp_path):
    def add(text, made_from=()):
        (tmp_path / "file").write_text(text)
        return store.add(tmp_path / "file", provenance=Provenance(inputs=made_from)).id

    return add


def sweep(store, in_use, hours):
    now = datetime.now(UTC) + timedelta(hours=hours, seconds=1)
    return clean_up(store, in_use, keep_since=now, now=now)


def read(store, artifact_id):
    return b"".join(store.chunks(artifact_id))


def test_what_nothing_refers_to_stays_readable_for_a_day_and_then_goes(store, add):
    orphan = add("orphan")
    assert sweep(store, [], 0) == CleanUpCounts(trashed=1, restored=0, deleted=0)
    assert sweep(store, [], 23) == CleanUpCounts(0, 0, 0)
    assert read(store, orphan) == b"orphan"
    assert sweep(store, [], 24) == CleanUpCounts(trashed=0, restored=0, deleted=1)
    with pytest.raises(NotFoundError):
        read(store, orphan)
    assert not store.list("trash")


def test_what_came_to_be_referred_to_is_restored(store, add):
    late = add("late")
    sweep(store, [], 0)
    assert sweep(store, [late], 48) == CleanUpCounts(trashed=0, restored=1, deleted=0)
    assert read(store, late) == b"late"


@pytest.mark.parametrize("use", ["describe", "upload"])
def test_what_is_used_while_in_the_trash_gets_a_new_day(store, add, use):
    used = add("used")
    sweep(store, [], 0)
    store.describe(used) if use == "describe" else add("used")
    assert sweep(store, [], 48).deleted == 0
    assert read(store, used) == b"used"


def test_a_folder_keeps_its_files_and_an_output_its_inputs(store, add, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/member").write_text("member")
    output = add("output", made_from=[store.add(tmp_path / "folder").id])
    assert sweep(store, [output], 0) == CleanUpCounts(0, 0, 0)
    assert sweep(store, [], 1).trashed == 3


def test_a_recent_upload_is_kept(store, add):
    add("recent")
    now = datetime.now(UTC)
    assert clean_up(store, [], keep_since=now - timedelta(hours=1), now=now).trashed == 0


def test_the_rpc_keeps_what_a_study_names_and_its_cached_results(client, tmp_path):
    study = parse_study('name = "kept"\n[steps.a]\nrun = "toy.Join"\ntexts = "in"\nprefix = "+"')
    for text in ("old", "new"):
        (tmp_path / "in").write_text(text)
        client.apply(study, tmp_path)
        client.wait_study("kept")
    assert client.send(pb.CatalogServiceCleanUpRequest()).trashed == 0
    assert client.send(pb.CatalogServiceCleanUpRequest(keep_days=0)).trashed == 2
    client.apply(study, tmp_path)
    assert client.wait_study("kept").steps[0].cached
