"""The air service's jobs and queries. Those for live sensors are in live.py."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.air import exposure, gathering, maps, noise, scenarios
from urbanloom.air.averaging import Means
from urbanloom.air.averaging import average as average_sites
from urbanloom.air.buffers import Buffers
from urbanloom.air.edits import Edit, apply_edits
from urbanloom.air.ground import GroundSources
from urbanloom.air.measurements import Measurements, read_measurements
from urbanloom.air.model import Levels, Model, read_model, write_model
from urbanloom.air.pollutants import NOISE, limits_of, pollutant_in, unit_of
from urbanloom.air.receptors import read_receptors
from urbanloom.errors import InputError, LimitError
from urbanloom.geo.arrays import Floats
from urbanloom.geo.crs import WGS84, project
from urbanloom.geo.features import features_of, read_area
from urbanloom.geo.series import stamp
from urbanloom.geo.source import Source
from urbanloom.geo.tables import read_table
from urbanloom.geo.writers import write_table
from urbanloom.runtime.context import Context, Job, instant
from urbanloom.runtime.threads import use_one_thread
from urbanloom.schema.messages import codes_of, enum_word, given
from urbanloom.v1 import air_pb2 as pb

MAX_POINTS = 20_000
_CELL_M = 10


def warm_up() -> None:
    use_one_thread()


def average(request: pb.AirServiceAverageRequest, job: Job) -> pb.AirServiceAverageResponse:
    measured, means, _ = _means(request, job, "")
    sites = means.sites.drop(columns=["row", "x", "y"], errors="ignore")
    if measured.crs:
        sites = sites.assign(**_degrees(means.sites[["x", "y"]].to_numpy(), measured.crs))
    return pb.AirServiceAverageResponse(
        **_tables(job, sites=sites, periods=means.periods), site_count=len(sites), warnings=means.warnings
    )


def train(request: pb.AirServiceTrainRequest, job: Job) -> pb.AirServiceTrainResponse:
    from urbanloom.air import training

    job.progress(0, "Reading")
    measured, means, pollutant = _means(request, job, request.pollutant)
    method = enum_word(request, "method") or "best"
    predictor_set = enum_word(request, "predictor_set") or ("thesis" if method == "thesis" else "buffers")
    if (layers := job.inputs(request, "roads", "land_cover", "population", "heights")) or request.layers:
        others = {name: job.input(request.layers[name]) for name in sorted(request.layers)}
        signs = {name: int(np.sign(sign)) for name, sign in request.signs.items()}
        sources = GroundSources(**layers, classes=codes_of(request.classes), layers=others, signs=signs)
        gathered = gathering.from_layers(measured, means, sources, predictor_set, request.predictors)
    else:
        fill = request.fill if request.HasField("fill") else None
        gathered = gathering.from_table(measured, means, request.predictors, request.signs, fill, method == "escape")
    crs = measured.crs.to_wkt() if measured.crs else ""
    trained = training.train(
        gathered, method, predictor_set, pollutant, crs, request.seed, lambda share: job.progress(share, "Validating")
    )
    sites, used = gathered.sites, trained.coefficients.dropna(subset="importance")["predictor"]
    figures: dict[str, Any] = trained.figures
    return pb.AirServiceTrainResponse(
        model=job.keep(write_model(trained.model, job.folder / "model")),
        **_tables(
            job,
            validation=trained.validation.assign(**_degrees(sites.xy, measured.crs) if measured.crs else {}),
            ranking=trained.ranking,
            coefficients=trained.coefficients,
            predictors=pd.concat([trained.validation["site"], sites.table], axis=1),
            periods=means.periods,
        ),
        **figures,
        period_agreement=means.periods["spearman"].median() if means.periods["spearman"].count() else None,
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
    if edited := apply_edits(model, [_edit(edit, job) for edit in request.edits]) if request.edits else None:
        if edited.unknown and not request.leave_out_unknown:
            raise InputError(" ".join(edited.unknown))
        surroundings = Buffers(edited.ground)
    area = read_area(job.input(request.area), model.ground.grid.crs) if request.HasField("area") else None
    mapped = maps.write_maps(model, surroundings, request.cell_m or _CELL_M, area, limits, job.folder, job.progress)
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
        xy = model.ground.grid.from_degrees([own.lon for own in request.points], [own.lat for own in request.points])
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
    figures = exposure.expose(query.load(request.model, _read_ready), visits, np.array(request.hourly_factors))
    return pb.AirServiceExposeResponse(**figures, model_id=request.model.file)


def compare_scenarios(request: pb.AirServiceCompareScenariosRequest, job: Job) -> pb.AirServiceCompareScenariosResponse:
    model, edits = job.load(request.model, read_model), dict[str, list[Edit]]()
    for edit in request.edits:
        edits.setdefault(edit.scenario or "scenario", []).append(_edit(edit, job))
    tried = {name: scenarios.Scenario(model, apply_edits(model, own)) for name, own in edits.items()}
    limits, path, tables = limits_of(model.notes.pollutant, request.limits), job.folder / "change.tif", {}
    effects = scenarios.compare(model, tried, request.cell_m or _CELL_M, limits, path)
    if request.HasField("receptors"):
        receptors = read_receptors(job.input(request.receptors), model.ground.grid.crs)
        rows = pd.concat({name: own.at_receptors(receptors) for name, own in tried.items()}, names=["scenario"])
        tables = _tables(job, receptors=rows.reset_index("scenario"))
    return pb.AirServiceCompareScenariosResponse(
        change=job.keep(path),
        **tables,
        scenarios=effects,
        **_named(model),
        warnings=[f"{effect['scenario']}: {why}" for effect in effects for why in effect["unknown"]],
    )


def model_noise(request: pb.AirServiceModelNoiseRequest, job: Job) -> pb.AirServiceModelNoiseResponse:
    options = given(request, "cell_m", "heavy_share") | job.inputs(request, "area")
    mapped = noise.write_noise(job.input(request.roads), job.folder, job.progress, **options)
    outputs: dict[str, Any] = {name: job.keep(path) for name, path in mapped.paths.items()}
    return pb.AirServiceModelNoiseResponse(**outputs, **mapped.figures)


def calibrate(request: pb.AirServiceCalibrateRequest, job: Job) -> pb.AirServiceCalibrateResponse:
    from urbanloom.air import calibration, epa
    from urbanloom.air.correction import write_calibration

    readings = job.input(request.readings)
    beside = job.optional_input(request.reference) or readings
    if not (column := request.reference_column or (beside.column if request.HasField("reference") else "")):
        raise InputError("Give reference_column: the column that holds the reference's values.")
    if beside is readings and column.casefold() in (name.casefold() for name in request.channels):
        raise InputError(f"{column} is the reference, so it cannot be one of the channels.")
    raw = calibration.read_hours(readings, request.channels)
    reference = calibration.read_hours(beside, [column])[column]
    done = calibration.calibrate(
        raw,
        reference.shift(request.reference_shift_h, "h"),
        until=pd.Timestamp(request.train_until.seconds, unit="s", tz="UTC")
        if request.HasField("train_until")
        else None,
        warm_up_h=request.warm_up_h if request.HasField("warm_up_h") else None,
        seed=request.seed,
    )
    pollutant = (
        pollutant_in(request.pollutant)
        if request.pollutant
        else pollutant_in(column, *(own[0] for own in beside.keep.values() if own))
    )
    if not (unit := epa.unit_in(request.unit or f"{column} {calibration.stated_unit(beside)}")) and request.unit:
        raise InputError(f"unit must be ppb, ppm, ug/m3 or mg/m3, not '{request.unit}'.")
    targets = epa.targets(done.tested, pollutant, unit)
    return pb.AirServiceCalibrateResponse(
        calibration=job.keep(write_calibration(done.calibration, job.folder / "calibration")),
        **_tables(job, corrected=done.hours.set_axis(done.hours.index.map(stamp)).rename_axis("time").reset_index()),
        **done.figures,
        epa_targets=targets,
        meets_epa_targets=all(target["met"] for target in targets) if targets else None,
        warnings=done.warnings
        + ["To judge it by the EPA's targets, give pollutant and unit."] * (not (pollutant and unit)),
    )


def _means(request: Any, job: Job, pollutant: str) -> tuple[Measurements, Means, str]:
    how = request.averaging
    measured = read_measurements(job.input(request.measurements), job.optional_input(how.sites))
    pollutant = (
        pollutant_in(pollutant) or pollutant.lower() or pollutant_in(measured.column, measured.table.source.name)
    )
    options = given(how, "year", "bias_factor") | job.inputs(how, "background")
    return measured, average_sites(measured, **options, is_noise=pollutant == NOISE), pollutant


def _read_ready(source: Source) -> Model:
    """With all that its first answer would work out."""
    model = read_model(source)
    if model.layers:
        model.at(model.sites.xy[:1])
    return model


def _of_table(model: Model, source: Source) -> Levels:
    _require_few(len(table := read_table(source)))
    xy = np.zeros((len(table), 2))
    if model.sites.are_placed:
        xy = shapely.get_coordinates(shapely.centroid(features_of(table).to(CRS.from_wkt(model.notes.crs))))
    return model.levels(gathering.predictor_columns(table, model.fit.columns, None).to_numpy(), model.fit.place(xy))


def _require_few(points: int) -> None:
    if points > MAX_POINTS:
        raise LimitError(f"A query may have {MAX_POINTS:,} points. For more, use Map.")


def _visit(visit: pb.Visit) -> list[float]:
    until_s = visit.until.ToMilliseconds() / 1000 if visit.HasField("until") else np.nan
    others = (getattr(visit, name) if visit.HasField(name) else np.nan for name in exposure.COLUMNS[4:])
    return [visit.point.lon, visit.point.lat, visit.time.ToMilliseconds() / 1000, until_s, *others]


def _edit(edit: pb.AirEdit, job: Job) -> Edit:
    settings = given(edit, "cover", "highway", "vehicles_per_day", "traffic_factor", "width_m")
    return Edit(**settings, **job.inputs(edit, "area", "roads", "land_cover"))


def _named(model: Model) -> dict[str, Any]:
    return {"pollutant": model.notes.pollutant, "unit": unit_of(model.notes.pollutant)}


def _degrees(xy: Floats, crs: CRS) -> dict[str, Floats]:
    lon, lat = project(xy, crs, WGS84).T.round(6)
    return {"lat": lat, "lon": lon}


def _tables(job: Job, **tables: pd.DataFrame) -> dict[str, Any]:
    return {name: job.keep(write_table(table, job.folder / name)) for name, table in tables.items()}
