"""Each scenario against the baseline, across all the models: one table, and maps of the differences."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import rasterio

from urbanloom.formats.writers import write_table
from urbanloom.report.air import limit_words, substance
from urbanloom.report.folder import StepFolder
from urbanloom.report.mobility import figure
from urbanloom.report.pictures import pictures

_RASTERS = {"air.Map": "concentration", "air.ModelNoise": "day", "thermal.Map": "mean"}
_TRAFFIC = {
    "driven_city_km": ("Distance driven", "km a day"),
    "mean_travel_time_s": ("Mean trip", "s"),
    "co2_city_kg": ("CO₂ from cars", "kg a day"),
    "nox_city_kg": ("NOx from cars", "kg a day"),
}


class Row(NamedTuple):
    measure: str
    unit: str
    baseline: float | None
    change: float | None  # None if it is unknown.
    noise: float | None = None
    words: str = ""  # For the findings.


def prepare(root: Path, steps: dict[str, Any], target: Path) -> list[dict[str, Any]]:
    """Also writes scenarios.csv into `target`."""
    found: dict[str, dict[str, Any]] = {}
    for name, step in steps.items():
        if "scenario" not in step:
            continue
        own = found.setdefault(
            step["scenario"], {"name": step["scenario"], "rows": [], "maps": [], "notes": []}
        )
        if {step["state"], steps[step["baseline"]]["state"]} != {"succeeded"}:
            own["notes"].append(f"The step {name} gave no result, so its figures are missing.")
            continue
        before, after = StepFolder(root, step["baseline"], steps), StepFolder(root, name, steps)
        own["notes"] += [
            f"{why} The figures for air leave that out." for why in after.result.get("unknown", ())
        ]
        own["rows"] += _rows(step["run"], before, after)
        if step["run"] in _RASTERS and not _is_unknown(after):
            own["maps"].append(
                (
                    _subject(step["run"], after),
                    pictures(after, _RASTERS[step["run"]], before) | {"signed": True},
                )
            )
    for own in found.values():
        if any(
            row.change is None for row in own["rows"]
        ):  # Then the air on walks is only the baseline's again.
            own["rows"] = [
                row._replace(change=None) if row.measure == "Pollution on walks" else row
                for row in own["rows"]
            ]
    if found:
        table = pd.concat(
            {name: pd.DataFrame(own["rows"], columns=Row._fields) for name, own in found.items()},
            names=["scenario"],
        )
        write_table(table.drop(columns="words").reset_index("scenario"), target / "scenarios")
    return list(found.values())


def _is_unknown(after: StepFolder) -> bool:
    return bool(after.result.get("unknown") and not after.result["edited"])


def _subject(method: str, outputs: StepFolder) -> str:
    words = (
        substance(outputs.result["pollutant"])
        if method == "air.Map"
        else "air temperature"
        if method == "thermal.Map"
        else "daytime noise"
    )
    return words[0].upper() + words[1:]


def _rows(method: str, before: StepFolder, after: StepFolder) -> Iterator[Row]:
    old, new = before.result, after.result
    if method == "mobility.Simulate":
        for key in (key for key in _TRAFFIC if key in new["changes"]):
            change, noise = new["changes"][key], new["noise"].get(key)
            verb = (
                "change no more than by chance"
                if abs(change) <= 2 * (noise or 0)
                else f"{'fall' if change < 0 else 'rise'} by {figure(abs(change))} kg a day"
            )
            words = f"Cars' emissions of CO₂ {verb}." * (key == "co2_city_kg")
            yield Row(*_TRAFFIC[key], new["values"][key] - change, change, noise, words)
    if method in _RASTERS and _is_unknown(after):
        yield Row(
            _subject(method, after),
            old["unit"],
            old["mean"],
            None,
            words=f"{_subject(method, after)}: the effect is unknown.",
        )
    elif method in _RASTERS:
        yield from _of_rasters(
            _subject(method, after),
            *(own.root / own.outputs[_RASTERS[method]] for own in (before, after)),
        )
        for name, people in old.get("people_above", {}).items():
            yield Row(
                f"People above the {limit_words(name)} limit",
                "",
                people,
                new["people_above"][name] - people,
            )
    if method == "optimiser.Evaluate":
        for (measure, unit, value), (*_, other) in zip(
            _of_walk(old["today"]["walk"]), _of_walk(new["today"]["walk"]), strict=True
        ):
            yield Row(measure, unit, value, other - value)


def _of_rasters(subject: str, before: Path, after: Path) -> Iterator[Row]:
    """A block at a time: the mean change, and the places of the greatest fall and rise."""
    sums, extremes = np.zeros(3), [(0.0, np.nan)]
    with rasterio.open(before) as old_file, rasterio.open(after) as new_file:
        unit = (old_file.units[0] or "").replace("deg", "°")
        for _, window in old_file.block_windows(1):
            old = old_file.read(1, window=window).astype(float)
            change = new_file.read(1, window=window) - old
            if (known := ~np.isnan(change)).any():
                sums += known.sum(), old[known].sum(), change[known].sum()
                extremes += [
                    (change.flat[at], old.flat[at])
                    for at in (np.nanargmin(change), np.nanargmax(change))
                ]
    moves = {
        verb: own
        for verb, own in (("falls", min(extremes)), ("rises", max(extremes)))
        if abs(own[0]) >= 0.05
    }
    words = ", and elsewhere ".join(
        f"{verb} by up to {abs(change):.1f} {unit}" for verb, (change, _) in moves.items()
    )
    yield Row(
        f"{subject}, mean over the map",
        unit,
        sums[1] / sums[0],
        sums[2] / sums[0],
        words=f"{subject} {words or 'hardly changes'}.",
    )
    yield from (
        Row(f"{subject} where it {verb} most", unit, level, change)
        for verb, (change, level) in moves.items()
    )


def _of_walk(walk: dict[str, float]) -> Iterator[tuple[str, str, float]]:
    yield "Mean walk", "s", walk["walk_s"]
    means = {name: total / (walk["walk_s"] or 1) for name, total in walk.items()}
    if "noise" in walk:
        yield "Noise on walks", "dB", 10 * np.log10(max(means["noise"], 1))
    yield from (
        (words, unit, means[name])
        for name, words, unit in (
            ("air", "Pollution on walks", "µg/m³"),
            ("heat", "Heat on walks", "°C"),
        )
        if name in walk
    )
