"""The thermal service's RPCs. Each imports the libraries that only it needs, so that serving starts light."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from urbanloom.city.people import read_people
from urbanloom.errors import InputError, LimitError
from urbanloom.formats.rasters.writing import write_raster
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_area
from urbanloom.formats.tables.series import stamp
from urbanloom.formats.writers import write_table, write_vectors
from urbanloom.runtime.context import Context, Job, instant
from urbanloom.runtime.settings import Settings
from urbanloom.schema.messages import codes_of, enum_word, given
from urbanloom.thermal import scenarios, sessions
from urbanloom.thermal.forecast import Forecast, Town
from urbanloom.thermal.layers import ELEVATION, LayerSources, read_layers
from urbanloom.thermal.model import LINEAR, read_model, write_model
from urbanloom.thermal.stress import Spell
from urbanloom.thermal.weather.reading import read_weather
from urbanloom.v1 import thermal_pb2 as pb
from urbanloom.v1.common_pb2 import Point

MAX_POINT_VALUES = 100_000
MAX_MAP_VALUES, MAX_MAP_HOURS = 2_000_000_000, 8784
_PIECE_CELLS = 500_000


def classify_weather(
    request: pb.ThermalServiceClassifyWeatherRequest, job: Job
) -> pb.ThermalServiceClassifyWeatherResponse:
    from urbanloom.thermal.weather.kinds import classify

    weather = read_weather(
        job.input(request.weather), _lonlat(request.place) if request.HasField("place") else None
    )
    if request.HasField("place") and not weather.is_era5:
        raise InputError(
            "place picks a point of ERA5, but this weather is of one station. Leave place out."
        )
    weather = weather.complete()
    days, kinds = classify(weather, **given(request, "types", "seed"))
    return pb.ThermalServiceClassifyWeatherResponse(
        days=job.keep(write_table(days, job.folder / "days")),
        types=job.keep(write_table(kinds, job.folder / "types")),
        day_count=len(days),
        descriptions=kinds["description"],
        hot_type=1,
        variables=weather.hours.columns,
        warnings=weather.warnings,
    )


def train(request: pb.ThermalServiceTrainRequest, job: Job) -> pb.ThermalServiceTrainResponse:
    try:
        from urbanloom.thermal.learning import gathering, scoring, training
    except ModuleNotFoundError as error:
        raise InputError(
            f"Training needs {error.name}. Install Urbanloom with its extra [thermal]."
        ) from error

    job.progress(0, "Reading")
    architecture, out = enum_word(request, "architecture"), job.folder
    if architecture == LINEAR and request.HasField("steps"):
        raise InputError("The linear model is fitted at once, so it takes no steps.")
    lessons, warnings = gathering.gather(
        job.input(request.temperature),
        _layer_sources(request, job),
        out,
        architecture=architecture,
        **job.inputs(request, "stations", "weather", "weather_types"),
        **given(request, "weather_type", "cell_m"),
    )
    trained = training.train(
        lessons,
        architecture=architecture,
        device=_device(),
        progress=job.progress,
        **given(request, "steps", "seed"),
    )
    if trained.scores["rmse_k"] >= trained.scores["baseline_rmse_k"]:
        warnings.append("The model does no better than the weather alone. Do not use its maps.")
    by_station = series = None
    if (names := lessons.observed.stations) is not None:
        series = trained.held.assign(
            time=lessons.features.index.map(stamp)[trained.held["hour"]],
            station=names[trained.held["place"]],
        )
        by_station = pd.DataFrame(
            {"station": name, **scoring.summary(own)} for name, own in series.groupby("station")
        )
        series = series.sort_values(["station", "time"])[
            ["station", "time", "observed_c", "predicted_c", "baseline_c"]
        ].round(2)
    return pb.ThermalServiceTrainResponse(
        model=job.keep(write_model(trained.model, out / "model")),
        folds=job.keep(write_table(trained.folds, out / "folds")),
        stations=None
        if by_station is None
        else job.keep(write_table(by_station, out / "stations")),
        held_out=None if series is None else job.keep(write_table(series, out / "held_out")),
        architecture=f"ARCHITECTURE_{trained.model.notes.architecture.upper()}",
        contenders=trained.contenders,
        hours=len(lessons.hours),
        layers=sorted(lessons.layers.values),
        weather_variables=lessons.weather.columns,
        station_faults=[asdict(fault) for fault in lessons.observed.faults],
        warnings=warnings,
        **_stated(trained.scores),
    )


@instant
def predict(
    request: pb.ThermalServicePredictRequest, query: Context
) -> pb.ThermalServicePredictResponse:
    forecast = _forecast(request, query)
    if (
        len(request.points) * len(request.times) > MAX_POINT_VALUES
        or len(request.points) > MAX_POINT_VALUES
    ):
        raise LimitError(
            f"Points times hours may make {MAX_POINT_VALUES:,} values. For more, use PredictGrid or Map."
        )
    town, rows = forecast.town, forecast.rows([time.seconds for time in request.times])
    cells = town.locate(*np.array([(point.lon, point.lat) for point in request.points]).T)
    values, width = town.predictor.at(forecast.state[rows], cells), forecast.width_k[rows, None]
    return pb.ThermalServicePredictResponse(
        temperature_c=values.ravel().tolist(),
        low_c=(values - width).ravel().tolist(),
        high_c=(values + width).ravel().tolist(),
        outside=(forecast.outside[rows, None] | town.outside[cells]).ravel().tolist(),
        model_id=request.model.file,
    )


def predict_grid(
    request: pb.ThermalServicePredictGridRequest, query: Context
) -> Iterator[pb.ThermalServicePredictGridResponse]:
    forecast = _forecast(request, query)
    grid, rows = forecast.town.layers.grid, _hours(request, forecast)
    described = {
        "crs": grid.crs.to_string(),
        "transform": grid.transform[:6],
        "rows": grid.shape[0],
        "columns": grid.shape[1],
    }
    step = max(_PIECE_CELLS // grid.shape[1], 1)
    for row, values in zip(rows, forecast.maps(rows), strict=True):
        for first in range(0, len(values), step):
            yield pb.ThermalServicePredictGridResponse(
                time=forecast.weather.index[row].to_pydatetime() if len(forecast.weather) else None,
                first_row=first,
                temperature_c=values[first : first + step].astype("<f4", copy=False).tobytes(),
                half_interval_k=forecast.width_k[row],
                outside=bool(forecast.outside[row]),
                model_id=request.model.file,
                **described,
            )


def map(request: pb.ThermalServiceMapRequest, job: Job) -> pb.ThermalServiceMapResponse:  # noqa: A001
    town = job.load(request.model, _read_town)
    grid, out = town.layers.grid, job.folder
    if area := job.optional_input(request.area):
        grid = grid.extended_to(read_area(area, grid.crs))
    layers = read_layers(_layer_sources(request, job), grid, town.layers)
    town = town.having(scenarios.edited(layers, [_edit(edit, job) for edit in request.edits])[0])
    forecast = _read_forecast(job.optional_input(request.weather), town)
    rows = _hours(request, forecast)
    if len(rows) > MAX_MAP_HOURS or len(rows) * grid.size > MAX_MAP_VALUES:
        raise LimitError(
            f"A map may have {MAX_MAP_HOURS:,} hours and {MAX_MAP_VALUES:,} values. Give a shorter start and end."
        )
    spell = Spell(
        forecast.weather.iloc[rows] if town.model.is_timed else forecast.weather,
        town.layers.lonlat[0],
        grid.shape,
    )
    temperature = write_raster(
        spell.passing(forecast.maps(rows)), forecast.names(rows), grid, out / "temperature", "degC"
    )
    stress, outside = spell.stress(), np.where(town.known, town.outside, np.nan).reshape(grid.shape)
    return pb.ThermalServiceMapResponse(
        temperature=job.keep(temperature),
        mean=job.keep(write_raster([spell.mean_c], ["mean"], grid, out / "mean", "degC")),
        outside=job.keep(write_raster([outside], ["outside"], grid, out / "outside")),
        stress=job.keep(write_raster(stress.values(), list(stress), grid, out / "stress"))
        if stress
        else None,
        hours=len(rows),
        mean_c=float(np.nanmean(spell.mean_c)),
        half_interval_k=forecast.width_k[rows].mean(),
        outside_share=float(np.nanmean(outside)),
        outside_hours=int(forecast.outside[rows].sum()),
        nights=spell.nights,
        greatest={name: float(np.nanmax(band)) for name, band in stress.items()},
    )


def find_hotspots(
    request: pb.ThermalServiceFindHotspotsRequest, job: Job
) -> pb.ThermalServiceFindHotspotsResponse:
    from urbanloom.thermal import hotspots

    heat, out = hotspots.read_heat(job.input(request.temperature), request.hours_utc), job.folder
    anomaly_k = hotspots.anomaly(heat, request.radius_m or 1000)
    people = (
        job.load(request.population, read_people, heat.grid)
        if request.HasField("population")
        else None
    )
    spots = hotspots.find_hotspots(
        heat, anomaly_k, people, **given(request, "threshold_k", "least_cells")
    )
    warmer = spots[spots["kind"] == "warmer_than_around"]
    return pb.ThermalServiceFindHotspotsResponse(
        hotspots=job.keep(write_vectors(spots, out / "hotspots", "Polygon")),
        anomaly=job.keep(write_raster([anomaly_k], ["anomaly"], heat.grid, out / "anomaly", "K")),
        index=job.keep(
            write_raster(heat.index_bands(), heat.index_names(), heat.grid, out / "index", "%")
        ),
        count=len(warmer),
        area_ha=warmer["area_ha"].sum(),
        people=None if people is None else warmer["people"].sum(),
        hottest_count=len(spots) - len(warmer),
        hours=heat.hours,
    )


def compare_scenarios(
    request: pb.ThermalServiceCompareScenariosRequest, job: Job
) -> pb.ThermalServiceCompareScenariosResponse:
    forecast, edits = _forecast(request, job), dict[str, list[scenarios.Edit]]()
    for edit in request.edits:
        edits.setdefault(edit.scenario or "scenario", []).append(_edit(edit, job))
    effects = {
        name: scenarios.compare(forecast, _hours(request, forecast), own)
        for name, own in edits.items()
    }
    rings = pd.concat(
        {name: effect.rings for name, effect in effects.items()}, names=["scenario"]
    ).reset_index("scenario")
    inside, grid = (
        rings[rings["where"] == "inside"].set_index("scenario"),
        forecast.town.layers.grid,
    )
    unlike = [name for name, effect in effects.items() if effect.outside_share > 0]
    unsure = inside.index[inside["spread_k"] > inside["change_k"].abs() / 2]
    return pb.ThermalServiceCompareScenariosResponse(
        change=job.keep(
            write_raster(
                (own.change_k for own in effects.values()),
                list(effects),
                grid,
                job.folder / "change",
                "K",
            )
        ),
        summary=job.keep(write_table(rings, job.folder / "summary")),
        inside_change_k=inside["change_k"].to_dict(),
        warnings=[
            f"{name}: some edited cells are unlike any that the model learnt from."
            for name in unlike
        ]
        + [f"{name}: the model's networks disagree by over half of the change." for name in unsure],
    )


def retrieve_surface(
    request: pb.ThermalServiceRetrieveSurfaceRequest, job: Job
) -> pb.ThermalServiceRetrieveSurfaceResponse:
    from urbanloom.thermal.surface.retrieval import retrieve

    air, out = request.atmosphere, job.folder
    scene = retrieve(
        job.input(request.scene),
        (air.transmittance, air.upwelling, air.downwelling)
        if request.HasField("atmosphere")
        else None,
    )
    name = "temperature" if scene.is_surface else "brightness_temperature"
    rasters = {name: (scene.celsius, "degC")} | (
        {} if scene.vapour is None else {"water_vapour": (scene.vapour, "g/cm2")}
    )
    written: dict[str, Any] = {
        key: job.keep(write_raster([values], [key], scene.grid, out / key, unit))
        for key, (values, unit) in rasters.items()
    }
    return pb.ThermalServiceRetrieveSurfaceResponse(
        **written,
        sensor=scene.sensor,
        date=scene.date,
        mean_c=float(np.nanmean(scene.celsius)),
        cloud_share=scene.cloud_share,
        masked_shares=scene.masked_shares,
        warnings=scene.warnings,
    )


def explain_surface(
    request: pb.ThermalServiceExplainSurfaceRequest, job: Job
) -> pb.ThermalServiceExplainSurfaceResponse:
    from urbanloom.thermal.surface.explaining import explain
    from urbanloom.thermal.surface.plots import Ground, measure_plots

    if request.HasField("plots") and request.HasField("plot_size_m"):
        raise InputError("plot_size_m is for a grid of plots. Give either it or plots.")
    ground = Ground(
        classes=codes_of(request.classes),
        **job.inputs(request, "temperature", "land_cover", "heights", "water_vapour"),
    )
    centre = _lonlat(request.centre) if request.HasField("centre") else None
    plots = measure_plots(
        ground,
        centre=centre,
        **job.inputs(request, "plots", "land_use"),
        **given(request, "plot_size_m", "surroundings_m"),
    )
    found, out = explain(plots, request.seed), job.folder
    return pb.ThermalServiceExplainSurfaceResponse(
        plots=job.keep(write_vectors(found.plots, out / "plots")),
        correlations=job.keep(write_table(found.correlations, out / "correlations")),
        anova=job.keep(write_table(found.anova, out / "anova")),
        regressions=job.keep(write_table(found.regressions, out / "regressions")),
        plot_count=len(plots),
        left_out=found.left_out,
        warnings=found.warnings,
        **_stated(found.scores),
    )


def check_device() -> None:
    sessions.uses_cuda(_device())


def _device() -> str:
    return Settings.from_environment().device


def _read_town(source: Source) -> Town:
    return Town.of(read_model(source), _device())


def _read_own_forecast(model: Source) -> Forecast:
    return Forecast.of(_read_town(model))


def _read_forecast(weather: Source | None, town: Town) -> Forecast:
    return Forecast.of(town, town.model.read_weather(weather) if weather else None)


def _forecast(request: Any, context: Context) -> Forecast:
    own = context.load(request.model, _read_own_forecast)
    return (
        context.load(request.weather, _read_forecast, own.town)
        if request.HasField("weather")
        else own
    )


def _hours(request: Any, forecast: Forecast) -> list[int]:
    return forecast.between(
        *(
            getattr(request, end).seconds if request.HasField(end) else None
            for end in ("start", "end")
        )
    )


def _layer_sources(request: Any, job: Job) -> LayerSources:
    others = {
        name: job.input(request.layers[name]) for name in sorted(request.layers)
    } | job.inputs(request, ELEVATION)
    return LayerSources(job.optional_input(request.land_cover), codes_of(request.classes), others)


def _edit(edit: pb.GroundEdit, job: Job) -> scenarios.Edit:
    return scenarios.Edit(job.input(edit.area), edit.cover, edit.layers)


def _lonlat(place: Point) -> Any:
    return np.array([place.lon, place.lat])


def _stated(figures: dict[str, float]) -> dict[str, Any]:
    return {name: value for name, value in figures.items() if not np.isnan(value)}
