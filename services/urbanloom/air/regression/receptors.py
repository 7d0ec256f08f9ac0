"""Receptors: the places where children, the old or the ill stay, so that a change matters most."""

import pandas as pd
from pyproj import CRS

from urbanloom.city.places import read_points_of_interest
from urbanloom.formats.source import Source

_SENSITIVE_AMENITIES = (
    *("school", "kindergarten", "childcare"),
    *("clinic", "doctors", "hospital", "nursing_home", "social_facility"),
)


def read_receptors(source: Source, crs: CRS) -> pd.DataFrame:
    """A layer's places, or an OSM extract's sensitive ones: name, kind, x, y and osm_id."""
    return read_points_of_interest(source, _SENSITIVE_AMENITIES, crs)
