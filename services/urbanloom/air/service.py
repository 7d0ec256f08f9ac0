"""The air service's jobs and queries. Those for live sensors are in live.py."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.air.measurements.averaging import Means
from urbanloom.air.measurements.averaging import average as average_sites
from urbanloom.air.measurements.pollutants import limits_of
from urbanloom.air.measurements.reading import Measurements, read_measurements
from urbanloom.air.noise.maps import map_noise
from urbanloom.air.regression import exposure, gathering, maps, scenarios
from urbanloom.air.regression.buffers import Buffers
from urbanloom.air.regression.edits import Edit, apply_edits
from urbanloom.air.regression.ground import GroundSources
from urbanloom.air.regression.model import Levels, Model, read_model, write_model
from urbanloom.air.regression.receptors import read_receptors
from urbanloom.arrays import Floats
from urbanloom.errors import InputError, LimitError
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import features_of, read_area
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.series import stamp
from urbanloom.formats.unit_names import NOISE
from urbanloom.formats.writers import write_table
from urbanloom.runtime.context import Context, Job, instant
from urbanloom.runtime.threads import use_one_thread
from urbanloom.schema.messages import codes_of, enum_word, given
from urbanloom.spatial.crs import WGS84, project
from urbanloom.v1 import air_pb2 as pb

MAX_POINTS = 20_000
_CELL_M = 10


def warm_up() -> None:
    use_one_thread()


def average(request: pb.AirServiceAverageRequest, job: Job) -> pb.AirServiceAverageResponse:
    measured, means = _means(request, job)
    sites = means.sites.drop(columns=["row", "x", "y"], errors="ignore")
    if measured.crs:
        sites = sites.assign(**_degrees(means.sites[["x", "y"]].to_numpy(), measured.crs))
    return pb.AirServiceAverageResponse(
        **_tables(job, sites=sites, periods=means.periods),
        site_count=len(sites),
        pollutant=measured.pollutant,
        unit=measured.unit,
        warnings=means.warnings,
    )


def train(request: pb.AirServiceTrainRequest, job: Job) -> pb.AirServiceTrainResponse:
    from urbanloom.air.regression import training

    job.progress(0, "Reading")
    measured, means = _means(request, job)
    method = enum_word(request, "method") or "best"
    predictor_set = enum_word(request, "predictor_set") or (
        "thesis" if method == "thesis" else "buffers"
    )
    _refuse_idle_keys(request, predictor_set)
    if (
        layers := job.inputs(request, "roads", "land_cover", "population", "heights")
    ) or request.layers:
        others = {name: job.input(request.layers[name]) for name in sorted(request.layers)}
        signs = {name: int(np.sign(sign)) for name, sign in request.signs.items()}
        sources = GroundSources(
            **layers, classes=codes_of(request.classes), layers=others, signs=signs
        )
        gathered = gathering.from_layers(
            measured, means, sources, predictor_set, request.predictors
        )
    else:
        fill = request.fill if request.HasField("fill") else None
        gathered = gathering.from_table(
            measured, means, request.predictors, request.signs, fill, method == "escape"
        )
    job.finish()  # All inputs are read, so a key without a use need not wait for the training.
    crs = measured.crs.to_wkt() if measured.crs else ""
    trained = training.train(
        gathered,
        method,
        predictor_set,
        measured.pollutant,
        measured.unit,
        crs,
        request.seed,
        lambda share: job.progress(share, "Validating"),
    )
    sites, used = gathered.sites, trained.coefficients.dropna(subset="importance")["predictor"]
    figures: dict[str, Any] = trained.figures
    return pb.AirServiceTrainResponse(
        model=job.keep(write_model(trained.model, job.folder / "model")),
        **_tables(
            job,
            validation=trained.validation.assign(
                **_degrees(sites.xy, measured.crs) if measured.crs else {}
            ),
            ranking=trained.ranking,
            coefficients=trained.coefficients,
            predictors=pd.concat([trained.validation["site"], sites.table], axis=1),
            periods=means.periods,
        ),
        **figures,
        period_agreement=means.periods["spearman"].median()
        if means.periods["spearman"].count()
        else None,
        contenders=trained.contenders,
        regressor=trained.model.fit.name,
        used=used,
        site_count=len(sites),
        predictor_count=len(sites.predictors),
        **_named(trained.model),
        warnings=means.warnings + trained.warnings,
    )


def map(request: pb.AirServiceMapRequest, job: Job) -> pb.AirServiceMapResponse:  # noqa: A001
    model = job.load(request.model, read_model)
    surroundings, limits = model.surroundings, limits_of(model.notes.pollutant, request.limits)
    if (
        edited := apply_edits(model, [_edit(edit, job) for edit in request.edits])
        if request.edits
        else None
    ):
        if edited.unknown and not request.leave_out_unknown:
            raise InputError(" ".join(edited.unknown))
        surroundings = Buffers(edited.ground)
    area = (
        read_area(job.input(request.area), model.ground.grid.crs)
        if request.HasField("area")
        else None
    )
    mapped = maps.write_maps(
        model, surroundings, request.cell_m or _CELL_M, area, limits, job.folder, job.progress
    )
    outputs: dict[str, Any] = {name: job.keep(path) for name, path in mapped.paths.items()}
    return pb.AirServiceMapResponse(
        **outputs,
        **mapped.figures,
        limits=limits,
        **_named(model),
        unknown=edited.unknown if edited else (),
        edited=bool(edited and len(edited.changed)),
    )


@instant
def predict(request: pb.AirServicePredictRequest, query: Context) -> pb.AirServicePredictResponse:
    model = query.load(request.model, _read_ready)
    if bool(request.points) == request.HasField("table"):
        raise InputError("Give either points or table.")
    if request.points:
        _require_few(len(request.points))
        xy = model.ground.grid.from_degrees(
            [own.lon for own in request.points], [own.lat for own in request.points]
        )
        value, half, outside = model.at(xy)
    else:
        value, half, outside = _of_table(model, query.input(request.table))
    return pb.AirServicePredictResponse(
        value=value.tolist(),
        low=np.maximum(value - half, 0).tolist(),
        high=(value + half).tolist(),
        outside=outside.tolist(),
        model_id=request.model.file,
    )


def expose(request: pb.AirServiceExposeRequest, query: Context) -> pb.AirServiceExposeResponse:
    if bool(request.visits) == request.HasField("track"):
        raise InputError("Give either visits or track.")
    visits = (
        np.array([_visit(own) for own in request.visits])
        if request.visits
        else query.load(request.track, exposure.read_track)
    )
    figures = exposure.expose(
        query.load(request.model, _read_ready), visits, np.array(request.hourly_factors)
    )
    return pb.AirServiceExposeResponse(**figures, model_id=request.model.file)


def compare_scenarios(
    request: pb.AirServiceCompareScenariosRequest, job: Job
) -> pb.AirServiceCompareScenariosResponse:
    model, edits = job.load(request.model, read_model), dict[str, list[Edit]]()
    for edit in request.edits:
        edits.setdefault(edit.scenario or "scenario", []).append(_edit(edit, job))
    tried = {
        name: scenarios.Scenario(model, apply_edits(model, own)) for name, own in edits.items()
    }
    limits, path, tables = (
        limits_of(model.notes.pollutant, request.limits),
        job.folder / "change.tif",
        {},
    )
    effects = scenarios.compare(model, tried, request.cell_m or _CELL_M, limits, path)
    if request.HasField("receptors"):
        receptors = read_receptors(job.input(request.receptors), model.ground.grid.crs)
        rows = pd.concat(
            {name: own.at_receptors(receptors) for name, own in tried.items()}, names=["scenario"]
        )
        tables = _tables(job, receptors=rows.reset_index("scenario"))
    return pb.AirServiceCompareScenariosResponse(
        change=job.keep(path),
        **tables,
        scenarios=effects,
        **_named(model),
        warnings=[
            f"{effect['scenario']}: {why}" for effect in effects for why in effect["unknown"]
        ],
    )


def model_noise(
    request: pb.AirServiceModelNoiseRequest, job: Job
) -> pb.AirServiceModelNoiseResponse:
    options = given(request, "cell_m", "heavy_share") | job.inputs(request, "area")
    mapped = map_noise(job.input(request.roads), job.folder, job.progress, **options)
    outputs: dict[str, Any] = {name: job.keep(path) for name, path in mapped.paths.items()}
    return pb.AirServiceModelNoiseResponse(
        **outputs,
        mean_day_db=mapped.mean_day_db,
        greatest_day_db=mapped.greatest_day_db,
        above_55_ha=mapped.above_55_ha,
        warnings=mapped.warnings,
    )


def calibrate(request: pb.AirServiceCalibrateRequest, job: Job) -> pb.AirServiceCalibrateResponse:
    from urbanloom.air.sensors import calibration, colocation, epa
    from urbanloom.air.sensors.correction import write_calibration

    readings = job.input(request.readings)
    if request.HasField("reference"):
        beside = job.input(request.reference)
        column = request.reference_column or beside.column
        if beside.column and beside.column.casefold() != column.casefold():
            raise InputError(
                f"reference_column is {column}, but reference.column is {beside.column}. Give one."
            )
    else:
        # Without column, scale does not say which of the file's columns it is for.
        beside = readings if readings.column else replace(readings, scale=1)
        column = request.reference_column
        if column.casefold() in (name.casefold() for name in request.channels):
            raise InputError(f"{column} is the reference, so it cannot be one of the channels.")
    if not column:
        raise InputError("Give reference_column: the column that holds the reference's values.")
    raw = colocation.read_channels(readings, request.channels)
    shift_h = request.reference_shift_h if request.HasField("reference_shift_h") else None
    reference = colocation.read_reference(beside, column, request.pollutant, request.unit, shift_h)
    colocation.require_like_steps(raw, reference.hours)
    job.finish()
    done = calibration.calibrate(
        raw,
        reference.hours,
        until=pd.Timestamp(request.train_until.seconds, unit="s", tz="UTC")
        if request.HasField("train_until")
        else None,
        warm_up_h=request.warm_up_h if request.HasField("warm_up_h") else None,
        seed=request.seed,
    )
    targets = epa.targets(done.tested, reference.pollutant, reference.unit)
    labelled = replace(done.calibration, pollutant=reference.pollutant, unit=reference.unit)
    warnings = done.warnings + reference.warnings
    if not (reference.pollutant and reference.unit):
        warnings.append("To judge it by the EPA's targets, give pollutant and unit.")
    return pb.AirServiceCalibrateResponse(
        calibration=job.keep(write_calibration(labelled, job.folder / "calibration")),
        **_tables(
            job,
            corrected=done.hours.set_axis(done.hours.index.map(stamp))
            .rename_axis("time")
            .reset_index(),
        ),
        **done.figures,
        epa_targets=targets,
        meets_epa_targets=all(target["met"] for target in targets) if targets else None,
        pollutant=reference.pollutant,
        unit=reference.unit,
        warnings=warnings,
    )


def _means(request: Any, job: Job) -> tuple[Measurements, Means]:
    how = request.averaging
    measured = read_measurements(
        job.input(request.measurements), job.optional_input(how.sites), request.pollutant
    )
    is_noise = measured.pollutant == NOISE
    if is_noise and how.HasField("background"):
        raise InputError(
            "averaging.background has no use for noise, which is not annualised. Remove it."
        )
    options = given(how, "year", "bias_factor") | job.inputs(how, "background")
    return measured, average_sites(measured, **options, is_noise=is_noise)


def _refuse_idle_keys(request: pb.AirServiceTrainRequest, predictor_set: str) -> None:
    if request.classes and not request.HasField("land_cover"):
        raise InputError("classes has no use without land_cover. Give that, or remove it.")
    if request.HasField("heights") and predictor_set != "thesis":
        raise InputError(
            'heights has no use here: only predictor_set = "thesis" has a sky view. Remove it.'
        )
    if request.HasField("fill") and request.HasField("roads"):
        raise InputError(
            "fill has no use with roads: it is for a ready table of predictors. Remove it."
        )


def _read_ready(source: Source) -> Model:
    """With all that its first answer would work out."""
    model = read_model(source)
    if model.layers:
        model.at(model.sites.xy[:1])
    return model


def _of_table(model: Model, source: Source) -> Levels:
    _require_few(len(table := read_table(source)))
    # The table that a model learnt from can be given just as it was for the training.
    source.use("column", "scale", "unit")
    xy = np.zeros((len(table), 2))
    if model.sites.are_placed:
        xy = shapely.get_coordinates(
            shapely.centroid(features_of(table).to(CRS.from_wkt(model.notes.crs)))
        )
    return model.levels(
        gathering.predictor_columns(table, model.fit.columns, None).to_numpy(), model.fit.place(xy)
    )


def _require_few(points: int) -> None:
    if points > MAX_POINTS:
        raise LimitError(f"A query may have {MAX_POINTS:,} points. For more, use Map.")


def _visit(visit: pb.Visit) -> list[float]:
    until_s = visit.until.ToMilliseconds() / 1000 if visit.HasField("until") else np.nan
    others = (
        getattr(visit, name) if visit.HasField(name) else np.nan for name in exposure.COLUMNS[4:]
    )
    return [visit.point.lon, visit.point.lat, visit.time.ToMilliseconds() / 1000, until_s, *others]


def _edit(edit: pb.AirEdit, job: Job) -> Edit:
    settings = given(edit, "cover", "highway", "vehicles_per_day", "traffic_factor", "width_m")
    return Edit(**settings, **job.inputs(edit, "area", "roads", "land_cover"))


def _named(model: Model) -> dict[str, Any]:
    return {"pollutant": model.notes.pollutant, "unit": model.unit}


def _degrees(xy: Floats, crs: CRS) -> dict[str, Floats]:
    lon, lat = project(xy, crs, WGS84).T.round(6)
    return {"lat": lat, "lon": lon}


def _tables(job: Job, **tables: pd.DataFrame) -> dict[str, Any]:
    return {name: job.keep(write_table(table, job.folder / name)) for name, table in tables.items()}
