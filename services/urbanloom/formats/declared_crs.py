"""The coordinate reference system that a source declares."""

from typing import Any

from pyproj import CRS
from pyproj.exceptions import CRSError

from urbanloom.formats.source import Source


def crs_of(source: Source, own: Any) -> CRS:
    """The source's `crs` key, else the file's own."""
    source.use("crs")
    if not source.crs and own is None:
        raise source.error(
            'it does not say what its coordinates mean. Give its crs, such as crs = "EPSG:27700".'
        )
    try:
        crs = CRS.from_user_input(source.crs or own)
    except CRSError as error:
        raise source.error(
            f"'{source.crs or own}' is not a known crs. Give a code such as EPSG:27700."
        ) from error
    if not (crs.is_geographic or crs.is_projected):
        raise source.error(
            f'its crs ({crs.name}) has no place on Earth. Give one, such as crs = "EPSG:27700".'
        )
    return crs.to_2d()
