"""Surface temperature from Landsat 5 to 9, at Level 1 or 2."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from urbanloom.errors import InputError
from urbanloom.geo.arrays import Bools, Floats
from urbanloom.geo.files import DataFile, Kind, pick
from urbanloom.geo.grids import Grid
from urbanloom.geo.rasters import Raster, read_raster
from urbanloom.geo.source import Source
from urbanloom.thermal.surface import radiation
from urbanloom.thermal.surface.scene import Scene

# The thermal, red and near-infrared bands.
_TM, _ETM, _TIRS = ("6", "3", "4"), ("6_VCID_1", "3", "4"), ("10", "4", "5")
_BANDS = {"5": _TM, "7": _ETM, "8": _TIRS, "9": _TIRS}
_OLD_CONSTANTS = {"5": (607.76, 1260.56), "7": (666.09, 1282.71)}  # Older metadata lack K1 and K2.


@dataclass(frozen=True)
class _Product:
    source: Source
    stem: str
    files: dict[str, DataFile]
    metadata: dict[str, str]

    def number(self, key: str) -> float:
        if not np.isfinite(value := pd.to_numeric(self.metadata.get(key, ""), errors="coerce")):
            raise self.source.error(f"its metadata (MTL) give no number for {key}.")
        return float(value)

    def find(self, band: str) -> Raster | None:
        """By the end of its name, since the metadata's names are often out of date."""
        pattern = rf"{re.escape(self.stem)}_(B|band)?{band}\.tiff?"
        names = (
            name
            for name, data in self.files.items()
            if data.kind == Kind.GEOTIFF and re.fullmatch(pattern, PurePosixPath(name).name, re.I)
        )
        name = next(names, None)
        return read_raster(replace(self.source, filename=name, layer=""), data=self.files[name]) if name else None

    def band(self, band: str) -> Raster:
        if not (raster := self.find(band)):
            raise self.source.error(f"it lacks the band {band} of {self.stem}.")
        return raster

    def scaled(self, band: str, quantity: str) -> Floats:
        """A count of 0 is the scene's border."""
        counts = self.band(band).values
        gain, offset = (self.number(f"{quantity}_{term}_BAND_{band}") for term in ("MULT", "ADD"))
        return np.where(counts > 0, counts * gain + offset, np.nan)


def retrieve_landsat(
    source: Source, files: dict[str, DataFile], atmosphere: tuple[float, float, float] | None
) -> Scene:
    """`atmosphere` is the transmittance, and the air's radiance up and down."""
    stems = {PurePosixPath(name).name[:-8]: data for name, data in files.items() if name.upper().endswith("_MTL.TXT")}
    stem = pick(source, source.layer, stems, "layer")
    product = _Product(source, stem, files, parse_metadata(stems[stem].path.read_text("latin-1")))
    if (mission := product.metadata.get("SPACECRAFT_ID", "")[-1:]) not in _BANDS:
        raise source.error("it is not from Landsat 5, 7, 8 or 9.")
    (thermal, red, near), warnings = _BANDS[mission], []
    has_constants = f"K1_CONSTANT_BAND_{thermal}" in product.metadata or mission not in _OLD_CONSTANTS
    k1, k2 = (
        (product.number(f"K{n}_CONSTANT_BAND_{thermal}") for n in (1, 2)) if has_constants else _OLD_CONSTANTS[mission]
    )
    if is_level_2 := product.metadata.get("PROCESSING_LEVEL", "").startswith("L2"):
        if atmosphere:
            raise InputError("A Level 2 scene brings its own atmosphere. Leave atmosphere out.")
        scales = {"TRAD": 1e-3, "EMIS": 1e-4, "ATRAN": 1e-4, "URAD": 1e-3, "DRAD": 1e-3}
        grid = Grid.of(product.band("ST_TRAD"))
        terms = (product.band(f"ST_{name}").values * scale for name, scale in scales.items())
        with np.errstate(divide="ignore", invalid="ignore"):
            radiance = radiation.surface_radiance(*(np.where(term >= 0, term, np.nan) for term in terms))
    else:
        grid, radiance = Grid.of(product.band(thermal)), product.scaled(thermal, "RADIANCE")
        if atmosphere:
            emissivity = radiation.emissivity(product.scaled(red, "REFLECTANCE"), product.scaled(near, "REFLECTANCE"))
            radiance = radiation.surface_radiance(radiance, emissivity, *np.array(atmosphere, np.float32))
        else:
            warnings.append(
                "With no atmosphere this is a brightness temperature, which can be over 10 K colder than the surface. "
                "Give atmosphere, or use the Level 2 product."
            )
    kelvin, clouded = radiation.brightness(radiance, k1, k2), _clouds(product)
    if clouded is None:
        warnings.append("The scene has no quality band, so clouds are not masked.")
    share = None if clouded is None else float(clouded[np.isfinite(kelvin)].sum() / max(np.isfinite(kelvin).sum(), 1))
    kelvin = kelvin if clouded is None else np.where(clouded, np.nan, kelvin)
    return Scene(
        grid,
        kelvin,
        is_level_2 or bool(atmosphere),
        f"Landsat {mission}",
        product.metadata.get("DATE_ACQUIRED", ""),
        share,
        None,
        warnings,
    )


def parse_metadata(text: str) -> dict[str, str]:
    """An MTL file's values. Of two with one key, the first is the product's own, and the second its parent's."""
    return {key: value.strip() for key, value in reversed(re.findall(r'(\w+)[ \t]*=[ \t]*"?([^"\r\n]*)', text))}


def _clouds(product: _Product) -> Bools | None:
    """Each collection of scenes has its own bits."""
    if not (quality := product.find("QA_PIXEL") or product.find("QA")):
        return None
    bits = np.nan_to_num(quality.values, nan=1).astype(np.int32)
    collection = int(product.number("COLLECTION_NUMBER")) if "COLLECTION_NUMBER" in product.metadata else 0
    clouded = {0: bits >> 15 & 1, 1: bits >> 4 & 1}.get(collection, ~bits >> 6 & 1)
    return np.asarray((clouded | bits & 1) > 0)
