"""What the page needs to show heat: small copies of the maps, the hotspots, and the stations' curves."""

import base64
from typing import Any

import numpy as np
import rasterio
import shapely
from rasterio.enums import Resampling

from urbanloom.report.compact import coordinates, records
from urbanloom.report.folder import StepFolder

# So that the page stays quick. The files in the output folder have everything.
_MOST_HOURS, _MOST_PIXELS, _LONGEST_SIDE = 96, 3_000_000, 400
_MOST_STATIONS, _MOST_STATION_HOURS, _SPOTS_SHOWN = 100, 750, 10


def prepare_model(outputs: StepFolder) -> dict[str, object]:
    if "stations" not in outputs.outputs:
        return {"data": None}
    scores, held = (
        outputs.read("stations").nlargest(_MOST_STATIONS, "values").sort_values("station"),
        outputs.read("held_out"),
    )
    times = sorted(held["time"].unique())[-_MOST_STATION_HOURS:]
    series = {
        name: held.pivot(index="time", columns="station", values=f"{name}_c").reindex(times)
        for name in ("observed", "predicted", "baseline")
    }
    stations = [
        {
            "name": station,
            "rmse": rmse_k,
            **{name: [None if np.isnan(c) else c for c in own[station]] for name, own in series.items()},
        }
        for station, rmse_k in scores[["station", "rmse_k"]].to_numpy()
    ]
    return {"data": {"times": times, "stations": stations}}


def prepare_map(outputs: StepFolder) -> dict[str, object]:
    return {"data": _pictures(outputs, "temperature")}


def prepare_surface(outputs: StepFolder) -> dict[str, object]:
    return {"data": _pictures(outputs, "temperature" if "temperature" in outputs.outputs else "brightness_temperature")}


def prepare_scenarios(outputs: StepFolder) -> dict[str, object]:
    return {"data": _pictures(outputs, "change") | {"signed": True}, "rings": records(outputs.read("summary"))}


def prepare_hotspots(outputs: StepFolder) -> dict[str, object]:
    data, spots = _pictures(outputs, "anomaly") | {"signed": True}, outputs.read("hotspots")
    spots = spots[spots["rank"] <= _SPOTS_SHOWN]
    with rasterio.open(outputs.root / outputs.outputs["anomaly"]) as file:
        to_cells = ~file.transform
    shapes = shapely.transform(spots["geometry"].to_numpy(), lambda xy: np.column_stack(to_cells @ tuple(xy.T)))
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
    regressions = outputs.read("regressions").drop_duplicates(["land_use", "factor"]).query("land_use == 'all'")
    table = outputs.read("correlations")[["factor", "pearson"]].merge(regressions[["factor", "b", "beta", "p", "vif"]])
    return {"factors": records(table.sort_values("pearson", key=abs, ascending=False))}


def _pictures(outputs: StepFolder, name: str) -> dict[str, Any]:
    """Each band as bytes between its own least and greatest value. 255 is no data."""
    with rasterio.open(outputs.root / outputs.outputs[name]) as file:
        bands = file.indexes[:_MOST_HOURS]
        scale = min(1, _LONGEST_SIDE / max(file.shape), np.sqrt(_MOST_PIXELS / len(bands) / file.width / file.height))
        rows, columns = (max(round(side * scale), 1) for side in file.shape)
        pictures = []
        for band in bands:
            values = file.read(band, out_shape=(rows, columns), resampling=Resampling.average)
            low, high = float(np.nanmin(values)), float(np.nanmax(values))
            levels = np.nan_to_num(254 * (values - low) / (high - low or 1), nan=255).round().astype(np.uint8)
            pictures.append(
                {
                    "name": file.descriptions[band - 1],
                    "low": low,
                    "high": high,
                    "levels": base64.b64encode(levels.tobytes()).decode(),
                }
            )
        return {
            "pictures": pictures,
            "columns": columns,
            "size": [file.width, file.height],
            "unit": file.units[0],
            "bands": file.count,
        }
