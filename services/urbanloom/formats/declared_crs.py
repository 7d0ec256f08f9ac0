"""The coordinate reference system that a source declares."""

from typing import Any

from pyproj import CRS
from pyproj.exceptions import CRSError

from urbanloom.formats.source import Source


def crs_of(source: Source, stated: Any) -> CRS:
    """The horizontal CRS of a source: that of its key `crs`, or else the one that the file states.

    Args:
        source: The input.
        stated: The file's CRS in any form that pyproj reads, or None if it states none.
    """
    source.use("crs")
    if not source.crs and stated is None:
        raise source.error(
            'it does not say what its coordinates mean. Give its crs, such as crs = "EPSG:27700".'
        )

    wanted = source.crs or stated
    try:
        crs = CRS.from_user_input(wanted)
    except CRSError as error:
        problem = f"'{wanted}' is not a known crs. Give a code such as EPSG:27700."
        raise source.error(problem) from error
    if not (crs.is_geographic or crs.is_projected):
        raise source.error(
            f'its crs ({crs.name}) has no place on Earth. Give one, such as crs = "EPSG:27700".'
        )
    return crs.to_2d()
