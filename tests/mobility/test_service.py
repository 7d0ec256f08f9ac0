import gzip

import pandas as pd
import pytest

from urbanloom.errors import InputError

CENTRE = (1.6, 0.6, 3.4, 4.4)


def test_results_agree_with_each_other_and_are_scaled_up(city, fetch, grid):
    grid.commuters(200)
    result = city.call(
        "mobility.Simulate", scenario=grid.folder, sample_share=0.1, write_trips=True
    )
    legs, links, hours = fetch(result.legs), fetch(result.links), fetch(result.link_hours)
    assert (result.persons, len(legs), len(fetch(result.iterations))) == (200, 400, 11)
    assert links.crs.to_epsg() == 32631
    assert links["vehicles_per_day"].sum() == pytest.approx(10 * hours["entered"].sum())
    assert result.values["driven_city_km"] == pytest.approx(10 * legs["distance_m"].sum() / 1000)
    assert result.values["mean_travel_time_s"] == pytest.approx(
        (legs["arrival_s"] - legs["departure_s"]).mean()
    )
    assert result.values["car_use_trips"] == 4000
    assert result.co2_kg == pytest.approx(links["co2_kg"].sum())
    assert 120 < 1000 * result.co2_kg / result.values["driven_city_km"] < 220
    assert (
        pd.read_csv(fetch(result.trips), sep=";")["traveled_distance"].sum()
        == legs["distance_m"].sum()
    )


def test_a_closure_is_compared_with_its_own_baseline_and_verified(city, fetch, grid):
    grid.commuters(200)
    relaxed = city.call("mobility.Simulate", scenario=grid.folder, sample_share=0.1).scenario.id
    common = {"scenario": relaxed, "areas": grid.areas(centre=CENTRE), "iterations": 5}
    closed = city.call(
        "mobility.Simulate",
        closures=[{"areas": "centre", "start_hour": 6, "duration_h": 5}],
        **common,
    )
    baseline = city.call("mobility.Simulate", **common)
    assert (closed.closure.verified, closed.closure.entries_after, closed.stuck) == (True, 0, 0)
    assert closed.closure.entries_before > 200
    kpis = fetch(closed.kpis).set_index("kpi")
    assert kpis["baseline"].to_dict() == pytest.approx(dict(baseline.values))
    assert -60 < closed.changes["co2_local_pct"] < -40
    assert closed.changes["mean_travel_time_s"] > 5 * closed.noise["mean_travel_time_s"] > 0
    links, hours = fetch(closed.links), fetch(closed.link_hours)
    assert not hours["hour"][hours["link"].isin(links["link"][links["local"]])].between(6, 10).any()
    assert links["co2_change_kg"].sum() == pytest.approx(closed.changes["co2_city_kg"])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"closures": [{"areas": "centr"}]}, "no area 'centr'.*Did you mean 'centre'"),
        ({"closures": [{"areas": "far"}]}, "no link lies in the area far"),
        ({"closures": [{"links": ["nope"]}]}, "link nope is not in the network"),
        ({"closures": [{"modes": ["walk"]}]}, "walk does not queue on links"),
        ({"emissions": {"fleet": {"petrol": 1}}}, "'petrol' is not known"),
        ({"engine": "matsim"}, "set URBANLOOM_MATSIM_JAR"),
    ],
)
def test_a_wrong_request_says_what_to_do(city, grid, fields, message):
    areas = grid.areas(centre=CENTRE, far=(90, 90, 91, 91))
    with pytest.raises(InputError, match=message):
        city.call("mobility.Simulate", scenario=grid.folder, sample_share=1, areas=areas, **fields)


def test_analyse_reads_what_matsim_2025_wrote(city, fetch, shared):
    folder = shared / "data/mobility/equil-matsim2025-output"
    result = city.call(
        "mobility.Analyse",
        output=folder,
        sample_share=0.5,
        counts=shared / "data/mobility/equil/counts100.xml",
        write_trips=True,
    )
    columns = [
        "person",
        "trip_number",
        "dep_time",
        "trav_time",
        "traveled_distance",
        "main_mode",
        "start_link",
        "end_link",
    ]
    ours, theirs = (
        pd.read_csv(path, sep=";")[columns].sort_values(columns[:2], ignore_index=True)
        for path in (fetch(result.trips), folder / "output_trips.csv.gz")
    )
    pd.testing.assert_frame_equal(ours, theirs)
    assert result.values["driven_city_km"] == 2 * theirs["traveled_distance"].sum() / 1000
    assert (
        result.mean_score
        == pd.read_csv(folder / "scorestats.csv", sep=";")["avg_executed"].iloc[-1]
    )
    assert result.counts_match.counts == len(fetch(result.counts)) > 0


def test_analyse_gives_simulates_kpis_from_its_events(city, fetch, grid, tmp_path):
    grid.commuters(100)
    areas = grid.areas(centre=CENTRE)
    simulated = city.call(
        "mobility.Simulate", scenario=grid.folder, sample_share=0.2, areas=areas, write_events=True
    )
    (output := tmp_path / "output").mkdir()
    (output / "run7.output_events.xml").write_bytes(
        gzip.decompress(fetch(simulated.events).read_bytes())
    )
    (output / "run7.output_network.xml").write_bytes((grid.folder / "network.xml").read_bytes())
    source = {"file": output, "crs": "EPSG:32631"}
    analysed = city.call(
        "mobility.Analyse", output=source, baseline=source, sample_share=0.2, areas=areas
    )
    assert dict(analysed.values) == pytest.approx(dict(simulated.values))
    assert set(analysed.changes.values()) == {0}


def test_fit_through_the_service(city, fetch, shared):
    folder = shared / "data/mobility/ipf/simpleworld"
    result = city.call(
        "mobility.Fit", sample=folder / "ind.csv", totals=[folder / "age.csv", folder / "sex.csv"]
    )
    assert fetch(result.weights).groupby("zone")["weight"].sum().tolist() == pytest.approx(
        [12, 10, 11]
    )


def test_analyse_takes_a_baseline_at_its_own_speeds(city, fetch, grid, tmp_path):
    def output(name):
        simulated = city.call(
            "mobility.Simulate",
            scenario=grid.folder,
            sample_share=1,
            write_events=True,
        )
        (folder := tmp_path / name).mkdir()
        (folder / "output_events.xml.gz").write_bytes(fetch(simulated.events).read_bytes())
        (folder / "output_network.xml").write_bytes(network.read_bytes())
        return folder, simulated.co2_kg

    network = grid.folder / "network.xml"
    before, before_kg = output("before")
    network.write_text(network.read_text().replace('freespeed="10"', 'freespeed="5"'))
    after, after_kg = output("after")
    analysed = city.call("mobility.Analyse", output=after, baseline=before, sample_share=1)
    assert analysed.changes["co2_city_kg"] == pytest.approx(after_kg - before_kg)
    assert after_kg > 1.1 * before_kg
