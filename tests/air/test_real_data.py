import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
import statsmodels.api as sm
from sklearn.metrics import r2_score
from statsmodels.stats.outliers_influence import variance_inflation_factor
from threadpoolctl import threadpool_limits

from tests.airs import bradford, four_data_sets, manchester
from tests.heat import read_tif
from urbanloom.air.regression.methods import METHODS
from urbanloom.air.regression.storage import read_model
from urbanloom.air.regression.training import cross_validate, validation_folds
from urbanloom.errors import InputError
from urbanloom.formats.source import Source

UCI_CHANNELS = [
    "PT08.S1(CO)",
    "PT08.S2(NMHC)",
    "PT08.S3(NOx)",
    "PT08.S4(NO2)",
    "PT08.S5(O3)",
    "T",
    "RH",
    "AH",
]


@pytest.fixture(scope="module")
def trained(city, shared):
    return city.call("air.Train", **bradford(shared))


@pytest.mark.slow
def test_one_set_of_defaults_on_four_data_sets(city, shared, fetch, tmp_path):
    done = [
        city.call("air.Train", **request) for request in four_data_sets(shared, tmp_path).values()
    ]
    assert [model.site_count for model in done] == [48, 120, 318, 246]
    scores = [done[0].r2]  # Leaving one out has no seed.
    with threadpool_limits(1):
        for model in done[1:]:
            sites = read_model(Source(fetch(model.model))).sites
            predicted = (
                cross_validate(sites, validation_folds(sites, seed), METHODS["best"].learn, seed)[0]
                for seed in range(1, 5)
            )
            scores.append(
                np.mean([model.r2, *(r2_score(sites.values, values) for values in predicted)])
            )
    print(scores, np.mean(scores), [model.coverage for model in done])
    assert np.mean(scores) >= 0.60
    coverage = np.average(
        [model.coverage for model in done], weights=[model.site_count for model in done]
    )
    assert 0.85 <= coverage <= 0.95
    assert done[1].period_agreement > 0.7


@pytest.mark.parametrize("method", ["best", "escape"])
@pytest.mark.slow
def test_shuffled_measurements_teach_nothing(city, shared, tmp_path, method):
    sites = gpd.read_file(bradford(shared)["measurements"]["file"])
    sites.assign(no2=np.random.default_rng(0).permutation(sites["NO2conc"])).to_file(
        tmp_path / "shuffled.gpkg"
    )
    done = city.call(
        "air.Train",
        **bradford(shared) | {"measurements": tmp_path / "shuffled.gpkg"},
        method=method,
    )
    assert done.r2 < 0.05
    assert "Do not use its maps" in done.warnings[0]


def test_buffers_match_rlurs(trained, shared, fetch):
    ours = fetch(trained.predictors)
    theirs = pd.read_csv(shared / "data/air/bradford/bradford_NO2_trainingset.csv")
    for name, other in (
        ("road_length", "ROADLENGTH"),
        ("traffic_load", "TRAFLOAD"),
        ("heavy_load", "HEAVYTRAFLOAD"),
    ):
        for radius in (25, 50, 100, 300, 500, 1000):
            assert ours[f"{name}_{radius}"].corr(theirs[f"{other}_{radius}"]) > 0.999
    assert (ours["industry_500"] * np.pi * 500**2).to_numpy() == pytest.approx(
        theirs["INDUSTRY_500"], rel=0.03, abs=3000
    )
    assert ours["population_300"].corr(theirs["POP_300"].fillna(0)) > 0.99


def test_rlurs_published_model(city, shared, fetch):
    path = shared / "data/air/bradford/bradford_NO2_trainingset.csv"
    names = ["HEAVYTRAFLOAD_300", "LDRES_1000", "TRAFNEAR"]
    measurements = {"file": path, "column": "NO2conc", "crs": "EPSG:27700"}
    done = city.call("air.Train", measurements=measurements, predictors=names, method="linear")
    assert done.fitted_r2 == pytest.approx(0.7146, abs=5e-5)
    table, ours = pd.read_csv(path), fetch(done.coefficients).set_index("predictor")
    design = sm.add_constant(table[names])
    theirs = sm.OLS(table["NO2conc"], design).fit()
    assert ours["coefficient"][["intercept", *names]].to_numpy() == pytest.approx(
        theirs.params.to_numpy()
    )
    assert ours["p"][names].to_numpy() == pytest.approx(theirs.pvalues[names].to_numpy())
    assert ours["vif"][names].to_numpy() == pytest.approx(
        [variance_inflation_factor(design, n) for n in (1, 2, 3)]
    )
    assert fetch(done.validation)["cooks_d"].to_numpy() == pytest.approx(
        theirs.get_influence().cooks_distance[0]
    )
    assert city.call("air.Predict", model=done.model.id, table=measurements).value == pytest.approx(
        theirs.fittedvalues.to_list()
    )
    with pytest.raises(InputError, match=r"is empty. If that means zero, give fill = 0"):
        city.call("air.Train", measurements=measurements)


def test_xlurs_published_model(city, shared):
    signs = {"*": 1, "*_dist": -1, "*Natural*": -1, "*UrbGreen*": -1}
    done = city.call("air.Train", **manchester(shared), method="escape", signs=signs)
    assert set(done.used) == {
        "pB_rdLength_major_25_sum",
        "pA_EmissionAreaWt_All_1000_wtv",
        "pE_majorRdDist_none_dist",
    }
    assert done.fitted_r2 == pytest.approx(0.300, abs=5e-4)


def test_planting_trees_in_bradford_is_unknown(city, trained, fetch, tmp_path):
    area = tmp_path / "centre.gpkg"
    gpd.GeoSeries([shapely.box(416_000, 432_800, 416_400, 433_200)], crs=27700).to_file(area)
    edits = [
        {"area": area, "cover": "tree", "scenario": "trees"},
        {"area": area, "traffic_factor": 0.5, "scenario": "calm"},
    ]
    done = city.call("air.CompareScenarios", model=trained.model.id, edits=edits)
    (trees, calm), change = done.scenarios, read_tif(fetch(done.change))
    assert not trees.known
    assert not trees.HasField("mean_change")
    assert np.isnan(change[0]).all()
    assert "effect of tree is unknown" in trees.unknown[0]
    assert calm.known
    assert calm.greatest_fall > 2
    assert np.nanmax(change[1]) < 1e-3


def test_the_uci_year(city, shared, fetch):
    readings = {
        "file": shared / "data/air/uci_air_quality/AirQualityUCI.csv",
        "missing": [-200],
        "timezone": "+01:00",
    }
    request = {
        "reference_column": "CO(GT)",
        "channels": UCI_CHANNELS,
        "train_until": pd.Timestamp("2004-04-07T17:00Z"),
    }
    done = city.call("air.Calibrate", readings=readings, **request, unit="mg/m3")
    later = fetch(done.corrected).query("time >= '2004-04-07T17'").dropna()
    assert done.rmse == pytest.approx(
        np.sqrt(np.square(later["value"] - later["reference"]).mean())
    )
    assert done.rmse <= 0.55
    assert done.drift
    assert {target.name: target.met for target in done.epa_targets}["rmse"] is False
    with pytest.raises(InputError, match="holds -200"):
        city.call("air.Calibrate", readings=readings | {"missing": []}, **request)


def test_the_epa_colocation(city, shared):
    folder = shared / "data/air/epa_colocation"

    def calibrate(parameter, channel, timezone="-05:00"):
        readings = {"file": folder / "toco_toucan_RT01_raw.csv.gz", "timezone": timezone}
        reference = {
            "file": folder / "airnowtech_example_reference_data.csv.gz",
            "column": "Value",
            "keep": {"Param": parameter, "QC Code": 0},
        }
        return city.call(
            "air.Calibrate",
            readings=readings,
            reference=reference,
            channels=[channel, "TEMP (°C)", "RH (%)"],
        )

    ozone, no2 = calibrate("O3", "O3 (ppb)"), calibrate("NO2", "NO2 (ppb)")
    assert ozone.rmse < 0.6 * ozone.baseline_rmse
    assert len(ozone.epa_targets) == 4
    assert not no2.meets_epa_targets
    assert "no better than a constant" in no2.warnings[0]
    with pytest.raises(InputError, match="moved by -5 h"):
        calibrate("O3", "O3 (ppb)", "UTC")


def test_councils_tube_sheets_load_as_they_are(city, shared, fetch):
    folder = shared / "data/air/tube_sheets"

    def means(file, **averaging):
        done = city.call("air.Average", measurements=file, averaging=averaging)
        return fetch(done.sites).astype({"site": str}).set_index("site"), done.warnings

    antwerp, warnings = means(folder / "antwerp_Rapportage_2021_02.xlsx")
    assert antwerp["value"]["TurnBaan DE west"] == 39.5
    assert "left out as blanks" in warnings[0]
    assert antwerp["value"].min() > 10
    for month in ("05", "08"):
        sites, _ = means(folder / f"antwerp_Rapportage_2021_{month}.xlsx")
        assert sites["value"].between(10, 80).all()
    bristol = {"file": folder / "bristol_asr2025_table.csv", "crs": "EPSG:27700"}
    assert means(bristol, year=2023)[0]["value"]["3"] == pytest.approx(47.7)
    with pytest.raises(InputError, match=r"Pick one with averaging.year = 2024"):
        means(bristol)
    portal, _ = means(folder / "bristol_portal_export.csv")
    assert portal.loc["254", ["value", "lat"]].to_list() == pytest.approx([31.066409, 51.449213])
    yearly, _ = means(folder / "antwerp_rol_measurements_yearly.csv")
    assert yearly["value"]["Deurnsebaan Zuid"] == pytest.approx(41.8)
    assert "DT214" in means(shared / "data/air/bradford_2022_25/dt_brd.csv.gz", year=2023)[0].index
