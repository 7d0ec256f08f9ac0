import json
import urllib.request

import grpc
import pytest
from google.longrunning import operations_pb2, operations_pb2_grpc
from google.rpc import error_details_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_status import rpc_status
from toy import toy_pb2 as toy
from toy import toy_pb2_grpc

from tests.servers import Cluster, free_port, is_gone, until
from urbanloom.client import Client
from urbanloom.errors import CancelledError, InputError, InternalError, LimitError, NotFoundError
from urbanloom.schema.messages import unpack
from urbanloom.v1.common_pb2 import OperationMetadata, Source


def metadata(client, name):
    return unpack(client.operation(name).metadata)


def list_operations(platform, **fields):
    with grpc.insecure_channel(platform.address) as channel:
        return operations_pb2_grpc.OperationsStub(channel).ListOperations(
            operations_pb2.ListOperationsRequest(**fields)
        )


def test_a_job_reads_inputs_and_leaves_an_artifact_with_provenance(client, tmp_path):
    (tmp_path / "a.txt").write_text("loom")
    response = client.call("toy.Join", texts=[tmp_path / "a.txt"], prefix="urban")
    assert client.download(response.text.id, tmp_path / "out.txt").read_text() == "urbanloom"
    provenance = client.describe(response.text.id).provenance
    assert provenance.method == "toy.Join"
    assert provenance.inputs == [client.upload(tmp_path / "a.txt").id]
    assert unpack(provenance.request).prefix == "urban"


def test_the_same_bytes_under_another_filename_are_answered_from_the_earlier_result(
    client, tmp_path
):
    (tmp_path / "a.txt").write_text("twice")
    file = client.upload(tmp_path / "a.txt").id
    cached = []
    for filename, prefix in [("a", ""), ("b", ""), ("a", "other")]:
        request = toy.ToyServiceJoinRequest(
            texts=[Source(file=file, filename=filename)], prefix=prefix
        )
        client.wait(name := client.send(request).name)
        cached.append(metadata(client, name).cached)
    assert cached == [False, True, False]


def test_an_explicit_zero_is_not_the_default(client):
    assert client.call("toy.Join", prefix="abc", keep=0).length == 0
    assert client.call("toy.Join", prefix="abc").length == 3


def test_a_result_whose_output_is_gone_is_made_again(client, platform, tmp_path):
    made = client.call("toy.Join", prefix="lost").text.id
    for area in ("bytes", "records"):
        (platform.folder / "home/store" / area / made).unlink()
    assert (
        client.download(client.call("toy.Join", prefix="lost").text.id, tmp_path / "t").read_text()
        == "lost"
    )


def test_a_failure_is_never_cached(client, tmp_path):
    (tmp_path / "bad.txt").write_text("bad")
    request = toy.ToyServiceJoinRequest(texts=[Source(file=client.upload(tmp_path / "bad.txt").id)])
    for _ in range(2):
        with pytest.raises(InputError, match="That text is bad"):
            client.wait(name := client.send(request).name)
        assert not metadata(client, name).cached


def test_a_repeated_request_id_gets_the_same_operation(platform):
    with grpc.insecure_channel(platform.address) as channel:
        join = toy_pb2_grpc.ToyServiceStub(channel).Join
        names = [
            join(
                toy.ToyServiceJoinRequest(prefix="id"), metadata=[("urbanloom-request-id", key)]
            ).name
            for key in ("one", "one", "two")
        ]
    assert names[0] == names[1] != names[2]


def test_a_bad_request_is_refused_at_once_with_rich_status(platform):
    with grpc.insecure_channel(platform.address) as channel, pytest.raises(grpc.RpcError) as caught:
        toy_pb2_grpc.ToyServiceStub(channel).Join(toy.ToyServiceJoinRequest(keep=-1))
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert caught.value.details() == "keep must be at least 0, not -1."
    info = error_details_pb2.ErrorInfo()
    assert rpc_status.from_call(caught.value).details[0].Unpack(info)
    assert info.reason == "INPUT_ERROR"


@pytest.mark.parametrize("file", ["/etc/passwd", "../../etc/passwd", "file-" + "0" * 64, "a/*/>"])
def test_a_request_cannot_name_a_path_on_the_server(client, file):
    with pytest.raises((InputError, NotFoundError)):
        client.send(toy.ToyServiceJoinRequest(texts=[Source(file=file)]))


def test_a_request_too_large_for_nats_is_refused_and_the_connection_lives(client):
    with pytest.raises(LimitError, match="1,000,000 bytes"):
        client.call("toy.Join", prefix="x" * 1_040_000)
    assert client.call("toy.Join", prefix="still here").length == 10


def test_progress_rises(client):
    shares = []
    name = client.send(toy.ToyServiceCountRequest(to=20, sleep_s=0.06)).name
    assert client.wait(name, lambda progress: shares.append(progress.share)).total == 210
    assert shares == sorted(shares)
    assert any(0 < share < 1 for share in shares)


def test_cancelling_kills_the_worker_and_its_children(client):
    name = client.send(toy.ToyServiceFailRequest(way="WAY_HANG_WITH_CHILD")).name
    grandchild = int(until(lambda: metadata(client, name).progress.activity).split()[1])
    client.cancel(name)
    with pytest.raises(CancelledError):
        client.wait(name)
    assert until(lambda: is_gone(grandchild))


def test_cancelling_an_ended_operation_changes_nothing(client):
    client.wait(name := client.send(toy.ToyServiceJoinRequest(prefix="done")).name)
    client.cancel(name)
    assert client.wait(name).length == 4
    with pytest.raises(NotFoundError):
        client.cancel("operations/nothing")


@pytest.mark.parametrize(
    ("way", "error", "reason"),
    [
        ("segfault", InternalError, "crashed 5 times.*SIGSEGV"),
        ("eat_memory", LimitError, "out of memory.*400 MB"),
        ("ask_too_much", LimitError, "out of memory"),
        ("raise", InternalError, r"^A fault in Urbanloom \(KeyError\)[^/]*$"),
    ],
)
def test_a_broken_job_fails_with_its_reason_and_takes_nothing_down(client, way, error, reason):
    with pytest.raises(error, match=reason):
        client.call("toy.Fail", way=way)
    assert client.call("toy.Join", prefix=way).length == len(way)


def test_nested_fan_out_ends_on_a_single_worker(tmp_path):
    with Cluster(tmp_path, URBANLOOM_WORKERS="1") as cluster, Client(cluster.address) as client:
        cluster.serve("toy")
        leaves = client.call("toy.Branch", depth=3, width=3).leaves
    assert leaves == [f"/{a}/{b}/{c}" for a in range(3) for b in range(3) for c in range(3)]


def test_a_fan_out_of_nothing_returns_at_once(client):
    assert client.call("toy.Branch", depth=1, width=0).leaves == []


def test_a_failed_child_fails_its_parent_and_cancels_its_siblings(client, platform):
    name = client.send(
        toy.ToyServiceBranchRequest(depth=1, width=6, sleep_s=100, bad_leaf="/0")
    ).name
    with pytest.raises(InputError, match="Leaf /0 is bad"):
        client.wait(name)
    assert until(
        lambda: (
            len(list_operations(platform, filter=f"parent={name} state=cancelled").operations) == 5
        )
    )


def test_cancelling_a_parent_cancels_its_children(client, platform):
    name = client.send(toy.ToyServiceBranchRequest(depth=1, width=4, sleep_s=100, path="c")).name
    until(lambda: metadata(client, name).state == OperationMetadata.STATE_WAITING)
    client.cancel(name)
    assert until(
        lambda: (
            len(list_operations(platform, filter=f"parent={name} state=cancelled").operations) == 4
        )
    )


def test_operations_are_listed_in_pages(client, platform):
    client.wait(name := client.send(toy.ToyServiceBranchRequest(depth=1, width=5, path="p")).name)
    leaves, token = [], ""
    for _ in range(3):
        page = list_operations(platform, filter=f"parent={name}", page_size=2, page_token=token)
        leaves += [unpack(operation.response).leaves[0] for operation in page.operations]
        token = page.next_page_token
    assert (leaves, token) == ([f"p/{index}" for index in range(5)], "")


def test_a_query_keeps_its_model_and_follows_its_name(client, tmp_path):
    request = toy.ToyServicePeekRequest(text=Source(file="peek/inputs/text"))
    (tmp_path / "text").write_text("old")
    old = client.upload(tmp_path / "text", "peek/inputs/text")
    first, second = client.send(request), client.send(request)
    assert (second.text, second.text_id, second.loads) == ("old", old.id, first.loads)
    (tmp_path / "text").write_text("new")
    new = client.upload(tmp_path / "text", "peek/inputs/text")
    assert until(lambda: client.send(request).text_id == new.id)
    assert client.send(request).text == "new"


def test_health_metrics_and_json_logs(tmp_path):
    port = free_port()
    with (
        Cluster(tmp_path, URBANLOOM_METRICS_PORT=str(port)) as cluster,
        Client(cluster.address) as client,
    ):
        cluster.serve("toy")
        client.wait(name := client.send(toy.ToyServiceJoinRequest()).name)

        def metrics():
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()

        until(
            lambda: (
                'urbanloom_job_attempts_total{method="toy.Join",outcome="succeeded"} 1.0'
                in metrics()
            )
        )
        assert 'urbanloom_requests_total{code="OK",method="toy.ToyService.Join"} 1.0' in metrics()
        with grpc.insecure_channel(cluster.address) as channel:
            check = health_pb2_grpc.HealthStub(channel).Check
            request = health_pb2.HealthCheckRequest()
            assert check(request).status == health_pb2.HealthCheckResponse.SERVING
            cluster.nats.kill()
            assert until(
                lambda: check(request).status == health_pb2.HealthCheckResponse.NOT_SERVING
            )
    lines = [json.loads(line) for line in cluster.log.read_text().splitlines()]
    assert [line["message"] for line in lines if line.get("operation") == name] == [
        "Job started",
        "Job succeeded",
    ]
