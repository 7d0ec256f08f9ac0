import gzip

import numpy as np
import pandas as pd
import pytest

from tests.scenarios import commuter, real
from urbanloom.errors import InputError, InternalError
from urbanloom.formats.source import Source
from urbanloom.mobility.closures import Closure, Zone
from urbanloom.mobility.engine.run import simulate
from urbanloom.mobility.formats.counts import read_counts
from urbanloom.mobility.formats.events import read_events
from urbanloom.mobility.formats.exports import write_events
from urbanloom.mobility.formats.markup import read_tree
from urbanloom.mobility.formats.network import read_network
from urbanloom.mobility.results.convergence import judge_convergence
from urbanloom.mobility.results.counts import compare_counts
from urbanloom.mobility.results.emissions import SPEEDS_KMH, fleet_factors
from urbanloom.mobility.results.hbefa import read_hbefa
from urbanloom.mobility.results.link_traffic import LinkTraffic
from urbanloom.mobility.results.verification import verify


def tally(scenario, closures=(), factors=None):
    day = simulate(scenario, closures, iterations=0, seed=1)[0].day
    return LinkTraffic(
        day,
        scenario.roads,
        factors or fleet_factors(len(scenario.roads), {"petrol_euro4": 1}),
        closures,
    )


@pytest.mark.parametrize(("fuel", "g_mj"), [("petrol", 70.0), ("diesel", 73.3)])
@pytest.mark.parametrize(("euro", "standard"), [(4, "IV"), (5, "V"), (6, "VI D")])
def test_factors_are_the_guidebooks(shared, fuel, g_mj, euro, standard):
    book = pd.read_csv(shared / "data/mobility/emep-eea/passenger_cars_hot.csv.gz")
    book = book[
        book["Mode"].isna()
        & book["Technology"].isin(["PFI", "DPF"])
        & (book["Segment"] == "Medium")
    ]
    rows = book[
        (book["Fuel"] == {"petrol": "G", "diesel": "D"}[fuel]) & (book["EuroStandard"] == standard)
    ]
    factors = fleet_factors(1, {f"{fuel}_euro{euro}": 3}).hot_g_km[:, 0]
    for ours, pollutant, scale in zip(factors, ("EC", "NOx", "PM"), (g_mj, 1, 1), strict=True):
        row = rows[rows["Pollutant"] == pollutant].iloc[0]
        v = np.clip(SPEEDS_KMH, row.MinSpeed_kmh, row.MaxSpeed_kmh)
        theirs = (row.Alpha * v**2 + row.Beta * v + row.Gamma + row.Delta / v) / (
            row.Epsilon * v**2 + row.Zita * v + row.Hta
        )
        assert ours == pytest.approx(theirs * (1 - row.ReductionFactor_perc) * scale, rel=1e-4)


def test_a_lone_car_emits_at_the_speed_limit_and_a_queue_emits_more(grid):
    grid.edit(
        "network.xml",
        'to="20" length="200" freespeed="10"',
        f'to="20" length="200" freespeed="{30 / 3.6}"',
    )
    grid.plans([commuter("a", "00-10", "20-30")])
    scenario = grid.read()
    link = scenario.roads.find("10-20")
    assert tally(scenario).grams[0, link] == pytest.approx(0.2 * 2.98 * 70, rel=0.002)
    grid.edit("network.xml", f'{30 / 3.6}" capacity="900"', f'{30 / 3.6}" capacity="90"')
    grid.plans(commuter(n, "00-10", "20-30") for n in range(10))
    assert tally(grid.read()).grams[0, link] > 1.4 * 10 * 0.2 * 2.98 * 70


def test_waiting_for_a_closure_to_end_is_not_idling(grid):
    grid.plans([commuter("a", "00-10", "20-30")])
    scenario = grid.read()
    closures = [Closure(Zone.of_links(["20-30"], scenario.roads), 7 * 3600, 10 * 3600)]
    before = tally(scenario)
    after = tally(scenario, closures)
    assert after.grams.sum(axis=1) == pytest.approx(before.grams.sum(axis=1))
    check = verify(before, after, None)
    assert check.entries_before == 1
    assert check.entries_after == 0
    assert check.held_trips == 1
    assert check.trips_inside == 1
    assert check.verified


def test_a_closure_that_leaks_is_an_error(grid):
    grid.plans(commuter(n, "00-10", "40-50") for n in range(5))
    scenario = grid.read()
    closures = [Closure(Zone.of_links(["20-30"], scenario.roads), 0, 86_400)]
    open_day = tally(scenario)
    with pytest.raises(InternalError, match="leaked"):
        verify(
            open_day, LinkTraffic(open_day.day, scenario.roads, open_day.factors, closures), None
        )


def test_hbefa_mixes_free_flow_and_stop_and_go_and_adds_cold_starts(shared, grid):
    folder = shared / "data/mobility/hbefa-format-samples"
    hot, cold = (
        folder / f"sample_41_EFA_{name}_vehcat_2020average.csv.gz" for name in ("HOT", "ColdStart")
    )
    rows = pd.read_csv(hot, sep=";").query("VehCat == 'pass. car' and Component == 'NOx'")
    (free_kmh, jam_kmh) = rows["V_weighted"]
    (free, jam) = rows["EFA_weighted"]
    grid.plans([commuter("a", "00-10", "20-30")])
    scenario = grid.read()
    warm, with_starts = (
        tally(scenario, (), read_hbefa(Source(hot), c, scenario.roads))
        for c in (None, Source(cold))
    )
    jammed = (1 / 36 - 1 / free_kmh) / (1 / jam_kmh - 1 / free_kmh)
    km = warm.day.trips["distance_m"].sum() / 1000
    assert warm.grams[1].sum() == pytest.approx(km * (free + jammed * (jam - free)))
    assert with_starts.grams[1].sum() - warm.grams[1].sum() == pytest.approx(
        0.154378802 + 0.173314869
    )  # >12 h, 8-9 h.
    assert "120 links state no hbefa_road_type" in warm.factors.warnings[0]


@pytest.mark.parametrize(
    "name",
    ["sample_41_EFA_HOT_SubSegm_2020detailed.csv.gz", "sample_EFA_HOT_vehcat_2005average.csv"],
)
def test_other_hbefa_tables_are_read(shared, name):
    folder = shared / "data/mobility/hbefa-format-samples"
    factors = read_hbefa(
        Source(folder / name), None, read_network(Source(folder / "sample_network.xml"))
    )
    assert (factors.hot_g_km[:, 0, 0] > factors.hot_g_km[:, 0, -1]).all()


def test_hbefa_with_two_years_asks_for_one(grid, tmp_path):
    rows = [
        f"pass. car;{year};{name};URB/Local/50/Freeflow;40;{year}"
        for year in (2020, 2025)
        for name in ("CO2(total)", "NOx", "PM")
    ]
    (path := tmp_path / "hot.csv").write_text(
        "\n".join(["VehCat;Year;Component;TrafficSit;V_weighted;EFA_weighted", *rows])
    )
    roads = grid.read().roads
    with pytest.raises(InputError, match="more than one year"):
        read_hbefa(Source(path), None, roads)
    assert read_hbefa(Source(path, keep={"Year": ["2025"]}), None, roads).hot_g_km.min() == 2025


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("link,hour,count\n20-30,1,5\n20-30,24,7", "seem to count from 1"),
        ("link,stunde,count\n20-30,7,5\n20-30,8,7", r"row 3: .*columns = \{ hour"),
    ],
)
def test_counts_whose_hours_are_in_doubt_are_refused(grid, tmp_path, text, message):
    (table := tmp_path / "counts.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_counts(Source(table), grid.read().roads)


def test_counts_are_compared_hour_by_hour_after_scaling(grid, tmp_path):
    grid.plans(commuter(n, "00-10", "40-50") for n in range(10))
    (table := tmp_path / "counts.csv").write_text("Link;Hour;Count\n20-30;8;30\n20-30;9;0\n")
    xml = grid.write(
        "counts.xml",
        "counts",
        "",
        '<count loc_id="20-30"><volume h="9" val="30"/><volume h="10" val="0"/></count>',
    )
    day = tally(grid.read())
    for path in (table, xml):
        compared, summary = compare_counts(read_counts(Source(path), day.roads), day, 0.5)
        assert compared[["hour", "simulated", "geh"]].to_numpy().tolist() == [[8, 20, 2], [9, 0, 0]]
        assert summary["bias_pct"] == pytest.approx(-100 / 3)


def test_a_run_that_is_flat_only_because_innovation_stopped_has_not_converged():
    history = pd.DataFrame(
        {
            "iteration": range(101),
            "mean_score": 100.0,
            "share_car": np.interp(range(101), [0, 40], [1, 0.6]),
        }
    )
    assert not judge_convergence(history, 40).converged
    assert judge_convergence(history, 100).converged
    assert "Too short" in judge_convergence(history, 3).verdict


def test_written_events_are_matsims_own(shared, tmp_path):
    scenario = real(shared, "equil100")
    day = simulate(scenario, iterations=0, seed=1)[0].day
    ours = write_events(day, scenario.roads, tmp_path / "events.xml.gz")

    def by_person(path):
        events = [event.attrib for event in read_tree(Source(path), "events")]
        keys = ("time", "type", "link", "actType", "legMode")
        return sorted(
            ([e.get("person", e.get("vehicle")), *map(e.get, keys)] for e in events),
            key=lambda row: row[0],
        )

    assert by_person(ours) == by_person(
        shared / "data/mobility/reference/equil100/it0_events.xml.gz"
    )
    times = [
        float(line.split('"')[1])
        for line in gzip.decompress(ours.read_bytes()).decode().splitlines()[2:-1]
    ]
    assert times == sorted(times)
    assert (
        read_events(Source(ours), scenario.roads).trips["distance_m"].sum()
        == day.trips["distance_m"].sum()
    )
