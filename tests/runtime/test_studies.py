from collections import Counter
from itertools import takewhile

import pytest

from tests.servers import until
from urbanloom.errors import InputError, NotFoundError
from urbanloom.schema.messages import enum_word, unpack
from urbanloom.schema.studies import parse_study
from urbanloom.v1 import catalog_pb2 as pb

DIAMOND = """
[steps.bottom]
run = "toy.Join"
texts = ["@left.text", "@right.text"]

[steps.left]
run = "toy.Join"
texts = "@top.text"
prefix = "L"

[steps.right]
run = "toy.Join"
texts = "@top.text"
prefix = "R"
sleep_s = 0.3

[steps.top]
run = "toy.Join"
texts = "in.txt"
keep = 3
"""


class Running:
    def __init__(self, client, folder, name):
        self.client, self.folder, self.name = client, folder, name
        self.events = client.events(f"urbanloom.events.*.*.{name}")

    def apply(self, text, toml=DIAMOND):
        (self.folder / "in.txt").write_text(text)
        return self.client.apply(parse_study(toml, default_name=self.name), self.folder)

    def change(self, text):
        (self.folder / "in.txt").write_text(text)
        self.client.upload(self.folder / "in.txt", f"{self.name}/inputs/in.txt")

    def settle(self):
        return {step.name: step for step in self.client.wait_study(self.name).steps}

    def read(self, step):
        return self.client.download(f"{self.name}/{step}/text", self.folder / "out.txt").read_text()

    def events_until_bottom_moves(self):
        return list(
            takewhile(lambda event: event.subject != f"{self.name}/bottom/text", self.events)
        )


@pytest.fixture
def study(client, tmp_path, request):
    return Running(client, tmp_path, request.node.name[-60:].strip("_"))


def steps_of(events, what):
    return Counter(event.data.step for event in events if event.type == f"urbanloom.toy.{what}")


def test_a_diamond_runs_each_step_once_after_a_change(study):
    study.apply("one")
    study.events_until_bottom_moves()
    study.change("two")
    events = study.events_until_bottom_moves()
    once_each = Counter(["top", "left", "right", "bottom"])
    assert (
        steps_of(events, "started")
        == steps_of(events, "succeeded")
        == steps_of(events, "stale")
        == once_each
    )
    assert {event.data.revision for event in events} == {2}
    assert study.read("bottom") == "LtwoRtwo"


def test_ten_quick_changes_settle_on_the_last(study):
    study.apply("v00")
    for number in range(1, 11):
        study.change(f"v{number:02}")
    steps = study.settle()
    assert study.read("bottom") == "Lv10Rv10"
    assert all(step.state == pb.Step.STATE_SUCCEEDED and not step.stale for step in steps.values())
    moves = study.client.send(pb.CatalogServiceListHistoryRequest(name=study.name)).moves
    assert [move.revision for move in moves if move.name.endswith("in.txt")] == list(range(1, 12))


def test_a_change_that_leaves_an_output_the_same_stops_there(study):
    study.apply("same-1")
    before = study.settle()
    study.change("same-2")
    after = study.settle()
    assert [name for name in after if after[name].operation != before[name].operation] == ["top"]
    assert not any(step.stale for step in after.values())


def test_applying_again_asks_every_step_and_the_cache_answers(study):
    study.apply("agn")
    before = study.settle()
    assert not any(step.stale for step in study.apply("agn").steps)
    after = study.settle()
    assert all(
        step.cached and step.operation != before[name].operation for name, step in after.items()
    )


def test_applying_again_leaves_a_running_step_alone(study):
    slow = DIAMOND.replace("0.3", "1.5")
    study.apply("slo", slow)
    get = pb.CatalogServiceGetStudyRequest(name=study.name)
    running = until(
        lambda: next(s.operation for s in study.client.send(get).study.steps if s.name == "right")
    )
    study.apply("slo", slow)
    assert study.settle()["right"].operation == running


def test_a_failed_step_keeps_its_last_good_output_marked_stale(study):
    study.apply("fin")
    study.settle()
    study.change("bad")
    steps = study.settle()
    assert {name: enum_word(step, "state") for name, step in steps.items()} == {
        "top": "failed", "left": "blocked", "right": "blocked", "bottom": "blocked",
    }  # fmt: skip
    assert steps["top"].error.message == "That text is bad."
    assert all(step.stale for step in steps.values())
    assert study.read("bottom") == "LfinRfin"
    study.change("fin")
    assert not any(step.stale or step.HasField("error") for step in study.settle().values())


def test_a_superseded_or_deleted_step_is_cancelled(study):
    slow = '[steps.only]\nrun = "toy.Join"\ntexts = "in.txt"\nsleep_s = 100'
    names = [study.apply(text, slow).steps[0].operation for text in ("first", "second")]
    study.client.send(pb.CatalogServiceDeleteStudyRequest(name=study.name))
    for name in names:
        until(lambda: study.client.operation(name).done)  # noqa: B023
        assert enum_word(unpack(study.client.operation(name).metadata), "state") == "cancelled"
    assert study.name not in study.client.send(pb.CatalogServiceListStudiesRequest()).names
    with pytest.raises(NotFoundError):
        study.settle()


def test_a_step_that_a_client_cancelled_stays_so_until_applied_again(study):
    slow = '[steps.only]\nrun = "toy.Join"\ntexts = "in.txt"\nsleep_s = 1'
    study.client.cancel(study.apply("stop", slow).steps[0].operation)
    assert study.settle()["only"].state == pb.Step.STATE_CANCELLED
    study.apply("stop", slow)
    assert study.settle()["only"].state == pb.Step.STATE_SUCCEEDED


def test_a_removed_step_loses_its_names(study):
    study.apply("rem")
    study.settle()
    study.apply("rem", DIAMOND[DIAMOND.index("[steps.left]") :])
    assert set(study.settle()) == {"top", "left", "right"}
    with pytest.raises(NotFoundError):
        study.read("bottom")


def test_a_query_can_be_a_step(study):
    study.apply("ask", '[steps.peek]\nrun = "toy.Peek"\ntext = "in.txt"')
    assert study.client.wait(study.settle()["peek"].operation).text == "ask"


def test_uploading_to_a_misspelt_input_is_refused(study):
    study.apply("typ")
    with pytest.raises(InputError, match=r"Did you mean 'in\.txt'"):
        study.client.upload(study.folder / "in.txt", f"{study.name}/inputs/in.text")


def test_a_study_whose_input_was_never_uploaded_is_refused(client):
    with pytest.raises(InputError, match=r"'in\.txt', which has not been uploaded"):
        client.send(pb.CatalogServiceApplyStudyRequest(name="bare", toml=DIAMOND))
