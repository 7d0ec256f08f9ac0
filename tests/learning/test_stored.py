"""A stored model states its format, and older formats are opened through migrations."""

from pathlib import Path
from typing import Any

import pytest

from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.learning.stored import ModelFormat


def rename_slope(_: Path, notes: dict[str, Any]) -> dict[str, Any]:
    return {"gradient": notes["slope"]}


def double_weights(folder: Path, notes: dict[str, Any]) -> dict[str, Any]:
    weights = folder / "weights.txt"
    weights.write_text(str(2 * int(weights.read_text())))
    return notes


FIRST = ModelFormat("toy.Train", version=1)
THIRD = ModelFormat("toy.Train", version=3, migrations={1: rename_slope, 2: double_weights})


def test_an_old_model_is_migrated_in_a_copy(tmp_path: Path) -> None:
    stored = tmp_path / "model"
    FIRST.create(stored, {"slope": 3})
    (stored / "weights.txt").write_text("21")
    (stored / "weights.txt").chmod(0o444)

    with THIRD.open(Source(stored)) as (folder, notes):
        assert notes == {"format": 3, "gradient": 3}
        assert (folder / "weights.txt").read_text() == "42"

    assert not folder.exists()
    with FIRST.open(Source(stored)) as (folder, notes):
        assert notes == {"format": 1, "slope": 3}
        assert (folder / "weights.txt").read_text() == "21"


def test_a_newer_format_is_refused(tmp_path: Path) -> None:
    THIRD.create(tmp_path / "model", {})
    with (
        pytest.raises(InputError, match=r"format 3, but this release reads 1\. Upgrade"),
        FIRST.open(Source(tmp_path / "model")),
    ):
        pass


@pytest.mark.parametrize("notes", ["", "[]", '{"format": "1"}', '{"format": 0}', '{"format": 1}'])
def test_damaged_notes_are_refused(tmp_path: Path, notes: str) -> None:
    (tmp_path / "model.json").write_text(notes)
    with (
        pytest.raises(InputError, match=r"not a model that toy\.Train wrote"),
        THIRD.open(Source(tmp_path)),
    ):
        pass
