"""The land cover service's RPCs."""

import json
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shapely
from rasterio.windows import Window

from urbanloom.errors import InputError, LimitError
from urbanloom.formats.rasters.mosaic import Mosaic, inside, open_mosaic
from urbanloom.formats.source import Source
from urbanloom.formats.writers import write_table, write_vectors
from urbanloom.landcover.assessment.accuracy import assess as assess_map
from urbanloom.landcover.assessment.cover_map import hold_cover, open_cover, read_areas
from urbanloom.landcover.confusion import ConfusionMatrix
from urbanloom.landcover.image_settings import ImageSettings, choose_settings, is_same_resolution
from urbanloom.landcover.legend import Legend
from urbanloom.landcover.mapping import writing
from urbanloom.landcover.mapping.classification import PixelTotals, classify_table, warn_of_novelty
from urbanloom.landcover.mapping.segment_maps import write_segments
from urbanloom.landcover.segmentation.hierarchy import ALIGN_PX
from urbanloom.landcover.tiles import TILE_PX, Tile, with_margin
from urbanloom.landcover.training import fitting
from urbanloom.landcover.training.model import LandCoverModel, read_model, write_model
from urbanloom.landcover.training.training_set import from_images, from_table
from urbanloom.runtime.context import Context, Job
from urbanloom.runtime.threads import use_one_thread
from urbanloom.schema.messages import clone, codes_of, enum_word, given
from urbanloom.spatial.crs import WGS84, project
from urbanloom.v1 import common_pb2
from urbanloom.v1 import landcover_pb2 as pb

ClassifyRequest = pb.LandcoverServiceClassifyRequest
ClassifyResponse = pb.LandcoverServiceClassifyResponse

MAX_AREAS = 5000
MAX_TILES = 6000
MAX_WINDOW_PX = 4096
_DEFAULT_UNCERTAIN_COUNT = 100
_IMAGE_KEYS = ("bands", "features", "scale")
_M2_PER_HA = 1e4


def warm_up() -> None:
    use_one_thread()


def segment(
    request: pb.LandcoverServiceSegmentRequest, job: Job
) -> pb.LandcoverServiceSegmentResponse:
    raster = job.folder / "segments.tif"
    objects = job.folder / "objects.gpkg" if request.write_objects else None
    with open_mosaic(job.input(request.image)) as image:
        settings = choose_settings([image], **given(request, *_IMAGE_KEYS))
        counts = write_segments(image, settings, raster, objects, job.progress)
    return pb.LandcoverServiceSegmentResponse(
        segments=job.keep(raster),
        objects=job.keep(objects) if objects else None,
        scale=settings.scale,
        counts=counts,
        bands=settings.bands,
    )


def train(request: pb.LandcoverServiceTrainRequest, job: Job) -> pb.LandcoverServiceTrainResponse:
    if bool(request.examples) == request.HasField("table"):
        raise InputError("Give either examples or table.")
    classes = codes_of(request.classes)
    if request.examples:
        examples = [(job.input(pair.image), job.input(pair.labels)) for pair in request.examples]
        progress = partial(job.progress, activity="Measuring")
        options = given(request, *_IMAGE_KEYS)
        training_set = from_images(examples, classes, request.seed, progress, **options)
    else:
        _refuse_for_table(request, *_IMAGE_KEYS)
        training_set = from_table(job.input(request.table), classes)

    progress = partial(job.progress, activity="Training")
    result = fitting.train(training_set, enum_word(request, "classifier"), request.seed, progress)
    tables = {"classes": result.confusion.by_class(), "importance": result.importance}
    if request.compare:
        # This brings in much of scikit-learn, which is slow to import.
        from urbanloom.landcover.training.comparison import compare_classifiers

        progress = partial(job.progress, activity="Comparing")
        tables["comparison"] = compare_classifiers(training_set, request.seed, progress)

    settings = training_set.settings
    return pb.LandcoverServiceTrainResponse(
        model=job.keep(write_model(result.model, job.folder / "model")),
        **_keep_scores(result.confusion, tables, job),
        legend=training_set.legend.code_by_name(),
        objects=int(training_set.is_original.sum()),
        feature_count=len(training_set.columns),
        scale=settings.scale if settings else None,
        bands=settings.bands if settings else (),
        spatial_folds=training_set.xy is not None,
        warnings=result.warnings,
    )


def classify(request: ClassifyRequest, job: Job) -> ClassifyResponse:
    model = job.load(request.model, read_model)
    if request.HasField("image") == request.HasField("table"):
        raise InputError("Give either image or table.")
    if request.HasField("table"):
        _refuse_for_table(request, "write_objects", "uncertain_count", "tile_px", "window")
        return _classify_table(model, job.input(request.table), job)
    if model.settings is None:
        raise InputError("This model learnt from a table, so it can classify only a table.")
    return _classify_image(request, model, model.settings, job)


def assess(
    request: pb.LandcoverServiceAssessRequest, job: Job
) -> pb.LandcoverServiceAssessResponse:
    with open_cover(job.input(request.land_cover)) as cover:
        assessment = assess_map(cover, job.input(request.labels), codes_of(request.classes))
    accuracy, margin = assessment.accuracy
    return pb.LandcoverServiceAssessResponse(
        **_keep_scores(assessment.confusion, {"classes": assessment.classes}, job),
        adjusted_accuracy=accuracy,
        adjusted_accuracy_low=max(accuracy - margin, 0),
        adjusted_accuracy_high=min(accuracy + margin, 1),
        pixels=int(assessment.confusion.counts.sum()),
        warnings=assessment.warnings,
    )


def summarise(
    request: pb.LandcoverServiceSummariseRequest, query: Context
) -> pb.LandcoverServiceSummariseResponse:
    cover = query.load(request.land_cover, hold_cover)
    grid = cover.raster.grid
    names: list[str] = []
    shapes: list[shapely.Geometry] = []
    if request.HasField("areas"):
        area_names, polygons = query.load(request.areas, read_areas, grid.crs)
        names.extend(area_names)
        shapes.extend(polygons)

    count = len(names) + len(request.outlines)
    if not 0 < count <= MAX_AREAS:
        error = LimitError if count else InputError
        raise error(f"Give from 1 to {MAX_AREAS:,} areas or outlines.")
    for outline in request.outlines:
        if len(outline.points) < 3:
            raise InputError("An outline needs three points or more.")
        lonlat = np.array([(point.lon, point.lat) for point in outline.points])
        names.append(outline.name)
        shapes.append(shapely.Polygon(project(lonlat, WGS84, grid.crs)))

    areas = shapely.make_valid(shapes)
    response = pb.LandcoverServiceSummariseResponse(land_cover_id=request.land_cover.file)
    for number, pixels in enumerate(cover.count_pixels(areas)):
        cells = areas[number].area / abs(grid.transform.determinant)
        summary = response.areas.add(
            name=names[number] or str(number + 1),
            mapped_ha=pixels.sum() * grid.cell_m2 / _M2_PER_HA,
            area_ha=cells * grid.cell_m2 / _M2_PER_HA,
        )
        if pixels.any():
            summary.shares.update(dict(zip(cover.legend.names, pixels / pixels.sum(), strict=True)))
    return response


def _classify_table(model: LandCoverModel, source: Source, job: Job) -> ClassifyResponse:
    table, accuracy = classify_table(model, source)
    write = write_vectors if isinstance(table, gpd.GeoDataFrame) else write_table
    novel_share = table["unlike"].mean()
    return ClassifyResponse(
        table=job.keep(write(table, job.folder / "table")),
        legend=model.legend.code_by_name(),
        mean_confidence=table["confidence"].mean(),
        unlike_share=novel_share,
        accuracy=accuracy,
        warnings=warn_of_novelty(novel_share),
    )


def _classify_image(
    request: ClassifyRequest, model: LandCoverModel, settings: ImageSettings, job: Job
) -> ClassifyResponse:
    uncertain_count = request.uncertain_count or _DEFAULT_UNCERTAIN_COUNT
    tile_px = -(-(request.tile_px or TILE_PX) // ALIGN_PX) * ALIGN_PX
    paths = {}
    with open_mosaic(job.input(request.image)) as image:
        if request.HasField("window"):
            windows = [_requested_window(request.window, image)]
            grid = image.grid.part(windows[0])
        else:
            settings.require_suitable(image)
            windows = image.windows(tile_px)
            grid = image.grid

        if len(windows) == 1:
            tile = Tile.read(image, windows[0], settings)
            parts = writing.map_one_tile(model, tile, uncertain_count, request.write_objects)
        else:
            children = _run_child_jobs(request, image, windows, len(settings.bands), job)
            parts = _read_parts(children, model.legend, job)
        if not request.HasField("window"):
            paths["preview"] = writing.write_preview(image, settings, job.folder / "preview.tif")
        written, totals = writing.write_map(parts, grid, model.legend, uncertain_count, job.folder)

    pixels = max(totals.by_class.sum(), 1)
    cautions = []
    if not is_same_resolution(grid.cell_m, settings.cell_m):
        cautions.append(
            f"Its cells are {grid.cell_m:g} m, but the model learnt from {settings.cell_m:g} m. "
            "Resample it."
        )
    outputs: dict[str, Any] = {name: job.keep(path) for name, path in (paths | written).items()}
    area_ha = totals.by_class * grid.cell_m2 / _M2_PER_HA
    return ClassifyResponse(
        **outputs,
        legend=model.legend.code_by_name(),
        area_ha=dict(zip(model.legend.names, area_ha, strict=True)),
        pixels=int(totals.by_class.sum()),
        mean_confidence=totals.confidence / pixels,
        unlike_share=totals.novel / pixels,
        warnings=cautions + warn_of_novelty(totals.novel / pixels),
    )


def _run_child_jobs(
    request: ClassifyRequest, image: Mosaic, windows: list[Window], bands: int, job: Job
) -> dict[Window, ClassifyResponse]:
    """Classifies each window that has data in a job of its own."""
    if len(windows) > MAX_TILES:
        raise LimitError(
            f"An image may make {MAX_TILES:,} tiles, not {len(windows):,}. Give a greater tile_px."
        )

    # The handler runs again once the children have ended, and need not cut the image again.
    tile_ids = json.loads(job.restore() or "[]")
    if not tile_ids:
        for window in windows:
            job.progress(len(tile_ids) / len(windows), "Cutting")
            path = writing.write_tile_image(image, window, bands, job.folder / "tile.tif")
            tile_ids.append(job.keep(path).id if path else None)
        job.save(json.dumps(tile_ids).encode())

    requests = {}
    for window, tile_id in zip(windows, tile_ids, strict=True):
        if tile_id is None:
            continue
        core = inside(window, with_margin(image.grid, window))
        child = clone(request)
        child.image.CopyFrom(common_pb2.Source(file=tile_id))
        child.window.row = core.row_off
        child.window.column = core.col_off
        child.window.rows = core.height
        child.window.columns = core.width
        requests[window] = child
    return dict(zip(requests, job.map(list(requests.values())), strict=True))


def _read_parts(
    children: dict[Window, ClassifyResponse], legend: Legend, job: Job
) -> Iterator[writing.MapPart]:
    """Reads the children's outputs, one child at a time."""

    def read_band(artifact: common_pb2.Artifact) -> Any:
        with rasterio.open(job.input(common_pb2.Source(file=artifact.id)).path) as file:
            return file.read(1)

    def read_layer(artifact: common_pb2.Artifact) -> gpd.GeoDataFrame:
        path = job.input(common_pb2.Source(file=artifact.id)).path
        # GDAL would warn that the file has no extension.
        with warnings.catch_warnings(action="ignore"):
            return gpd.read_file(path, use_arrow=True)

    for window, child in children.items():
        if not child.pixels:
            continue
        codes = read_band(child.land_cover)
        totals = PixelTotals(
            by_class=np.bincount(codes.ravel(), minlength=256)[legend.codes].astype(float),
            confidence=child.mean_confidence * child.pixels,
            novel=child.unlike_share * child.pixels,
        )
        yield writing.MapPart(
            window=window,
            codes=codes,
            confidence_pct=read_band(child.confidence),
            totals=totals,
            uncertain=read_layer(child.uncertain),
            objects=read_layer(child.objects) if child.HasField("objects") else None,
        )


def _requested_window(wanted: pb.PixelWindow, image: Mosaic) -> Window:
    if max(wanted.rows, wanted.columns) > MAX_WINDOW_PX:
        raise LimitError(f"A window may be {MAX_WINDOW_PX:,} pixels wide and high.")
    rows, columns = image.grid.shape
    if wanted.row + wanted.rows > rows or wanted.column + wanted.columns > columns:
        raise InputError(
            f"window goes past the image, which has {rows} rows and {columns} columns."
        )
    return Window(wanted.column, wanted.row, wanted.columns, wanted.rows)


def _refuse_for_table(request: Any, *keys: str) -> None:
    for field, _ in request.ListFields():
        if field.name in keys:
            raise InputError(f"{field.name} is for images, and has no use with a table. Remove it.")


def _keep_scores(
    confusion: ConfusionMatrix, tables: dict[str, pd.DataFrame], job: Job
) -> dict[str, Any]:
    """Stores some tables and the confusion matrix. Gives them and its scores, by their fields."""
    fields: dict[str, Any] = confusion.scores()
    for name, table in (tables | {"confusion": confusion.table()}).items():
        fields[name] = job.keep(write_table(table.round(6), job.folder / name))
    return fields
