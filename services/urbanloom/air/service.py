"""The air service's jobs and queries. Those for live sensors are in live/."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from urbanloom.air.measurements import averaging
from urbanloom.air.measurements.pollutants import limits_of
from urbanloom.air.measurements.reading import Measurements, read_measurements
from urbanloom.air.noise.maps import map_noise
from urbanloom.air.regression import exposure, maps, queries, scenarios
from urbanloom.air.regression.changes import (
    NEW_ROADS,
    ChangedCity,
    apply_changes,
    changes_of_edit,
    require_fixed_signs,
)
from urbanloom.air.regression.land_use import LandUseSources
from urbanloom.air.regression.model import LandUseRegression
from urbanloom.air.regression.receptors import read_receptors
from urbanloom.air.regression.storage import read_model, write_model
from urbanloom.air.regression.training_set import areas_to_cover, build_training_set
from urbanloom.air.sensors import calibration
from urbanloom.air.sensors.colocation import read_colocation
from urbanloom.air.sensors.correction import write_calibration
from urbanloom.arrays import Floats
from urbanloom.city.changes import Change
from urbanloom.city.coverage import write_gaps
from urbanloom.errors import InputError
from urbanloom.formats.tables.features import read_area
from urbanloom.formats.tables.series import stamp
from urbanloom.formats.writers import write_table
from urbanloom.runtime.context import Context, Job, instant
from urbanloom.runtime.threads import use_one_thread
from urbanloom.schema.messages import codes_of, enum_word, given
from urbanloom.v1 import air_pb2 as pb


def warm_up() -> None:
    use_one_thread()


def average(request: pb.AirServiceAverageRequest, job: Job) -> pb.AirServiceAverageResponse:
    measured, means = _site_means(request, job)
    sites = means.in_degrees(measured.crs)
    return pb.AirServiceAverageResponse(
        **_keep_tables(job, sites=sites, periods=means.periods),
        site_count=len(sites),
        pollutant=measured.pollutant,
        unit=measured.unit,
        warnings=means.warnings,
    )


def train(request: pb.AirServiceTrainRequest, job: Job) -> pb.AirServiceTrainResponse:
    from urbanloom.air.regression import training  # Its libraries are slow to import.

    job.progress(0, "Reading")
    measured, means = _site_means(request, job)
    method = enum_word(request, "method") or "best"
    sources = LandUseSources(
        **job.inputs(request, "roads", "land_cover", "population", "heights"),
        classes=codes_of(request.classes),
        layers={name: job.input(request.layers[name]) for name in sorted(request.layers)},
        signs={name: int(np.sign(sign)) for name, sign in request.signs.items()},
    )
    training_set = build_training_set(
        measured,
        means,
        sources,
        method=method,
        predictor_set=enum_word(request, "predictor_set"),
        patterns=request.predictors,
        **given(request, "fill"),
    )
    job.finish()  # All inputs are read, so a key without a use need not wait for the training.

    trained = training.train(
        training_set, method, request.seed, lambda share: job.progress(share, "Validating")
    )
    model = trained.model
    figures: dict[str, Any] = trained.figures
    gaps = write_gaps(sources.files, areas_to_cover(training_set, means), job.folder)
    return pb.AirServiceTrainResponse(
        data_check=job.keep(gaps) if gaps else None,
        model=job.keep(write_model(model, job.folder / "model")),
        **_keep_tables(job, **trained.tables, periods=means.periods),
        **figures,
        period_agreement=means.period_agreement,
        contenders=trained.contenders,
        regressor=model.fit.name,
        used=trained.used,
        site_count=len(model.sites),
        predictor_count=len(model.sites.predictors),
        pollutant=model.notes.pollutant,
        unit=model.unit,
        warnings=trained.warnings,
    )


def map(request: pb.AirServiceMapRequest, job: Job) -> pb.AirServiceMapResponse:  # noqa: A001
    model = job.load(request.model, read_model)
    city = _changed_city(model, request, job)
    limits = limits_of(model.notes.pollutant, request.limits)
    area = None
    if request.HasField("area"):
        area = read_area(job.input(request.area), model.land_use.grid.crs)

    mapped = maps.write_maps(
        model,
        job.folder,
        city=city,
        area=area,
        limits=limits,
        progress=job.progress,
        **given(request, "cell_m"),
    )
    return pb.AirServiceMapResponse(
        **_keep_files(job, mapped.paths),
        **mapped.figures,
        limits=limits,
        pollutant=model.notes.pollutant,
        unit=model.unit,
        unknown=city.unknown if city else (),
        edited=city is not None and city.is_changed,
    )


@instant
def predict(request: pb.AirServicePredictRequest, query: Context) -> pb.AirServicePredictResponse:
    model = query.load(request.model, queries.read_model_for_queries)
    if bool(request.points) == request.HasField("table"):
        raise InputError("Give either points or table.")

    if request.points:
        lons = [point.lon for point in request.points]
        lats = [point.lat for point in request.points]
        value, half_width, is_outside = queries.predict_at_points(model, lons, lats)
    else:
        value, half_width, is_outside = queries.predict_for_table(model, query.input(request.table))
    return pb.AirServicePredictResponse(
        value=value.tolist(),
        low=np.maximum(value - half_width, 0).tolist(),
        high=(value + half_width).tolist(),
        outside=is_outside.tolist(),
        model_id=request.model.file,
    )


def expose(request: pb.AirServiceExposeRequest, query: Context) -> pb.AirServiceExposeResponse:
    if bool(request.visits) == request.HasField("track"):
        raise InputError("Give either visits or track.")

    if request.visits:
        track = _track(request.visits)
    else:
        track = query.load(request.track, exposure.read_track)
    model = query.load(request.model, queries.read_model_for_queries)
    figures = exposure.expose(model, track, np.array(request.hourly_factors))
    return pb.AirServiceExposeResponse(**figures, model_id=request.model.file)


def compare_scenarios(
    request: pb.AirServiceCompareScenariosRequest, job: Job
) -> pb.AirServiceCompareScenariosResponse:
    model = job.load(request.model, read_model)
    require_fixed_signs(model)

    changes: dict[str, list[Change]] = {}
    for edit in request.edits:
        changes.setdefault(edit.scenario or "scenario", []).extend(_changes(edit, job))
    by_name = {
        name: scenarios.AirScenario(model, apply_changes(model, changes[name])) for name in changes
    }

    limits = limits_of(model.notes.pollutant, request.limits)
    path = job.folder / "change.tif"
    cell_m = request.cell_m or maps.CELL_M
    effects = scenarios.compare_scenarios(model, by_name, cell_m, limits, path)

    tables = {}
    if request.HasField("receptors"):
        receptors = read_receptors(job.input(request.receptors), model.land_use.grid.crs)
        tables["receptors"] = scenarios.receptor_table(by_name, receptors)

    warnings: list[str] = []
    for name, scenario in by_name.items():
        warnings.extend(f"{name}: {reason}" for reason in scenario.city.unknown)
    return pb.AirServiceCompareScenariosResponse(
        change=job.keep(path),
        **_keep_tables(job, **tables),
        scenarios=effects,
        pollutant=model.notes.pollutant,
        unit=model.unit,
        warnings=warnings,
    )


def model_noise(
    request: pb.AirServiceModelNoiseRequest, job: Job
) -> pb.AirServiceModelNoiseResponse:
    options = given(request, "cell_m", "heavy_share") | job.inputs(request, "area")
    mapped = map_noise(job.input(request.roads), job.folder, job.progress, **options)
    return pb.AirServiceModelNoiseResponse(
        **_keep_files(job, mapped.paths),
        mean_day_db=mapped.mean_day_db,
        greatest_day_db=mapped.greatest_day_db,
        above_55_ha=mapped.above_55_ha,
        warnings=mapped.warnings,
    )


def calibrate(request: pb.AirServiceCalibrateRequest, job: Job) -> pb.AirServiceCalibrateResponse:
    raw, reference = read_colocation(
        job.input(request.readings),
        request.channels,
        job.optional_input(request.reference),
        **given(request, "reference_column", "pollutant", "unit", "reference_shift_h"),
    )
    job.finish()

    until = None
    if request.HasField("train_until"):
        until = pd.Timestamp(request.train_until.seconds, unit="s", tz="UTC")
    warm_up_h = request.warm_up_h if request.HasField("warm_up_h") else None
    sensor = calibration.calibrate(
        raw, reference, until=until, warm_up_h=warm_up_h, seed=request.seed
    )

    corrected = sensor.hours.set_axis(sensor.hours.index.map(stamp)).reset_index(names="time")
    targets = sensor.epa_targets
    return pb.AirServiceCalibrateResponse(
        calibration=job.keep(write_calibration(sensor.calibration, job.folder / "calibration")),
        **_keep_tables(job, corrected=corrected),
        **sensor.figures,
        epa_targets=[asdict(target) for target in targets],
        meets_epa_targets=all(target.met for target in targets) if targets else None,
        pollutant=reference.pollutant,
        unit=reference.unit,
        warnings=sensor.warnings,
    )


def _site_means(
    request: pb.AirServiceAverageRequest | pb.AirServiceTrainRequest, job: Job
) -> tuple[Measurements, averaging.SiteMeans]:
    settings = request.averaging
    sites = job.optional_input(settings.sites)
    measured = read_measurements(job.input(request.measurements), sites, request.pollutant)
    options = given(settings, "year", "bias_factor") | job.inputs(settings, "background")
    return measured, averaging.average(measured, **options)


def _changed_city(
    model: LandUseRegression, request: pb.AirServiceMapRequest, job: Job
) -> ChangedCity | None:
    """The city with new roads, then the edits, and then the changes; or None if it has none."""
    changes = []
    if request.HasField("roads"):
        changes.append(Change(NEW_ROADS, job.input(request.roads)))
    for edit in request.edits:
        changes += _changes(edit, job)
    changes += job.changes(request.changes)
    if not changes:
        return None

    if request.edits:
        require_fixed_signs(model)
    city = apply_changes(model, changes)
    if request.edits and city.unknown and not request.leave_out_unknown:
        raise InputError(" ".join(city.unknown))
    return city


def _changes(edit: pb.AirEdit, job: Job) -> list[Change]:
    settings = given(edit, "cover", "highway", "vehicles_per_day", "traffic_factor", "width_m")
    return changes_of_edit(settings, **job.inputs(edit, "area", "roads", "land_cover"))


def _track(visits: Sequence[pb.Visit]) -> exposure.Track:
    def seconds(name: str) -> Floats:
        times_s = [getattr(visit, name).ToMilliseconds() / 1000 for visit in visits]
        return np.where([visit.HasField(name) for visit in visits], times_s, np.nan)

    def numbers(name: str) -> Floats:
        values = [getattr(visit, name) for visit in visits]
        return np.where([visit.HasField(name) for visit in visits], values, np.nan)

    return exposure.Track(
        lonlat=np.array([(visit.point.lon, visit.point.lat) for visit in visits]),
        arrival_s=seconds("time"),
        departure_s=seconds("until"),
        indoor_factor=numbers("indoor_factor"),
        breathing_m3_per_h=numbers("breathing_m3_per_h"),
    )


def _keep_files(job: Job, paths: Mapping[str, Path]) -> dict[str, Any]:
    return {name: job.keep(path) for name, path in paths.items()}


def _keep_tables(job: Job, **tables: pd.DataFrame) -> dict[str, Any]:
    return {name: job.keep(write_table(table, job.folder / name)) for name, table in tables.items()}
