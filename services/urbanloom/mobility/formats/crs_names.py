"""The names that MATSim has for coordinate systems."""

import re
from dataclasses import replace

from pyproj import CRS

from urbanloom.formats.declared_crs import crs_of
from urbanloom.formats.source import Source

CRS_ATTRIBUTE = "coordinateReferenceSystem"
_ALBERS = "+proj=aea +datum=WGS84 +lat_0=0 +lon_0={} +lat_1={} +lat_2={}"
_KATECH = "+proj=tmerc +ellps=bessel +lat_0=38 +lon_0=128 +k=0.9999 +x_0=400000 +y_0=600000"
_NAMES = {
    "wgs84": "EPSG:4326",
    "ch1903_lv03": "EPSG:21781",
    "ch1903_lv03_gt": "EPSG:21781",
    "ch1903_lv03_plus": "EPSG:2056",
    "ch1903_lv03_plus_gt": "EPSG:2056",
    "dhdn_soldnerberlin": "EPSG:3068",
    "epsg5514_krovak": "EPSG:5514",
    "nad83_utm17n": "EPSG:26917",
    "wgs84_svy21": "EPSG:3414",
    "wgs84_tm": "EPSG:3414",
    "wgs84_albers": _ALBERS.format(25, 20, -23),
    "wgs84_sa_albers": _ALBERS.format(24, -18, -32),
    "pcs_itrf2000_tm_uos": _KATECH,
}


def named_crs(source: Source, name: str) -> CRS | None:
    """A coordinate system by MATSim's name or by any usual code. Atlantis is nowhere.

    An error names `source` as the file that states it.
    """
    if name.lower() in ("", "atlantis"):
        return None
    return crs_of(replace(source, crs=""), _definition(name.lower()) or name)


def require_same_crs(source: Source, name: str, network_crs: CRS | None) -> None:
    """Refuse a file that states another CRS than its network's. The source's key goes first."""
    source.use("crs")
    own = named_crs(source, source.crs or name)
    if own and network_crs and own != network_crs:
        raise source.error(
            f"it is in {own.name}, but the network is in {network_crs.name}. Project one of them.",
        )


def _definition(name: str) -> str | None:
    if utm := re.fullmatch(r"wgs84_utm(\d+)([ns])", name):
        first_code = 32600 if utm[2] == "n" else 32700
        return f"EPSG:{first_code + int(utm[1])}"
    if gauss_krueger := re.fullmatch(r"(?:dhdn_)?gk([2-5])", name):
        return f"EPSG:{31464 + int(gauss_krueger[1])}"
    # MATSim's South African zones count east and north, unlike EPSG's of the same names.
    if south_african := re.fullmatch(r"sa_lo(\d\d)", name):
        return f"+proj=tmerc +datum=WGS84 +lat_0=0 +lon_0={south_african[1]}"
    return _NAMES.get(name)
