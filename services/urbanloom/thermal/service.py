"""The thermal service's RPCs.

Each handler imports the libraries that only it needs, so that serving starts quickly.
"""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats
from urbanloom.city.changes import Change
from urbanloom.city.cover_changes import COVER, apply_cover_changes
from urbanloom.city.coverage import write_gaps
from urbanloom.city.people import read_people
from urbanloom.city.weather.reading import read_weather
from urbanloom.errors import InputError, LimitError
from urbanloom.formats.rasters.writing import write_raster
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_area
from urbanloom.formats.writers import write_table, write_vectors
from urbanloom.runtime.context import Context, Job, instant
from urbanloom.runtime.settings import Settings
from urbanloom.schema.messages import codes_of, enum_word, given
from urbanloom.thermal import scenarios, sessions
from urbanloom.thermal.forecast import Forecast, LoadedModel
from urbanloom.thermal.layers import ELEVATION, LayerSources, read_layers
from urbanloom.thermal.mapping import write_maps
from urbanloom.thermal.model import LINEAR, read_model, write_model
from urbanloom.v1 import thermal_pb2 as pb
from urbanloom.v1.common_pb2 import Point

MAX_POINT_VALUES = 100_000
_CELLS_A_MESSAGE = 500_000


def classify_weather(
    request: pb.ThermalServiceClassifyWeatherRequest, job: Job
) -> pb.ThermalServiceClassifyWeatherResponse:
    from urbanloom.thermal.weather_types import HOT_TYPE, classify

    lonlat = _lonlat(request.place) if request.HasField("place") else None
    weather = read_weather(job.input(request.weather), lonlat)
    if lonlat is not None and not weather.is_era5:
        raise InputError(
            "place picks a point of ERA5, but this weather is of one station. Leave place out."
        )

    weather = weather.complete()
    days, types = classify(weather, **given(request, "types", "seed"))
    return pb.ThermalServiceClassifyWeatherResponse(
        **_keep_tables(job, {"days": days, "types": types}),
        day_count=len(days),
        descriptions=types["description"],
        hot_type=HOT_TYPE,
        variables=weather.hours.columns,
        warnings=weather.warnings,
    )


def train(request: pb.ThermalServiceTrainRequest, job: Job) -> pb.ThermalServiceTrainResponse:
    try:
        from urbanloom.thermal.training import cross_validation, gathering
    except ModuleNotFoundError as error:
        raise InputError(
            f"Training needs {error.name}. Install Urbanloom with its extra [thermal]."
        ) from error

    architecture = enum_word(request, "architecture")
    if architecture == LINEAR and request.HasField("steps"):
        raise InputError("The linear model is fitted at once, so it takes no steps.")

    job.progress(0, "Reading")
    sources = _layer_sources(request, job)
    training_set, warnings = gathering.gather(
        job.input(request.temperature),
        sources,
        job.folder,
        architecture=architecture,
        **job.inputs(request, "stations", "weather", "weather_types"),
        **given(request, "weather_type", "cell_m"),
    )
    result = cross_validation.train(
        training_set,
        architecture=architecture,
        device=_device(),
        progress=job.progress,
        **given(request, "steps", "seed"),
    )
    areas = gathering.areas_to_cover(training_set, job.optional_input(request.stations))
    gaps = write_gaps(sources.files, areas, job.folder)
    return pb.ThermalServiceTrainResponse(
        data_check=job.keep(gaps) if gaps else None,
        model=job.keep(write_model(result.model, job.folder / "model")),
        **_keep_tables(job, result.tables),
        **_defined(result.scores),
        architecture=f"ARCHITECTURE_{result.model.notes.architecture.upper()}",
        contenders=result.rmse_by_architecture_k,
        hours=len(training_set.hours),
        layers=list(training_set.layers.layers),
        weather_variables=training_set.weather.columns,
        station_faults=[asdict(fault) for fault in training_set.observed.faults],
        warnings=warnings + result.warnings,
    )


@instant
def predict(
    request: pb.ThermalServicePredictRequest, query: Context
) -> pb.ThermalServicePredictResponse:
    forecast = _forecast(request, query)
    if len(request.points) * max(len(request.times), 1) > MAX_POINT_VALUES:
        raise LimitError(
            f"Points times hours may make {MAX_POINT_VALUES:,} values. "
            "For more, use PredictGrid or Map."
        )

    rows = forecast.rows([time.seconds for time in request.times])
    lon, lat = np.array([(point.lon, point.lat) for point in request.points]).T
    cells = forecast.loaded.locate(lon, lat)
    temperature_c = forecast.loaded.predictor.at(forecast.state[rows], cells)
    width_k = forecast.width_k[rows, None]
    is_outside = forecast.outside[rows, None] | forecast.loaded.outside[cells]
    return pb.ThermalServicePredictResponse(
        temperature_c=temperature_c.ravel().tolist(),
        low_c=(temperature_c - width_k).ravel().tolist(),
        high_c=(temperature_c + width_k).ravel().tolist(),
        outside=is_outside.ravel().tolist(),
        model_id=request.model.file,
    )


def predict_grid(
    request: pb.ThermalServicePredictGridRequest, query: Context
) -> Iterator[pb.ThermalServicePredictGridResponse]:
    forecast = _forecast(request, query)
    hours = forecast.between(**_span(request))
    grid = forecast.loaded.layers.grid
    crs = grid.crs.to_string()
    rows, columns = grid.shape
    rows_a_message = max(_CELLS_A_MESSAGE // columns, 1)

    for hour, temperature_c in zip(hours, forecast.maps(hours), strict=True):
        time = forecast.weather.index[hour].to_pydatetime() if forecast.is_timed else None
        for first_row in range(0, rows, rows_a_message):
            piece_c = temperature_c[first_row : first_row + rows_a_message]
            yield pb.ThermalServicePredictGridResponse(
                time=time,
                first_row=first_row,
                temperature_c=piece_c.astype("<f4", copy=False).tobytes(),
                half_interval_k=forecast.width_k[hour],
                outside=bool(forecast.outside[hour]),
                rows=rows,
                columns=columns,
                transform=grid.transform[:6],
                crs=crs,
                model_id=request.model.file,
            )


def map(request: pb.ThermalServiceMapRequest, job: Job) -> pb.ThermalServiceMapResponse:  # noqa: A001
    loaded = job.load(request.model, _load_model)
    grid = loaded.layers.grid
    area = job.optional_input(request.area)
    if area:
        grid = grid.extended_to(read_area(area, grid.crs))
    layers = read_layers(_layer_sources(request, job), grid, loaded.layers)
    # A step's own edits are part of its city as it is. A scenario's changes come on top of them.
    layers = apply_cover_changes(layers, [_as_change(edit, job) for edit in request.edits]).stack

    weather = job.optional_input(request.weather)
    written = write_maps(
        loaded.on(layers),
        job.folder,
        weather=loaded.model.read_weather(weather) if weather else None,
        changes=job.changes(request.changes),
        **_span(request),
    )
    figures = asdict(written)
    files = figures.pop("files")
    return pb.ThermalServiceMapResponse(**_keep_files(job, files), **figures)


def find_hotspots(
    request: pb.ThermalServiceFindHotspotsRequest, job: Job
) -> pb.ThermalServiceFindHotspotsResponse:
    from urbanloom.thermal import hotspots

    heat = hotspots.read_heat(job.input(request.temperature), request.hours_utc)
    anomaly_k = hotspots.anomaly(heat, **given(request, "radius_m"))
    people = None
    if request.HasField("population"):
        people = job.load(request.population, read_people, heat.grid)
    limits = given(request, "threshold_k", "least_cells")
    spots = hotspots.find_hotspots(heat, anomaly_k, people, **limits)

    out = job.folder
    index = heat.index
    files = {
        "hotspots": write_vectors(spots, out / "hotspots", "Polygon"),
        "anomaly": write_raster([anomaly_k], ["anomaly"], heat.grid, out / "anomaly", "K"),
        "index": write_raster(index.bands(), index.names(), heat.grid, out / "index", "%"),
    }
    warmer = spots[spots["kind"] == hotspots.WARMER]
    return pb.ThermalServiceFindHotspotsResponse(
        **_keep_files(job, files),
        count=len(warmer),
        area_ha=warmer["area_ha"].sum(),
        people=None if people is None else warmer["people"].sum(),
        hottest_count=len(spots) - len(warmer),
        hours=heat.hours,
    )


def compare_scenarios(
    request: pb.ThermalServiceCompareScenariosRequest, job: Job
) -> pb.ThermalServiceCompareScenariosResponse:
    forecast = _forecast(request, job)
    hours = forecast.between(**_span(request))
    changes: dict[str, list[Change]] = {}
    for edit in request.edits:
        changes.setdefault(edit.scenario or "scenario", []).append(_as_change(edit, job))
    effects = {name: scenarios.compare(forecast, hours, changes[name]) for name in changes}

    grid = forecast.loaded.layers.grid
    maps_k = [effect.change_k for effect in effects.values()]
    rings = pd.concat({name: effect.rings for name, effect in effects.items()}, names=["scenario"])
    return pb.ThermalServiceCompareScenariosResponse(
        change=job.keep(write_raster(maps_k, list(effects), grid, job.folder / "change", "K")),
        summary=job.keep(write_table(rings.reset_index("scenario"), job.folder / "summary")),
        inside_change_k={name: effect.inside["change_k"] for name, effect in effects.items()},
        warnings=scenarios.comparison_warnings(effects),
    )


def retrieve_surface(
    request: pb.ThermalServiceRetrieveSurfaceRequest, job: Job
) -> pb.ThermalServiceRetrieveSurfaceResponse:
    from urbanloom.thermal.surface.radiation import Atmosphere
    from urbanloom.thermal.surface.retrieval import retrieve

    atmosphere = None
    if request.HasField("atmosphere"):
        air = request.atmosphere
        atmosphere = Atmosphere(air.transmittance, air.upwelling, air.downwelling)
    scene = retrieve(job.input(request.scene), atmosphere)

    celsius = scene.celsius
    name = "temperature" if scene.is_surface else "brightness_temperature"
    files = {name: write_raster([celsius], [name], scene.grid, job.folder / name, "degC")}
    if scene.vapour is not None:
        name = "water_vapour"
        files[name] = write_raster([scene.vapour], [name], scene.grid, job.folder / name, "g/cm2")
    return pb.ThermalServiceRetrieveSurfaceResponse(
        **_keep_files(job, files),
        sensor=scene.sensor,
        date=scene.date,
        mean_c=float(np.nanmean(celsius)),
        cloud_share=scene.cloud_share,
        masked_shares=scene.masked_shares,
        warnings=scene.warnings,
    )


def explain_surface(
    request: pb.ThermalServiceExplainSurfaceRequest, job: Job
) -> pb.ThermalServiceExplainSurfaceResponse:
    from urbanloom.thermal.surface.explaining import explain
    from urbanloom.thermal.surface.plots import measure_plots, read_surface_layers

    if request.HasField("plots") and request.HasField("plot_size_m"):
        raise InputError("plot_size_m is for a grid of plots. Give either it or plots.")
    layers = read_surface_layers(
        classes=codes_of(request.classes),
        **job.inputs(request, "temperature", "land_cover", "heights", "water_vapour"),
    )
    plots = measure_plots(
        layers,
        centre=_lonlat(request.centre) if request.HasField("centre") else None,
        **job.inputs(request, "plots", "land_use"),
        **given(request, "plot_size_m", "surroundings_m"),
    )
    explanation = explain(plots, request.seed)

    return pb.ThermalServiceExplainSurfaceResponse(
        plots=job.keep(write_vectors(explanation.plots, job.folder / "plots")),
        **_keep_tables(job, explanation.tables),
        **_defined(explanation.scores),
        plot_count=len(plots),
        left_out=explanation.left_out,
        warnings=explanation.warnings,
    )


def check_device() -> None:
    """Keep a server from starting if it cannot use the GPU that it was told to."""
    sessions.uses_cuda(_device())


def _device() -> str:
    return Settings.from_environment().device


def _load_model(source: Source) -> LoadedModel:
    return LoadedModel.of(read_model(source), _device())


def _forecast_with_learnt_weather(model: Source) -> Forecast:
    return Forecast.of(_load_model(model))


def _forecast_with_weather(weather: Source, loaded: LoadedModel) -> Forecast:
    return Forecast.of(loaded, loaded.model.read_weather(weather))


def _forecast(request: Any, context: Context) -> Forecast:
    """A query keeps both the model and the weather in memory for the next one."""
    forecast = context.load(request.model, _forecast_with_learnt_weather)
    if request.HasField("weather"):
        return context.load(request.weather, _forecast_with_weather, forecast.loaded)
    return forecast


def _span(request: Any) -> dict[str, Any]:
    return {
        "start_s": request.start.seconds if request.HasField("start") else None,
        "end_s": request.end.seconds if request.HasField("end") else None,
    }


def _layer_sources(request: Any, job: Job) -> LayerSources:
    others = {name: job.input(request.layers[name]) for name in sorted(request.layers)}
    others |= job.inputs(request, ELEVATION)
    return LayerSources(job.optional_input(request.land_cover), codes_of(request.classes), others)


def _as_change(edit: pb.GroundEdit, job: Job) -> Change:
    settings = {"cover": edit.cover, "layers": dict(edit.layers)}
    return Change(COVER, job.input(edit.area), settings=settings)


def _lonlat(point: Point) -> Floats:
    return np.array([point.lon, point.lat])


def _keep_files(job: Job, files: Mapping[str, Path]) -> dict[str, Any]:
    return {name: job.keep(path) for name, path in files.items()}


def _keep_tables(job: Job, tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    files = {name: write_table(table, job.folder / name) for name, table in tables.items()}
    return _keep_files(job, files)


def _defined(scores: Mapping[str, float]) -> dict[str, Any]:
    return {name: value for name, value in scores.items() if not np.isnan(value)}
