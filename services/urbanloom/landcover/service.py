"""The land cover service's RPCs."""

import json
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import geopandas as gpd
import numpy as np
import rasterio
import shapely
from pyproj import CRS
from rasterio.windows import Window

from urbanloom.arrays import Objects
from urbanloom.errors import InputError, LimitError
from urbanloom.formats.rasters.mosaic import Mosaic, inside, open_mosaic
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.writers import write_table, write_vectors
from urbanloom.landcover import assessment, lessons, maps, training
from urbanloom.landcover.classification import Classified, Tally, classify_table
from urbanloom.landcover.confusion import Confusion
from urbanloom.landcover.covers import hold_cover, open_cover
from urbanloom.landcover.model import Model, read_model, write_model
from urbanloom.landcover.nesting import write_segments
from urbanloom.landcover.recipe import Recipe, make_recipe
from urbanloom.landcover.segmentation import ALIGN_PX
from urbanloom.landcover.tiles import TILE_PX, Tile, with_margin
from urbanloom.runtime.context import Context, Job
from urbanloom.runtime.threads import use_one_thread
from urbanloom.schema.messages import clone, codes_of, enum_word, given
from urbanloom.spatial.crs import WGS84, project
from urbanloom.v1 import common_pb2
from urbanloom.v1 import landcover_pb2 as pb

MAX_AREAS, MAX_TILES, MAX_WINDOW_PX = 5000, 6000, 4096
_MUCH_UNLIKE = 0.25


def warm_up() -> None:
    use_one_thread()


def segment(
    request: pb.LandcoverServiceSegmentRequest, job: Job
) -> pb.LandcoverServiceSegmentResponse:
    raster, objects = (
        job.folder / "segments.tif",
        job.folder / "objects.gpkg" if request.write_objects else None,
    )
    with open_mosaic(job.input(request.image)) as image:
        recipe = make_recipe([image], **given(request, "bands", "features", "scale"))
        counts = write_segments(image, recipe, raster, objects, job.progress)
    return pb.LandcoverServiceSegmentResponse(
        segments=job.keep(raster),
        objects=job.keep(objects) if objects else None,
        scale=recipe.scale,
        counts=counts,
        bands=recipe.bands,
    )


def train(request: pb.LandcoverServiceTrainRequest, job: Job) -> pb.LandcoverServiceTrainResponse:
    if bool(request.examples) == request.HasField("table"):
        raise InputError("Give either examples or table.")
    if request.examples:
        examples = [(job.input(own.image), job.input(own.labels)) for own in request.examples]
        options = given(request, "bands", "features", "scale")
        taught = lessons.from_images(
            examples,
            codes_of(request.classes),
            request.seed,
            partial(job.progress, activity="Measuring"),
            **options,
        )
    else:
        _refuse_for_table(request, "bands", "features", "scale")
        taught = lessons.from_table(job.input(request.table), codes_of(request.classes))
    trained = training.train(
        taught,
        enum_word(request, "classifier"),
        request.seed,
        partial(job.progress, activity="Training"),
    )
    tables = {"classes": trained.confusion.by_class(), "importance": trained.importance}
    if request.compare:
        from urbanloom.landcover.comparison import compare

        tables["comparison"] = compare(
            taught, request.seed, partial(job.progress, activity="Comparing")
        )
    return pb.LandcoverServiceTrainResponse(
        model=job.keep(write_model(trained.model, job.folder / "model")),
        **_scored(trained.confusion, tables, job),
        legend=taught.legend.by_name(),
        objects=int(taught.is_original.sum()),
        feature_count=len(taught.columns),
        scale=taught.recipe.scale if taught.recipe else None,
        bands=taught.recipe.bands if taught.recipe else (),
        spatial_folds=taught.xy is not None,
        warnings=trained.warnings,
    )


def classify(
    request: pb.LandcoverServiceClassifyRequest, job: Job
) -> pb.LandcoverServiceClassifyResponse:
    model = job.load(request.model, read_model)
    if request.HasField("image") == request.HasField("table"):
        raise InputError("Give either image or table.")
    if request.HasField("table"):
        _refuse_for_table(request, "write_objects", "uncertain_count", "tile_px", "window")
        return _classify_table(model, job.input(request.table), job)
    if not (recipe := model.recipe):
        raise InputError("This model learnt from a table, so it can classify only a table.")
    with open_mosaic(job.input(request.image)) as image:
        grid, count, paths = image.grid, request.uncertain_count or 100, {}
        if request.HasField("window"):
            grid = grid.part(window := _window(request.window, image))
            parts = _own_part(model, Tile.read(image, window, recipe), count, request.write_objects)
        else:
            recipe.require_fit(image)
            if max(grid.shape) <= (side := -(-(request.tile_px or TILE_PX) // ALIGN_PX) * ALIGN_PX):
                parts = _own_part(
                    model,
                    Tile.read(image, image.windows(side)[0], recipe),
                    count,
                    request.write_objects,
                )
            else:
                parts = _children_parts(request, image, model, recipe, side, job)
            paths["preview"] = maps.write_preview(image, recipe, job.folder / "preview.tif")
        written, tally = maps.write_map(parts, grid, model.legend, count, job.folder)
    pixels, doubts = max(tally.pixels.sum(), 1), []
    if not 0.8 < grid.cell_m / recipe.cell_m < 1.25:
        doubts.append(
            f"Its cells are {grid.cell_m:g} m, but the model learnt from {recipe.cell_m:g} m. Resample it."
        )
    outputs: dict[str, Any] = {name: job.keep(path) for name, path in (paths | written).items()}
    return pb.LandcoverServiceClassifyResponse(
        **outputs,
        legend=model.legend.by_name(),
        area_ha=dict(zip(model.legend.names, tally.pixels * grid.cell_m2 / 1e4, strict=True)),
        pixels=int(tally.pixels.sum()),
        mean_confidence=tally.confidence / pixels,
        unlike_share=tally.unlike / pixels,
        warnings=doubts + _unlike(tally.unlike / pixels),
    )


def assess(
    request: pb.LandcoverServiceAssessRequest, job: Job
) -> pb.LandcoverServiceAssessResponse:
    with open_cover(job.input(request.land_cover)) as cover:
        found = assessment.assess(cover, job.input(request.labels), codes_of(request.classes))
    accuracy, half = found.accuracy
    return pb.LandcoverServiceAssessResponse(
        **_scored(found.confusion, {"classes": found.classes}, job),
        adjusted_accuracy=accuracy,
        adjusted_accuracy_low=max(accuracy - half, 0),
        adjusted_accuracy_high=min(accuracy + half, 1),
        pixels=int(found.confusion.matrix.sum()),
        warnings=found.warnings,
    )


def summarise(
    request: pb.LandcoverServiceSummariseRequest, query: Context
) -> pb.LandcoverServiceSummariseResponse:
    cover = query.load(request.land_cover, hold_cover)
    grid = cover.codes.raster.grid
    names, shapes = (
        query.load(request.areas, _read_areas, grid.crs)
        if request.HasField("areas")
        else ([], np.zeros(0, object))
    )
    if not 0 < len(names) + len(request.outlines) <= MAX_AREAS:
        raise (LimitError if names or request.outlines else InputError)(
            f"Give from 1 to {MAX_AREAS:,} areas or outlines."
        )
    if any(len(outline.points) < 3 for outline in request.outlines):
        raise InputError("An outline needs three points or more.")
    rings = [
        project(np.array([(point.lon, point.lat) for point in own.points]), WGS84, grid.crs)
        for own in request.outlines
    ]
    shapes = shapely.make_valid([*shapes, *map(shapely.Polygon, rings)])
    response = pb.LandcoverServiceSummariseResponse(land_cover_id=request.land_cover.file)
    for number, (name, shape, counts) in enumerate(
        zip(
            [*names, *(own.name for own in request.outlines)],
            shapes,
            cover.count(shapes),
            strict=True,
        ),
        1,
    ):
        response.areas.add(
            name=name or str(number),
            shares=dict(zip(cover.legend.names, counts / counts.sum(), strict=True))
            if counts.any()
            else None,
            mapped_ha=counts.sum() * grid.cell_m2 / 1e4,
            area_ha=shape.area / abs(grid.transform.determinant) * grid.cell_m2 / 1e4,
        )
    return response


def _refuse_for_table(request: Any, *keys: str) -> None:
    for field, _ in request.ListFields():
        if field.name in keys:
            raise InputError(f"{field.name} is for images, and has no use with a table. Remove it.")


def _own_part(model: Model, tile: Tile, count: int, write_objects: bool) -> Iterator[maps.Part]:
    if not tile.is_blank:
        found = Classified.of(model, tile)
        window, objects = (
            Window(0, 0, tile.core.width, tile.core.height),
            found.objects() if write_objects else None,
        )
        yield maps.Part(window, *found.bands(), found.tally(), found.uncertain(count), objects)


def _children_parts(
    request: pb.LandcoverServiceClassifyRequest,
    image: Mosaic,
    model: Model,
    recipe: Recipe,
    side: int,
    job: Job,
) -> Iterator[maps.Part]:
    if len(windows := image.windows(side)) > MAX_TILES:
        raise LimitError(
            f"An image may make {MAX_TILES:,} tiles, not {len(windows):,}. Give a greater tile_px."
        )
    # The handler runs again once the children have ended, and need not cut the image again.
    if not (cuts := json.loads(job.restore() or "[]")):
        for window in windows:
            job.progress(len(cuts) / len(windows), "Cutting")
            path = maps.cut(image, window, len(recipe.bands), job.folder / "tile.tif")
            cuts.append(path and job.keep(path).id)
        job.save(json.dumps(cuts).encode())
    children = {}
    for window, cut in zip(windows, cuts, strict=True):
        if cut:
            core, child = inside(window, with_margin(image.grid, window)), clone(request)
            child.image.CopyFrom(common_pb2.Source(file=cut))
            child.window.CopyFrom(
                pb.PixelWindow(
                    row=core.row_off, column=core.col_off, rows=core.height, columns=core.width
                )
            )
            children[window] = child
    done = zip(children, job.map(list(children.values())), strict=True)
    return (_finished_part(window, child, model, job) for window, child in done if child.pixels)


def _finished_part(
    window: Window, child: pb.LandcoverServiceClassifyResponse, model: Model, job: Job
) -> maps.Part:
    def fetched(artifact: common_pb2.Artifact) -> Source:
        return job.input(common_pb2.Source(file=artifact.id))

    def band(artifact: common_pb2.Artifact) -> Any:
        with rasterio.open(fetched(artifact).path) as file:
            return file.read(1)

    def layer(artifact: common_pb2.Artifact) -> gpd.GeoDataFrame:
        with warnings.catch_warnings(action="ignore"):  # Of the file's lack of an extension.
            return gpd.read_file(fetched(artifact).path, use_arrow=True)

    codes = band(child.land_cover)
    pixels = np.bincount(codes.ravel(), minlength=256)[model.legend.codes].astype(float)
    tally = Tally(pixels, child.mean_confidence * child.pixels, child.unlike_share * child.pixels)
    objects = layer(child.objects) if child.HasField("objects") else None
    return maps.Part(window, codes, band(child.confidence), tally, layer(child.uncertain), objects)


def _classify_table(model: Model, source: Source, job: Job) -> pb.LandcoverServiceClassifyResponse:
    table, accuracy = classify_table(model, source)
    write = write_vectors if isinstance(table, gpd.GeoDataFrame) else write_table
    return pb.LandcoverServiceClassifyResponse(
        table=job.keep(write(table, job.folder / "table")),
        legend=model.legend.by_name(),
        mean_confidence=table["confidence"].mean(),
        unlike_share=table["unlike"].mean(),
        accuracy=accuracy,
        warnings=_unlike(table["unlike"].mean()),
    )


def _window(wanted: pb.PixelWindow, image: Mosaic) -> Window:
    if max(wanted.rows, wanted.columns) > MAX_WINDOW_PX:
        raise LimitError(f"A window may be {MAX_WINDOW_PX:,} pixels wide and high.")
    if (
        wanted.row + wanted.rows > image.grid.shape[0]
        or wanted.column + wanted.columns > image.grid.shape[1]
    ):
        raise InputError(
            f"window goes past the image, which has {image.grid.shape[0]} rows and {image.grid.shape[1]} columns."
        )
    return Window(wanted.column, wanted.row, wanted.columns, wanted.rows)


def _unlike(share: float) -> list[str]:
    advice = "Label some of the uncertain objects, and train again."
    return [
        f"{share:.0%} of it is unlike what the model learnt from, so expect more errors. {advice}"
    ] * bool(share > _MUCH_UNLIKE)


def _scored(confusion: Confusion, tables: dict[str, Any], job: Job) -> dict[str, Any]:
    tables = tables | {"confusion": confusion.table()}
    return {
        name: job.keep(write_table(table.round(6), job.folder / name))
        for name, table in tables.items()
    } | confusion.scores()


def _read_areas(source: Source, crs: CRS) -> tuple[list[str], Objects]:
    features = read_features(source).require("polygons")
    column = features.table.find(source.column or "name")
    return list(features.table.text(column)) if column else [""] * len(features.table), features.to(
        crs
    )
