"""Text in a CSV file stays text in a spreadsheet, and comes back as it was."""

import csv

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from urbanloom.formats.source import Source
from urbanloom.formats.tables.formulas import guarded, unguarded
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.writers import write_table
from urbanloom.report.folder import StepFolder

FORMULAS = ["=1+1", "+A1", "-A1", "-1+1", "@SUM(A1)", "-2+3+cmd|' /C calc'!A0", "-1#0+A1", "'=1"]
LINK_IDS = ["-123", "-123#0", "-123_0", "-4.5", "-77#2-AddedOnRampEdge", "123#1"]


def cells_of(path):
    with path.open(newline="") as file:
        return list(csv.reader(file))


def test_headers_and_categories_are_guarded_too(tmp_path):
    table = pd.DataFrame({"=1+1": pd.Categorical(FORMULAS), "plain": range(len(FORMULAS))})
    header, *rows = cells_of(write_table(table, tmp_path / "table"))
    assert header == ["'=1+1", "plain"]
    assert [row[0] for row in rows] == [f"'{text}" for text in FORMULAS]


def test_the_ids_of_links_stay_as_they_are(tmp_path):
    assert cells_of(write_table(pd.DataFrame({"link": LINK_IDS}), tmp_path / "links"))[1:] == [
        [id_] for id_ in LINK_IDS
    ]


def test_the_next_step_and_the_report_see_no_apostrophe(tmp_path):
    texts = [*FORMULAS, *LINK_IDS, "'s-Hertogenbosch"]
    path = write_table(pd.DataFrame({"name": texts, "=kpi": range(len(texts))}), tmp_path / "table")
    in_the_report = StepFolder(tmp_path, "step", {"step": {"outputs": {"table": path.name}}}).read(
        "table"
    )
    for table in (read_table(Source(path)).frame, in_the_report):
        assert (list(table.columns), table["name"].tolist()) == (["name", "=kpi"], texts)


@given(st.lists(st.text("'=+-@ \t1#aA"), min_size=1))
def test_guarding_can_always_be_undone(texts):
    assert unguarded(guarded(pd.DataFrame({"text": texts}))["text"]).tolist() == texts
