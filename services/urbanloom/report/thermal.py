"""What the page needs to show heat: small copies of the maps, the hotspots, and the stations' curves."""

import numpy as np
import rasterio
import shapely

from urbanloom.report.compact import coordinates, records
from urbanloom.report.folder import StepFolder
from urbanloom.report.pictures import pictures

# So that the page stays quick. The files in the output folder have everything.
_MOST_STATIONS, _MOST_STATION_HOURS, _SPOTS_SHOWN = 100, 750, 10


def prepare_model(outputs: StepFolder) -> dict[str, object]:
    if "stations" not in outputs.outputs:
        return {"data": None}
    scores = outputs.read("stations").nlargest(_MOST_STATIONS, "values").sort_values("station")
    held = outputs.read("held_out")
    times = sorted(held["time"].unique())[-_MOST_STATION_HOURS:]
    series = {
        name: held.pivot(index="time", columns="station", values=f"{name}_c").reindex(times)
        for name in ("observed", "predicted", "baseline")
    }
    stations = [
        {
            "name": station,
            "rmse": rmse_k,
            **{
                name: [None if np.isnan(c) else c for c in own[station]]
                for name, own in series.items()
            },
        }
        for station, rmse_k in scores[["station", "rmse_k"]].to_numpy()
    ]
    return {"data": {"times": times, "stations": stations}}


def prepare_map(outputs: StepFolder) -> dict[str, object]:
    return {"data": pictures(outputs, "temperature")}


def prepare_surface(outputs: StepFolder) -> dict[str, object]:
    return {
        "data": pictures(
            outputs, "temperature" if "temperature" in outputs.outputs else "brightness_temperature"
        )
    }


def prepare_scenarios(outputs: StepFolder) -> dict[str, object]:
    return {
        "data": pictures(outputs, "change") | {"signed": True},
        "rings": records(outputs.read("summary")),
    }


def prepare_hotspots(outputs: StepFolder) -> dict[str, object]:
    data, spots = pictures(outputs, "anomaly") | {"signed": True}, outputs.read("hotspots")
    spots = spots[spots["rank"] <= _SPOTS_SHOWN]
    with rasterio.open(outputs.root / outputs.outputs["anomaly"]) as file:
        to_cells = ~file.transform
    shapes = shapely.transform(
        spots["geometry"].to_numpy(), lambda xy: np.column_stack(to_cells @ tuple(xy.T))
    )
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
    regressions = (
        outputs.read("regressions")
        .drop_duplicates(["land_use", "factor"])
        .query("land_use == 'all'")
    )
    table = outputs.read("correlations")[["factor", "pearson"]].merge(
        regressions[["factor", "b", "beta", "p", "vif"]]
    )
    return {"factors": records(table.sort_values("pearson", key=abs, ascending=False))}
