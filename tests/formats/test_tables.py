import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.series import timed
from urbanloom.formats.units import TEMPERATURE
from urbanloom.formats.writers import write_table

CLEAN = "name,people,share\nSé,1200,0.25\nFoz,30,1.5\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **keys):
        (path := tmp_path / "in.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return read_table(Source(path, **keys))

    return read


def assert_clean(table):
    assert table.text("name").tolist() == ["Sé", "Foz"]
    assert table.numbers("people").tolist() == [1200, 30]
    assert table.numbers("share").tolist() == [0.25, 1.5]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("share\n", "share\n,[persons],(%)\n"),
        CLEAN.replace("share\n", "share\n,persons,%\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Homes, by district\n\n" + CLEAN,
        "Homes,,\nRows:,2,\n,,\n" + CLEAN + ",,\n,,\n",
        CLEAN.replace("\nFoz", "\n\n   \nFoz").replace("name,people", " NAME ,People"),
        CLEAN.replace("\n", ",\n"),
        ",name,people,share\n0,Sé,1200,0.25\n1,Foz,30,1.5",
        CLEAN.replace("1200", '"1,200"'),
        "name;people;share\nSé;1.200;0,25\nFoz;30;1,5",
        "name;people;share\nSé;1\u00a0200;2,5e-1\nFoz;30;1,5",
        CLEAN.replace("é", "e\u0301"),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content):
    assert_clean(read(content))


def test_a_workbook_with_a_title_and_other_sheets(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Homes"],
        [],
        ["Name", "People", "Share", 2024],
        ["Sé", 1200, "0,25", 1.234],
        [],
        ["Foz", 30, 1.5],
    ):
        book.active.append(row)
    book.create_sheet("Empty")
    book.create_sheet("Read me", 0).append(["Counted in May."])
    book.save(path := tmp_path / "in.xlsx")
    assert_clean(table := read_table(Source(path)))
    assert table.numbers("2024")[0] == 1.234
    book["Empty"].append(["now", "filled"])
    book.save(path)
    with pytest.raises(InputError, match="Pick one with sheet"):
        read_table(Source(path))
    assert_clean(read_table(Source(path, sheet="sheet")))


def test_parquet_and_a_zip_with_notes_beside_the_table(tmp_path):
    pd.DataFrame({"name": ["Sé", "Foz"], "people": [1200, 30], "share": [0.25, 1.5]}).to_parquet(
        tmp_path / "t"
    )
    assert_clean(read_table(Source(tmp_path / "t")))
    with zipfile.ZipFile(tmp_path / "z", "w") as archive:
        for name, text in {
            "../../data.csv": CLEAN,
            "README.txt": "Notes",
            "__MACOSX/._data.csv": "x",
        }.items():
            archive.writestr(name, text)
    assert_clean(read_table(Source(tmp_path / "z")))
    assert not (tmp_path.parent / "data.csv").exists()


@pytest.mark.parametrize(
    ("content", "keys", "message"),
    [
        ("a;v\nx;1.234", {}, 'Give decimal = "." or'),
        ('a,v\nx,"1,234"', {}, 'Give decimal = "." or'),
        ("a,v\nx,1\n\ny,lots", {}, "row 4: 'lots' in column v is not a number"),
        ("a,v\nx,1\ny,inf", {}, "row 3: 'inf'"),
        ("a;v\nx;1.5\ny;2,5\nz;3.5", {}, "row 3: '2,5'"),
        ("a,v\nx,1\ny,2,5\nz,3", {}, "row 3: it has more cells than the header"),
        ('a,v\n"x,1\ny,2', {}, "Is a quote missing"),
        ("a,v,V \nx,1,2", {"columns": {"v": "v_"}}, "2 columns called"),
        ("a,value\nx,1", {"columns": {"v": "valeu"}}, "Did you mean 'value'"),
        ("a,v\n", {}, "no rows"),
        ("", {}, "empty"),
        ("a,v\nSé,1".encode("cp1252"), {}, "give its encoding"),
        ("a,v\nx,1", {"keep": {"a": ["y"]}}, "keep leaves no rows: column a holds x"),
        ("<html>Not found</html>", {}, "it is XML or HTML"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], {}, "cut short"),
    ],
)
def test_a_wrong_or_ambiguous_file_gets_its_cause(read, content, keys, message):
    with pytest.raises(InputError, match=f"^in.csv.*{message}"):
        read(content, **keys).numbers("v")


def test_keys_settle_what_is_ambiguous(read):
    assert read("a;v\nx;1.234", decimal=",").numbers("v") == [1234]
    assert_clean(read(CLEAN.encode("cp1252"), encoding="cp1252"))
    assert_clean(read(CLEAN.encode("utf-16"), encoding="utf-16"))


def test_missing_scale_keep_and_columns(read):
    text = "code;dm\n111;-200,0\n111,0;\n111;n/a\n111;broken\n111;15\n112;7"
    table = read(
        text,
        missing=["-200", "Broken"],
        keep={"CODE": ["111"]},
        columns={"h": "dm"},
        column="dm",
        scale=0.1,
    )
    np.testing.assert_array_equal(table.numbers("h"), [np.nan] * 4 + [1.5])


@pytest.mark.parametrize(
    ("cells", "keys"),
    [
        (["2024-03-04T11:00:00Z", "2024-03-13T11:00:00Z"], {}),
        (["2024-03-04 12:00+01:00", "2024-03-13 06:00-05:00"], {"timezone": "+09:00"}),
        (["04/03/2024 12:00", "13/03/2024 12:00"], {"timezone": "Europe/Madrid"}),
        (["3/4/24 6:00 AM", "3/13/24 6:00 AM"], {"timezone": "-05:00"}),
        (["04.03.2024 11.00.00", "13.03.2024 11.00.00"], {"timezone": "UTC"}),
        (["4 March 2024 11:00", "13 Mar 2024 11:00"], {"timezone": "UTC"}),
    ],
)
def test_spellings_of_a_time(read, cells, keys):
    times = read("\n".join(["t;v", *(f"{cell};1" for cell in cells)]), **keys).times("t")
    assert times.tolist() == [pd.Timestamp("2024-03-04T11Z"), pd.Timestamp("2024-03-13T11Z")]


@pytest.mark.parametrize(
    ("cell", "keys", "message"),
    [
        ("01/02/2024", {"timezone": "UTC"}, "day_first"),
        ("2024-02-01", {}, "state no zone"),
        ("12:00", {"timezone": "UTC"}, "not a time"),
        ("13/02/2024", {"timezone": "UTC", "day_first": False}, "not a time"),
        ("2024-03-31 01:30", {"timezone": "Europe/Lisbon"}, "clocks change"),
        ("2024-02-01", {"timezone": "Lisboa"}, "not a zone"),
    ],
)
def test_a_doubtful_time_is_never_guessed(read, cell, keys, message):
    with pytest.raises(InputError, match=message):
        read(f"t;v\n{cell};1", **keys).times("t")


def test_text_in_a_written_table_cannot_act_as_a_formula(tmp_path):
    path = write_table(
        pd.DataFrame({"street": ["=1+1", "@x", "Rua"], "rise": [-1, 2, 3]}), tmp_path / "t"
    )
    assert path.read_text() == "street,rise\n'=1+1,-1\n'@x,2\nRua,3\n"


def test_real_awkward_tables(shared):
    air = shared / "data/air"
    uci = read_table(
        Source(air / "uci_air_quality/AirQualityUCI.csv", missing=["-200"], timezone="+01:00")
    )
    assert (len(uci), uci.numbers("CO(GT)")[0], np.nanmin(uci.numbers("CO(GT)"))) == (
        9357,
        2.6,
        0.1,
    )
    assert uci.times("date", "time").iloc[0] == pd.Timestamp("2004-03-10T17Z")
    epa = read_table(Source(air / "epa_colocation/toco_toucan_RT01_raw.csv.gz", timezone="-05:00"))
    assert epa.times("time").iloc[0] == pd.Timestamp("2019-08-01T12:11Z")
    assert (
        read_table(Source(air / "tube_sheets/bristol_asr2025_table.csv")).numbers("2024")[0] == 38.4
    )


def regular_rows():
    return "site,date,no2\n" + "".join(
        f"A,2023-01-{day:02},{day + 20}.25\n" for day in range(1, 20)
    )


@pytest.mark.parametrize("lost", range(2, 19))
def test_a_table_cut_anywhere_in_its_last_row_is_refused(read, lost):
    with pytest.raises(InputError, match=r"row 20: .* cut short"):
        read(regular_rows()[:-lost])


@pytest.mark.parametrize(
    ("note", "last_row"),
    [("kerb", "Z,31,"), ("", "Z,31\n")],
)
def test_a_typed_table_may_lack_its_last_note(read, note, last_row):
    rows = "".join(f"S{number},{20 + number},{note}\n" for number in range(14))
    assert read("site,no2,notes\nA,19,by the school\n" + rows + last_row).numbers("no2")[-1] == 31


@pytest.mark.parametrize(
    "ending", ["", "\nEnd", "\nSource: the council\n", "\nA,2023-01-20,\n", "\nA,2023-01-20,4\n"]
)
def test_a_whole_table_may_end_in_many_ways(read, ending):
    assert read(regular_rows().rstrip() + ending).numbers("no2")[18] == 39.25


@pytest.mark.parametrize(
    "text",
    [
        "time,v\n1678752000,1",
        "time_stamp,v\n1678752000000,1",
        "time,v\n2023031400,1",
        "time,v\n2023-03-13T24:00:00Z,1",
        "Date,time,v\n13-03-2023,24:00,1",
        "date,hour,v\n2023-03-13,24,1",
        "year,month,day,hour,v\n2023,3,13,24,1",
        "id,UTCDateTime,v\na,2023/03/14T00:00:00z,1",
    ],
)
def test_times_as_agencies_and_loggers_stamp_them(read, text):
    assert timed(read(text, timezone="UTC"))[0].tolist() == [pd.Timestamp("2023-03-14T00Z")]


def test_a_unix_time_is_in_utc_whatever_the_zone(read):
    assert read("t,v\n1678752000,1", timezone="+05:00").times("t").item() == pd.Timestamp(
        "2023-03-14T00Z"
    )


def test_a_row_of_totals_is_no_row_of_data(read):
    assert_clean(read(CLEAN + "Total,1230,1.75\n"))
    assert len(read(CLEAN + "Total,7,0.5\n")) == 3


@pytest.mark.parametrize("units", ["-,degrees Fahrenheit\n1,50", ",°F\n1,NA"])
def test_a_row_of_units_with_dashes_or_above_a_gap(read, units):
    assert read(f"hour,temperature\n{units}\n2,50\n").quantity("temperature", TEMPERATURE)[
        -1
    ] == pytest.approx(10)
