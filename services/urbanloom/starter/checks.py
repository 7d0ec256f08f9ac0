"""What would stop a study, as far as its files show without running it."""

from dataclasses import replace
from pathlib import Path

from urbanloom.client.files import Upload
from urbanloom.errors import UrbanloomError
from urbanloom.formats.files import Kind, open_all
from urbanloom.formats.rasters.mosaic import mosaic_of
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import features_of, has_places
from urbanloom.formats.tables.reading import TABLE_KINDS, read_table
from urbanloom.runtime.context import local_source
from urbanloom.schema.messages import find, unpack
from urbanloom.schema.wiring import input_paths
from urbanloom.v1 import common_pb2
from urbanloom.v1.catalog_pb2 import Study

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".gpkg", ".geojson", ".shp")


def problems_of(study: Study, folder: Path) -> list[str]:
    problems, paths, seen = [], set(input_paths(study)), set()
    for step in study.steps:
        for source in find(unpack(step.request), common_pb2.Source):
            if (
                source.file in paths
                and (key := source.SerializeToString(deterministic=True)) not in seen
            ):
                seen.add(key)
                try:
                    _try_reading(local_source(source, folder / Path(source.file).expanduser()))
                except UrbanloomError as error:
                    problems.append(f"steps.{step.name}: {error}")
    return problems


def _try_reading(source: Source) -> None:
    Upload.of(source.path)
    with open_all(source) as files:
        kinds = [data.kind for data in files.values()]
        if kinds == [Kind.GEOTIFF]:
            mosaic_of(replace(source, layer=""), files)
        tables = [
            name
            for name, data in files.items()
            if data.kind in TABLE_KINDS and any(own in name.lower() for own in _TABLE_SUFFIXES)
        ]
    # A folder of several is a model, a scenario or tiles, which only its service can judge.
    if len(tables) == 1 and not source.path.is_dir() and has_places(table := read_table(source)):
        features_of(table)
