"""Seeded properties of the parsers: what is written reads back, and no text crashes one."""

import csv
import math
import tempfile
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from xml.sax.saxutils import quoteattr

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.scenarios import Grid
from urbanloom.air.measurements.reading import read_measurements
from urbanloom.city.osm.speed_limits import speed_kmh
from urbanloom.city.policies import join_areas, split_areas
from urbanloom.city.weather.reading import read_weather
from urbanloom.errors import InputError
from urbanloom.formats.files import open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.osm.objects import Query
from urbanloom.formats.osm.reading import read_ways
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.series import timed
from urbanloom.formats.tables.spelling import numbers_with
from urbanloom.formats.tables.table import Table
from urbanloom.graph.graphml import write_graphml
from urbanloom.graph.levels import read_levels
from urbanloom.mobility.demand.categories import categorise
from urbanloom.mobility.formats import markup
from urbanloom.mobility.formats.config import Config, Group, read_config, write_config
from urbanloom.mobility.results.hbefa import read_hbefa
from urbanloom.schema.studies import parse_study
from urbanloom.thermal.surface.landsat_product import parse_metadata

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
TEXT = st.text(st.characters(exclude_categories=["Cc", "Cs", "Cn", "Co"]), max_size=12)
TIMES = st.datetimes(datetime(1971, 1, 1), datetime(2060, 1, 1)).map(
    lambda time: time.replace(microsecond=0)
)


@pytest.fixture(scope="module")
def path():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "file")


def column(*cells, **keys):
    return Table(Source(Path("t.csv"), **keys), pd.DataFrame({"a": pd.Series(cells, dtype="str")}))


@seeded
@given(st.floats(-1e12, 1e12), st.integers(0, 6), st.sampled_from(["", ","]), st.sampled_from(".,"))
def test_a_formatted_number_reads_back(value, digits, grouping, mark):
    text = f"{value:{grouping}.{digits}f}"
    spelt = text.translate(str.maketrans(".,", ",.")) if mark == "," else text
    assert numbers_with(mark, pd.Series([spelt]))[0] == float(text.replace(",", ""))


@settings(seeded, max_examples=300)
@given(
    TIMES,
    st.sampled_from(
        [
            "%Y-%m-%dT%H:%M:%S",
            "%d/%m/%Y %H:%M:%S",
            "%d.%m.%y %I:%M:%S %p",
            "%Y%m%dT%H%M%S",
            "%d %b %Y %X",
        ]
    ),
    st.sampled_from(
        [
            ("", 3),
            ("Z", 0),
            ("z", 0),
            (" UTC", 0),
            (" GMT", 0),
            ("+01:00", 1),
            (" -0500", -5),
            (" UTC+1", 1),
            ("+2", 2),
        ]
    ),
)
def test_a_time_reads_back_in_the_zone_that_it_states(time, layout, zone):
    assume(not ("%p" in layout and zone[0].upper() == "Z"))
    table = column(time.strftime(layout) + zone[0], timezone="+03:00", day_first=True)
    assert table.times("a")[0] == time.replace(
        tzinfo=timezone(timedelta(hours=zone[1]))
    ).astimezone(UTC)


@pytest.mark.parametrize("text", ["2024-07-01 10:00 CEST", "2024-07-01 10:00 EST"])
def test_a_zone_that_is_not_understood_is_not_passed_over(text):
    with pytest.raises(InputError, match="is not a time"):
        column(text, timezone="UTC").times("a")


def test_spans_of_hours_and_swapped_dates_are_refused():
    with pytest.raises(InputError, match="is not a time"):
        column(
            *(f"2024-07-01 {hour:02}:00-{hour + 1:02}:00" for hour in range(9)), timezone="UTC"
        ).times("a")
    hours = [f"2018-08-08T{hour}:00Z" for hour in (21, 22, 23)]
    with pytest.raises(InputError, match=r"row 3: its day and month seem swapped"):
        timed(column(*hours, "2018-09-08T00:00Z"))
    assert len(timed(column(*hours, "2018-09-11T00:00Z"))[0]) == 4


@seeded
@given(st.dates(datetime(2000, 1, 1).date(), datetime(2030, 1, 1).date()), st.integers(15, 70))
def test_dates_that_a_spreadsheet_swapped_are_mended_on_request(start, days):
    times = pd.date_range(start, periods=4 * days, freq="6h", tz="UTC", unit="s")
    texts = [
        time.strftime("%Y-%d-%mT%H:00Z" if time.day <= 12 else "%Y-%m-%dT%H:00Z") for time in times
    ]
    assert list(timed(column(*texts, mend_dates=True))[0]) == list(times)


@seeded
@given(
    st.lists(TEXT.map(lambda text: f"a{text}z"), min_size=2, max_size=6),
    st.sampled_from(",;\t|"),
    st.booleans(),
)
def test_a_table_reads_back(path, names, separator, has_title):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        rows = [["name", "x", "y"], *([name, number, 2] for number, name in enumerate(names))]
        csv.writer(file, delimiter=separator).writerows([["A title"], []] * has_title + rows)
    table = read_table(Source(path))
    assert (table.frame["name"].tolist(), table.numbers("x").tolist()) == (
        names,
        list(range(len(names))),
    )


@seeded
@given(
    st.integers(0, 60),
    st.integers(1, 30),
    st.sampled_from(["-", " - ", "\u2013", " to "]),
    st.sampled_from(["", " dB(A)"]),
)
def test_a_band_is_its_middle(low, width, dash, unit):
    assert (
        read_levels(column(f"{low}{dash}{low + width}{unit}"), "a", "noise")[0] == low + width / 2
    )


@seeded
@given(
    st.integers(0, 99),
    st.integers(0, 40),
    st.sampled_from(["{}-{}", "age {} to {}", "a{}.{}", "age={}..{}"]),
)
def test_a_span_of_ages_counts_both_ends(low, width, layout):
    sample = Table(Source(Path("t.csv")), pd.DataFrame({"age": np.arange(140)}))
    members = categorise(layout.format(low, low + width), sample, {}).members
    assert np.flatnonzero(members).tolist() == list(range(low, low + width + 1))


@seeded
@given(st.integers(1971, 2060), st.sampled_from(["%b %Y", "%B-%y", "%Y-%m"]))
def test_columns_of_months_keep_their_year(path, year, layout):
    months = [datetime(year, month, 1) for month in (1, 2, 3)]
    path.write_text(f"site,{','.join(month.strftime(layout) for month in months)}\nA,20,21,22\n")
    assert read_measurements(Source(path)).rows["start"].dt.year.unique().tolist() == [year]


@seeded
@given(TEXT.filter(bool))
def test_text_survives_osm_xml_and_graphml(path, text):
    nodes = '<node id="1" lat="1" lon="2"/><node id="2" lat="1" lon="3"/>'
    way = f'<way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v={quoteattr(text)}/></way>'
    path.write_text(f'<osm version="0.6">{nodes}{way}</osm>')
    with open_data(source := Source(path), OSM_KINDS, "") as data:
        assert read_ways(source, data, Query(["highway"])).tags["highway"][0] == text
    path.write_text(f'<a b="{markup.escape(text)}"/>')
    assert markup.read_tree(source).get("b") == text
    arcs = pd.DataFrame(
        {"source": [0], "target": [1], "name": text, "rise": 0.1, "gap": np.nan, "lit": True}
    )
    write_graphml(pd.DataFrame({"id": [0, 1]}), arcs, "EPSG:1", path)
    assert nx.read_graphml(path).edges["0", "1"] == {"name": text, "rise": 0.1, "lit": True}


@seeded
@given(st.integers(-400_000, 400_000))
def test_a_clock_reads_back(time_s):
    assert markup.seconds(markup.clock(time_s)) == time_s


@seeded
@given(st.sets(st.from_regex("[a-z0-9]{1,4}", fullmatch=True), min_size=1), st.randoms())
def test_a_set_of_areas_has_one_spelling(names, random):
    joined = join_areas(random.sample(sorted(names), len(names)))
    assert (set(split_areas(joined)), joined) == (names, join_areas(sorted(names)))


@seeded
@given(st.one_of(TEXT, st.from_regex(r"[0-9.]{1,4}( ?mph)?", fullmatch=True)))
def test_a_speed_limit_is_plausible_or_none(tag):
    assert math.isnan(speed := speed_kmh(tag)) or 3 <= speed <= 200


VALUES = st.sampled_from(
    [
        "1",
        "-1.5",
        "nan",
        "1e99",
        "true",
        '"a"',
        '"@a.b"',
        '"@"',
        '""',
        "[]",
        "[1, 'a']",
        "{}",
        "2024-01-01",
    ]
)


@settings(seeded, max_examples=300)
@given(
    st.dictionaries(
        st.sampled_from(
            [
                "run",
                "graph",
                "walker",
                "seed",
                "weights",
                "weights.heat",
                "origins.keep",
                "budgets_eur",
            ]
        ),
        VALUES,
        max_size=2,
    )
)
def test_any_study_is_read_or_refused_in_words(changes):
    fields = {
        "run": '"optimiser.Optimise"',
        "graph": '"g"',
        "origins.file": '"o"',
        "destinations": '"d"',
    } | changes
    with suppress(InputError):
        study = parse_study(
            "[steps.a]\n" + "\n".join(map(" = ".join, fields.items())), default_name="s"
        )
        assert study.steps[0].run == "optimiser.Optimise"


WORDS = st.from_regex(r"[a-z]{1,8}", fullmatch=True)
GROUPS = st.recursive(
    st.builds(Group, WORDS, st.dictionaries(WORDS, TEXT.map(str.strip), min_size=1, max_size=3)),
    lambda inner: st.builds(Group, WORDS, st.just({}), st.lists(inner, min_size=1, max_size=2)),
    max_leaves=4,
)


@seeded
@given(GROUPS, st.booleans())
def test_a_matsim_config_reads_back_from_either_dialect(path, group, is_old):
    scoring = Group("scoring", {"brainExpBeta": "2"}, [group])
    config = read_config(Source(write_config(Config("", {"scoring": scoring}, is_old), path)))
    assert (config["scoring"], config.old_dialect) == (scoring, is_old)


@seeded
@given(
    st.dictionaries(WORDS.map(str.upper), st.floats(-1e9, 1e9) | WORDS | st.just("")),
    st.sampled_from(["\n", "\r\n"]),
)
def test_landsat_metadata_read_back_and_the_first_of_two_counts(values, ending):
    own = [
        f'  {key} = "{value}"' if isinstance(value, str) and value else f"  {key} = {value} "
        for key, value in values.items()
    ]
    text = ending.join([*own, *(f"{key} = 0" for key in values), "END"])
    assert parse_metadata(text) == {key: str(value) for key, value in values.items()}


@seeded
@given(TIMES, st.integers(-11, 12), st.lists(st.integers(-300, 450), min_size=2, max_size=30))
def test_an_epw_file_reads_back_in_utc(path, start, ahead_h, tenths):
    begun = pd.date_range(start.replace(minute=0, second=0), periods=len(tenths), freq="h")
    rows = [
        f"{time.year},{time.month},{time.day},{time.hour + 1},60,?,{value / 10},99.9,999,999999"
        for time, value in zip(begun, tenths, strict=True)
    ]
    path.write_text(
        "\n".join(
            [f"LOCATION,A,,B,C,1,40,0,{ahead_h}.0,5", "DESIGN CONDITIONS,0", *["X,0"] * 6, *rows]
        )
    )
    hours = read_weather(Source(path)).hours
    assert list(hours.index) == list(begun.tz_localize("UTC") + pd.Timedelta(hours=1 - ahead_h))
    assert hours.to_dict("list") == {"temperature_c": [value / 10 for value in tenths]}


@pytest.fixture(scope="module")
def roads(tmp_path_factory):
    grid = Grid(tmp_path_factory.mktemp("hbefa") / "grid")
    return grid.read().roads


@seeded
@given(st.integers(1, 12), st.integers(1, 20), st.randoms(use_true_random=False))
@pytest.mark.slow
def test_each_hbefa_cold_start_is_that_of_its_own_hours_and_distance(
    path, roads, hours, km, random
):
    def band(low, last):
        return f">{low}" if low == last else f"{low}-{low + 1}"

    rows = [
        f"PC;NOx;TØ,{band(h, hours)}h,{band(d, km)}km;{100 * h + d}"
        for h in range(hours + 1)
        for d in range(km + 1)
    ]
    random.shuffle(rows)
    path.write_text("\n".join(["VehCat;Component;AmbientCondPattern;EFA_weighted", *rows]))
    (hot := path.with_name("hot")).write_text(
        "VehCat;Component;TrafficSit;V_weighted;EFA_weighted\n"
        + "\n".join(f"PC;{name};URB/Local/50/Freeflow;40;1" for name in ("CO2(total)", "NOx", "PM"))
    )
    cold_g = read_hbefa(Source(hot), Source(path), roads).cold_g[1]
    assert (cold_g == 100 * np.arange(13).clip(0, hours)[:, None] + np.arange(21).clip(0, km)).all()
    path.write_text("\n".join(["VehCat;Component;AmbientCondPattern;EFA_weighted", *rows[1:]]))
    with pytest.raises(InputError, match="NOx lacks some classes"):
        read_hbefa(Source(hot), Source(path), roads)
