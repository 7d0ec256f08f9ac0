"""What the page needs to show a scenario. Every figure is the impact job's own."""

from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import rasterio.windows
import shapely
from rasterio.windows import Window

from urbanloom.report import wording
from urbanloom.report.folder import StepFolder
from urbanloom.report.page_data import (
    FALL_STYLES,
    RISE_STYLES,
    STREET_STYLE,
    box_around,
    coordinates,
    graded_layers,
    line_layer,
    records,
    svg_path,
)
from urbanloom.report.pictures import pictures

_STREETS_SHOWN = 8  # Of those that gain, and as many of those that lose.
_DISTRICTS_SHOWN = 20
_AROUND_CHANGES_M = 300
_AROUND_CHANGES_CELLS = 40
_LEAST_SHARE_IN_VIEW = 0.1  # Of the greatest change. A map opens on the streets that reach it.
_TRAFFIC_UNIT = "vehicles a day"


def prepare_impact(outputs: StepFolder) -> dict[str, object]:
    subjects = _labelled(outputs.result["winners"])
    indicators = _labelled(outputs.result["indicators"])
    for indicator in indicators:
        indicator["verdict"] = wording.words(indicator["verdict"].removeprefix("VERDICT_").lower())
    streets = outputs.read_layer("streets") if "streets" in outputs.outputs else None

    tables = {}
    if streets is not None:
        tables["street"] = records(_most_changed_streets(streets, subjects))
    if "districts" in outputs.outputs:
        districts = outputs.read("districts").drop(columns="geometry")
        tables["district"] = records(_most_changed_districts(districts, subjects))
    if "ages" in outputs.outputs:
        tables["age group"] = records(outputs.read("ages").rename(columns={"age_group": "name"}))

    maps = []
    for subject in subjects:
        raster = outputs.root / outputs.step / "maps" / f"{subject['name']}.tif"
        data = None
        if subject["unit"] == _TRAFFIC_UNIT and streets is not None:
            data = _traffic_map(streets, subject["column"])
        elif "maps" in outputs.outputs and raster.exists():
            data = _level_map(raster, streets)
        if data:
            maps.append({"subject": subject, "data": data})
    return {
        "subjects": subjects,
        "table_subjects": [
            subject for subject in subjects if not _changes_nothing(subject, tables)
        ],
        "indicators": indicators,
        "tables": tables,
        "maps": maps,
        "warnings": _warnings(outputs),
    }


def _labelled(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each row with a label: its title, and its step too where several steps give that title."""
    title_counts = Counter(row["title"] for row in rows)
    labelled = []
    for row in rows:
        label = row["title"]
        if title_counts[label] > 1:
            label = f"{label} (step {row['step']})"
        labelled.append(row | {"label": label})
    return labelled


def _changes_nothing(subject: dict[str, Any], tables: dict[str, list[dict[str, Any]]]) -> bool:
    """Whether a subject's columns would hold only zeros and blanks."""
    columns = (subject["column"], f"{subject['name']}_gain", f"{subject['name']}_lose")
    rows = chain.from_iterable(tables.values())
    return not any(any(map(row.get, columns)) for row in rows)


def _warnings(outputs: StepFolder) -> list[str]:
    """The job's own, and those that the scenario's steps have but today's steps lack."""
    warnings = list(outputs.result["warnings"])
    steps = {step.step: step for step in outputs.others()}
    for step in steps.values():
        if step.is_repeated and step.scenario == outputs.scenario:
            baseline = steps.get(outputs.steps[step.step]["baseline"])
            todays = baseline.result.get("warnings", []) if baseline else []
            found = [*step.result.get("warnings", []), *step.result.get("unknown", [])]
            warnings += [f"{step.step}: {warning}" for warning in found if warning not in todays]
    return warnings


def _most_changed_streets(streets: gpd.GeoDataFrame, subjects: list[Any]) -> pd.DataFrame:
    """The named streets that gain most, and then those that lose most."""
    named = pd.DataFrame(streets[streets["name"].fillna("") != ""].drop(columns="geometry"))
    # A change is measured in multiples of the least that counts, so that subjects can be compared.
    sizes = pd.DataFrame(index=named.index, data={"none": 0.0})
    for subject in subjects:
        sizes[subject["name"]] = named[subject["column"]] / (subject["least_change"] or 1)
    falls = sizes.min(axis="columns")
    rises = sizes.max(axis="columns")
    gaining = falls[falls < 0].nsmallest(_STREETS_SHOWN).index
    losing = rises[rises > 0].nlargest(_STREETS_SHOWN).index
    return named.loc[gaining.append(losing).unique()]


def _most_changed_districts(districts: pd.DataFrame, subjects: list[Any]) -> pd.DataFrame:
    affected = pd.Series(0.0, index=districts.index)
    for subject in subjects:
        counts = districts[[f"{subject['name']}_gain", f"{subject['name']}_lose"]]
        affected += counts.sum(axis="columns")
    return districts.loc[affected[affected > 0].nlargest(_DISTRICTS_SHOWN).index]


def _traffic_map(streets: gpd.GeoDataFrame, column: str) -> dict[str, object] | None:
    shapes = streets.geometry.to_numpy()
    street_change = streets[column].fillna(0).to_numpy()
    is_changed = street_change != 0
    if not is_changed.any():
        return None
    lines, street = shapely.get_parts(shapes, return_index=True)
    change = street_change[street]
    corner = streets.total_bounds[:2]

    named = streets[is_changed & (streets["name"].fillna("") != "")]
    named = named.sort_values(column, key=abs, ascending=False)
    middles = coordinates(shapely.point_on_surface(named.geometry.to_numpy()), corner)
    labels = [
        {"x": x, "y": y, "text": f"{name}: {vehicles:+,.0f}"}
        for (x, y), name, vehicles in zip(middles, named["name"], named[column], strict=True)
    ]
    is_large = abs(street_change) >= _LEAST_SHARE_IN_VIEW * abs(street_change).max()
    return {
        "box": box_around(shapely.get_coordinates(shapes[is_large]), corner, _AROUND_CHANGES_M),
        "layers": [
            line_layer("", STREET_STYLE, lines, corner),
            *graded_layers("At least {} fewer", FALL_STYLES, lines, -change, corner),
            *graded_layers("At least {} more", RISE_STYLES, lines, change, corner),
        ],
        "labels": labels,
    }


def _level_map(path: Path, streets: gpd.GeoDataFrame | None) -> dict[str, Any] | None:
    """The part of a raster that changes, with the streets over it."""
    with rasterio.open(path) as file:
        window = _changed_window(file)
        if window is None:
            return None
        to_cells = ~file.window_transform(window)
        bounds = file.window_bounds(window)
        crs = file.crs

    data = pictures(path, signed=True, window=window)
    if streets is not None:
        lines = shapely.get_parts(streets.geometry.to_crs(crs).to_numpy())
        lines = lines[shapely.intersects(lines, shapely.box(*bounds))]
        in_cells = shapely.transform(lines, lambda xy: np.column_stack(to_cells @ tuple(xy.T)))
        data["streets"] = svg_path(in_cells, np.zeros(2))
    return data


def _changed_window(file: Any) -> Window | None:
    changed = []
    for _, block in file.block_windows(1):
        rows, columns = np.nonzero(np.nan_to_num(file.read(1, window=block)))
        if len(rows):
            left = block.col_off + int(columns.min()) - _AROUND_CHANGES_CELLS
            top = block.row_off + int(rows.min()) - _AROUND_CHANGES_CELLS
            width = int(np.ptp(columns)) + 1 + 2 * _AROUND_CHANGES_CELLS
            height = int(np.ptp(rows)) + 1 + 2 * _AROUND_CHANGES_CELLS
            changed.append(Window(left, top, width, height))
    if not changed:
        return None
    return rasterio.windows.union(changed).intersection(Window(0, 0, file.width, file.height))
