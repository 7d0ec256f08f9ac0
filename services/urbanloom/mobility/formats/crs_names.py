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
    """A coordinate system by MATSim's name or by any usual code.

    MATSim calls a made-up system Atlantis, for which this gives None. An error names `source` as
    the file that states the name.
    """
    if name.lower() in ("", "atlantis"):
        return None
    return crs_of(replace(source, crs=""), _definition(name.lower()) or name)


def require_same_crs(source: Source, name: str, network_crs: CRS | None) -> None:
    """Refuse a file that states another CRS than its network's. The source's key goes first."""
    source.use("crs")
    file_crs = named_crs(source, source.crs or name)
    if file_crs and network_crs and file_crs != network_crs:
        raise source.error(
            f"it is in {file_crs.name}, but the network is in {network_crs.name}. "
            "Project one of them."
        )


def _definition(name: str) -> str | None:
    """What one of MATSim's names, in lower case, stands for."""
    utm = re.fullmatch(r"wgs84_utm(?P<zone>\d+)(?P<hemisphere>[ns])", name)
    if utm:
        code_of_zone_0 = 32600 if utm["hemisphere"] == "n" else 32700
        return f"EPSG:{code_of_zone_0 + int(utm['zone'])}"

    gauss_krueger = re.fullmatch(r"(?:dhdn_)?gk(?P<zone>[2-5])", name)
    if gauss_krueger:
        return f"EPSG:{31464 + int(gauss_krueger['zone'])}"

    # MATSim's South African zones count east and north, unlike EPSG's of the same names.
    south_african = re.fullmatch(r"sa_lo(?P<meridian>\d\d)", name)
    if south_african:
        return f"+proj=tmerc +datum=WGS84 +lat_0=0 +lon_0={south_african['meridian']}"
    return _NAMES.get(name)
