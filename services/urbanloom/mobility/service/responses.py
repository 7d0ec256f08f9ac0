"""The parts of a response that several jobs give."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from urbanloom.formats.writers import write_table, write_vectors
from urbanloom.mobility.experiment import RunResults
from urbanloom.mobility.formats.exports import write_trips
from urbanloom.mobility.results import kpis, tables
from urbanloom.mobility.results.counts import compare_counts
from urbanloom.mobility.results.emissions import POLLUTANTS
from urbanloom.mobility.results.link_traffic import LinkTraffic
from urbanloom.runtime.context import Job


def run_fields(
    results: RunResults, counts: pd.DataFrame | None, job: Job, *, with_trips: bool
) -> dict[str, Any]:
    """The fields that Simulate and Analyse share."""
    run = results.run
    share = results.sample_share
    links = tables.link_table(results.traffic, share, results.baseline, results.zone)
    return {
        **day_fields(results.traffic, share, counts, job, with_trips=with_trips),
        **kpi_fields(results.kpis, results.baseline_kpis, results.noise, job),
        "iterations": job.keep(write_table(run.iterations, job.folder / "iterations")),
        "links": job.keep(write_vectors(links, job.folder / "links", "LineString")),
        "mean_score": run.iterations["mean_score"].iloc[-1] if len(run.iterations) else None,
        "mode_shares": run.day.mode_shares,
        "convergence": asdict(results.convergence),
        "warnings": results.warnings,
    }


def day_fields(
    traffic: LinkTraffic,
    sample_share: float,
    counts: pd.DataFrame | None,
    job: Job,
    *,
    with_trips: bool,
) -> dict[str, Any]:
    """The fields that describe one simulated day."""
    day = traffic.day
    link_hours = tables.link_hour_table(traffic, sample_share)
    fields = {
        "legs": job.keep(write_table(tables.leg_table(day, traffic.roads), job.folder / "legs")),
        "link_hours": job.keep(write_table(link_hours, job.folder / "link_hours")),
        "stuck": day.stuck,
        "sample_share": sample_share,
    }
    if counts is not None:
        compared, fields["counts_match"] = compare_counts(counts, traffic, sample_share)
        fields["counts"] = job.keep(write_table(compared, job.folder / "counts"))
    if with_trips:
        fields["trips"] = job.keep(write_trips(day, traffic.roads, job.folder / "trips.csv.gz"))
    return fields


def kpi_fields(
    values: Mapping[str, float], baseline: Mapping[str, float], noise: Mapping[str, float], job: Job
) -> dict[str, Any]:
    """The fields that hold the KPIs, and their changes if there is a baseline."""
    changes = kpis.changes(values, baseline)
    return {
        "kpis": job.keep(write_table(kpis.kpi_table(values, baseline, noise), job.folder / "kpis")),
        **{f"{name}_kg": values[f"{name}_city_kg"] for name in POLLUTANTS},
        "values": values,
        "changes": {name: change for name, change in changes.items() if not math.isnan(change)},
    }
