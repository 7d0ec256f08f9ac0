import hashlib
import random
import time
from itertools import islice

import grpc
import pytest

from urbanloom.errors import ConflictError, InputError, InternalError
from urbanloom.v1 import catalog_pb2 as pb
from urbanloom.v1.catalog_pb2_grpc import CatalogServiceStub


def test_a_file_larger_than_a_message_comes_back_whole(client, tmp_path):
    content = random.Random(1).randbytes(11_000_001)
    (tmp_path / "big.bin").write_bytes(content)
    artifact = client.upload(tmp_path / "big.bin")
    assert (artifact.id, artifact.size_bytes) == (
        f"file-{hashlib.sha256(content).hexdigest()}",
        len(content),
    )
    assert client.download(artifact.id, tmp_path / "back").read_bytes() == content


def test_a_folder_comes_back_whole_without_its_hidden_files(client, tmp_path):
    files = {"a.txt": b"a", "empty": b"", "sub/déjà vu.txt": b"b" * 3_000_000}
    for name, content in {**files, ".DS_Store": b"junk"}.items():
        (tmp_path / "in" / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / "in" / name).write_bytes(content)
    back = client.download(client.upload(tmp_path / "in").id, tmp_path / "back")
    assert {
        str(path.relative_to(back)): path.read_bytes() for path in back.rglob("*") if path.is_file()
    } == files


def test_a_downloaded_folder_replaces_no_file_of_the_users(client, tmp_path):
    for version in ("first", "second"):
        (tmp_path / version).mkdir()
        for name in ("a.txt", "b.txt"):
            (tmp_path / version / name).write_text(f"{name}, {version} version")
    first, second = (client.upload(tmp_path / version).id for version in ("first", "second"))
    client.download(first, tmp_path / "back")
    assert (
        client.download(second, tmp_path / "back") / "a.txt"
    ).read_text() == "a.txt, second version"
    (tmp_path / "back/b.txt").write_text("an edit")
    with pytest.raises(ConflictError, match=r"b\.txt would be replaced"):
        client.download(first, tmp_path / "back")
    assert [path.read_text() for path in sorted(tmp_path.glob("back/*"))] == [
        "a.txt, second version",
        "an edit",
    ]


def test_a_client_that_drops_a_stream_leaves_no_error_in_the_log(client, platform, tmp_path):
    (tmp_path / "large").write_bytes(random.Random(2).randbytes(40_000_000))
    request = pb.CatalogServiceDownloadRequest(artifact=client.upload(tmp_path / "large").id)
    logged = platform.log.stat().st_size
    for pieces_read in range(12):
        with grpc.insecure_channel(platform.address) as channel:
            catalog = CatalogServiceStub(channel)
            streams = [
                catalog.Download(request),
                catalog.WatchEvents(pb.CatalogServiceWatchEventsRequest()),
            ]
            assert len(list(islice(streams[0], pieces_read))) == pieces_read
            if pieces_read % 2:
                for stream in streams:
                    stream.cancel()
    time.sleep(0.5)
    assert "Traceback" not in platform.log.read_text()[logged:]


def test_a_shapefile_travels_with_its_sidecars(client, tmp_path):
    for name in ("roads.shp", "roads.DBF", "roads.shx", "rivers.dbf"):
        (tmp_path / name).write_text(name)
    back = client.download(client.upload(tmp_path / "roads.shp").id, tmp_path / "back")
    assert sorted(path.name for path in back.iterdir()) == ["roads.DBF", "roads.shp", "roads.shx"]


@pytest.mark.parametrize("paths", [["../out"], ["/tmp/out"], ["a//b"], ["a", "a/b"], []])
def test_a_malformed_folder_is_refused(platform, paths):
    pieces = [pb.CatalogServiceUploadRequest(path=path, data=b"x") for path in paths]
    with grpc.insecure_channel(platform.address) as channel, pytest.raises(grpc.RpcError) as caught:
        CatalogServiceStub(channel).Upload(iter(pieces))
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_an_upload_that_is_cut_off_moves_no_name(client, platform, tmp_path):
    (tmp_path / "whole").write_text("whole")
    with pytest.warns(UserWarning, match="there is no such study"):
        whole = client.upload(tmp_path / "whole", "cut/inputs/file")

    def pieces():
        yield pb.CatalogServiceUploadRequest(name="cut/inputs/file", data=b"half")
        client.describe(whole.id)  # Lets the first piece arrive.
        raise OSError("the disk went away")

    with grpc.insecure_channel(platform.address) as channel:
        for _ in range(20):
            with pytest.raises(grpc.RpcError):
                CatalogServiceStub(channel).Upload(pieces())
    moves = client.send(pb.CatalogServiceListHistoryRequest(name="cut")).moves
    assert [move.artifact.id for move in moves] == [whole.id]
    assert not (
        platform.folder / f"home/store/bytes/file-{hashlib.sha256(b'half').hexdigest()}"
    ).exists()


def test_a_damaged_artifact_is_an_error_and_the_next_upload_mends_it(client, platform, tmp_path):
    (tmp_path / "text").write_text("sound")
    (platform.folder / "home/store/bytes" / client.upload(tmp_path / "text").id).write_text(
        "rotten"
    )
    with pytest.raises(InternalError, match="damaged"):
        client.call("toy.Join", texts=tmp_path / "text")
    assert client.call("toy.Join", texts=tmp_path / "text").length == 5


def test_events_replay_with_the_same_ids(client):
    live = client.events("urbanloom.events.toy.>")
    client.call("toy.Join", prefix="news")
    started, succeeded = islice(live, 2)
    assert (started.type, succeeded.type) == ("urbanloom.toy.started", "urbanloom.toy.succeeded")
    assert succeeded.data.figures == {"length": 4}
    assert succeeded in client.events("urbanloom.events.*.succeeded._", replay=True)


def test_a_subject_that_can_match_nothing_is_refused(client):
    with pytest.raises(InputError, match="matches no event"):
        next(client.events("urbanloom.state.>"))
