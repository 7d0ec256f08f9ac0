"""What the page needs to show heat: small maps, the hotspots, and the stations' curves."""

import numpy as np
import rasterio
import shapely

from urbanloom.report.folder import StepFolder
from urbanloom.report.page_data import coordinates, records
from urbanloom.report.pictures import pictures

# So that the page stays quick. The files in the output folder have everything.
_STATIONS_SHOWN = 100
_STATION_HOURS_SHOWN = 750
_SPOTS_SHOWN = 10


def prepare_model(outputs: StepFolder) -> dict[str, object]:
    if "stations" not in outputs.outputs:
        return {"data": None}
    scores = outputs.read("stations").nlargest(_STATIONS_SHOWN, "values").sort_values("station")
    held_out = outputs.read("held_out")
    times = sorted(held_out["time"].unique())[-_STATION_HOURS_SHOWN:]

    stations = [
        {"name": name, "rmse": rmse_k} for name, rmse_k in scores[["station", "rmse_k"]].to_numpy()
    ]
    for curve in ("observed", "predicted", "baseline"):
        series = held_out.pivot(index="time", columns="station", values=f"{curve}_c").reindex(times)
        for station in stations:
            values = series[station["name"]]
            station[curve] = [None if np.isnan(value) else value for value in values]
    return {"data": {"times": times, "stations": stations}}


def prepare_map(outputs: StepFolder) -> dict[str, object]:
    return {"data": pictures(outputs.path("temperature"))}


def prepare_surface(outputs: StepFolder) -> dict[str, object]:
    name = "temperature" if "temperature" in outputs.outputs else "brightness_temperature"
    return {"data": pictures(outputs.path(name))}


def prepare_scenarios(outputs: StepFolder) -> dict[str, object]:
    return {
        "data": pictures(outputs.path("change"), signed=True),
        "rings": records(outputs.read("summary")),
    }


def prepare_hotspots(outputs: StepFolder) -> dict[str, object]:
    spots = outputs.read("hotspots")
    spots = spots[spots["rank"] <= _SPOTS_SHOWN]
    with rasterio.open(outputs.path("anomaly")) as file:
        to_cells = ~file.transform
    shapes = shapely.transform(
        spots["geometry"].to_numpy(), lambda xy: np.column_stack(to_cells @ tuple(xy.T))
    )

    data = pictures(outputs.path("anomaly"), signed=True)
    data["spots"] = [
        {
            "kind": kind,
            "rank": rank,
            "rings": coordinates(shapely.get_rings(shape), np.zeros(2)),
            "middle": shape.centroid.coords[0],
        }
        for kind, rank, shape in zip(spots["kind"], spots["rank"].tolist(), shapes, strict=True)
    ]
    return {"data": data, "spots": records(spots.drop(columns="geometry"))}


def prepare_factors(outputs: StepFolder) -> dict[str, object]:
    regressions = outputs.read("regressions")
    regressions = regressions[regressions["land_use"] == "all"].drop_duplicates("factor")
    correlations = outputs.read("correlations")[["factor", "pearson"]]
    table = correlations.merge(regressions[["factor", "b", "beta", "p", "vif"]])
    return {"factors": records(table.sort_values("pearson", key=abs, ascending=False))}
