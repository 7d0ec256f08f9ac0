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
    """A line for each input that cannot be read. `folder` is where the study's paths start."""
    paths = set(input_paths(study))
    tried: set[bytes] = set()
    problems = []
    for step in study.steps:
        for source in find(unpack(step.request), common_pb2.Source):
            key = source.SerializeToString(deterministic=True)
            if source.file not in paths or key in tried:
                continue
            tried.add(key)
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
        tables = [name for name, data in files.items() if _is_table(name, data.kind)]

    # A folder of several is a model, a scenario or tiles, which only its service can judge.
    if len(tables) == 1 and not source.path.is_dir():
        table = read_table(source)
        if has_places(table):
            features_of(table)


def _is_table(name: str, kind: Kind) -> bool:
    return kind in TABLE_KINDS and any(suffix in name.lower() for suffix in _TABLE_SUFFIXES)
