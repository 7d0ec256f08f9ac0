"""Surface temperature from Landsat 5 to 9, at Level 1 or 2."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.errors import InputError
from urbanloom.formats.files import DataFile, Kind, pick
from urbanloom.formats.rasters.mosaic import open_mosaic
from urbanloom.formats.rasters.reading import each_band
from urbanloom.formats.source import Source
from urbanloom.spatial.grids import Grid
from urbanloom.thermal.surface import quality, radiation
from urbanloom.thermal.surface.scene import Scene

# The thermal, red and near-infrared bands.
_TM = ("6", "3", "4")
_ETM = ("6_VCID_1", "3", "4")
_TIRS = ("10", "4", "5")
_BANDS = {"5": _TM, "7": _ETM, "8": _TIRS, "9": _TIRS}
_OLD_CONSTANTS = {"5": (607.76, 1260.56), "7": (666.09, 1282.71)}  # Older metadata lack K1 and K2.
_LEVEL_2_SCALES = {
    "ST_TRAD": 1e-3,
    "ST_EMIS": 1e-4,
    "ST_ATRAN": 1e-4,
    "ST_URAD": 1e-3,
    "ST_DRAD": 1e-3,
}


@dataclass(frozen=True)
class _Product:
    source: Source
    stem: str
    files: dict[str, DataFile]
    metadata: dict[str, str]

    @property
    def mission(self) -> str:
        return self.metadata.get("SPACECRAFT_ID", "")[-1:]

    @property
    def is_level_2(self) -> bool:
        return self.metadata.get("PROCESSING_LEVEL", "").startswith("L2")

    @property
    def official_band(self) -> str:
        return f"ST_B{_BANDS[self.mission][0].partition('_')[0]}"

    @cached_property
    def grid(self) -> Grid:
        """That of the thermal band."""
        if not self.is_level_2:
            return self._grid_of(_BANDS[self.mission][0])
        return self._grid_of("ST_TRAD" if self.find("ST_TRAD") else self.official_band)

    def number(self, key: str) -> float:
        if not np.isfinite(value := pd.to_numeric(self.metadata.get(key, ""), errors="coerce")):
            raise self.source.error(f"its metadata (MTL) give no number for {key}.")
        return float(value)

    def find(self, band: str) -> str | None:
        """By the end of its name, since the metadata's names are often out of date."""
        pattern = re.compile(rf"{re.escape(self.stem)}_(B|band)?{band}\.tiff?", re.IGNORECASE)
        for name, data in self.files.items():
            if data.kind == Kind.GEOTIFF and pattern.fullmatch(PurePosixPath(name).name):
                return name
        return None

    def counts(self, band: str) -> Floats:
        """As they are stored: the metadata give their scale, whether or not the file does too."""
        with open_mosaic(*self._file(band)) as mosaic:
            if mosaic.grid != self.grid:
                raise mosaic.source.error(
                    "it is on another grid than the thermal band. Crop all bands alike.",
                )
            mosaic.require_one_band()
            (counts,) = each_band(
                replace(mosaic, main=replace(mosaic.main, scales=[1], offsets=[0])),
            )
        return counts

    def bits(self, band: str, if_blank: int) -> Ints:
        return np.nan_to_num(self.counts(band), nan=if_blank).astype(np.uint16)

    def scaled(self, band: str, quantity: str) -> Floats:
        """A count of 0 is the scene's border."""
        counts = self.counts(band)
        gain = self.number(f"{quantity}_MULT_BAND_{band}")
        offset = self.number(f"{quantity}_ADD_BAND_{band}")
        return np.where(counts > 0, counts * gain + offset, np.nan)

    def _grid_of(self, band: str) -> Grid:
        with open_mosaic(*self._file(band)) as mosaic:
            return mosaic.grid

    def _file(self, band: str) -> tuple[Source, DataFile]:
        name = self.find(band)
        if not name:
            raise self.source.error(f"it lacks the band {band} of {self.stem}.")
        self.source.use("crs", "missing")
        bare = Source(self.source.path, name, crs=self.source.crs, missing=self.source.missing)
        return bare, replace(self.files[name], layer="")


def retrieve_landsat(
    source: Source,
    files: dict[str, DataFile],
    atmosphere: tuple[float, float, float] | None,
) -> Scene:
    """`atmosphere` is the transmittance, and the air's radiance up and down."""
    described = [name for name in files if name.upper().endswith("_MTL.TXT")]
    stems = {PurePosixPath(name).name[: -len("_MTL.TXT")]: files[name] for name in described}
    stem = pick(source, source.layer, stems, "layer")
    product = _Product(source, stem, files, parse_metadata(stems[stem].path.read_text("latin-1")))
    if product.mission not in _BANDS:
        raise source.error("it is not from Landsat 5, 7, 8 or 9.")
    if product.is_level_2 and atmosphere:
        raise InputError("A Level 2 scene brings its own atmosphere. Leave atmosphere out.")
    kelvin, warnings = _level_2(product) if product.is_level_2 else _level_1(product, atmosphere)

    masked_shares = _mask(kelvin, product)
    cloud_share = None
    if quality.CLOUD in masked_shares:
        cloud_share = sum(masked_shares.get(name, 0) for name in quality.CLOUDY)
    else:
        warnings.append("The scene has no quality band, so clouds are not masked.")
    if masked_shares.get(quality.SATURATED):
        warnings.append("Some pixels are hotter than the sensor can measure, and are left out.")
    return Scene(
        product.grid,
        kelvin,
        is_surface=product.is_level_2 or bool(atmosphere),
        sensor=f"Landsat {product.mission}",
        date=product.metadata.get("DATE_ACQUIRED", ""),
        cloud_share=cloud_share,
        warnings=warnings,
        masked_shares={reason: share for reason, share in masked_shares.items() if share},
    )


def parse_metadata(text: str) -> dict[str, str]:
    """An MTL file's values. Of two with one key, the second is that of the product's parent."""
    pairs = re.findall(r'(\w+)[ \t]*=[ \t]*"?([^"\r\n]*)', text)
    return {key: value.strip() for key, value in reversed(pairs)}


def _level_1(
    product: _Product,
    atmosphere: tuple[float, float, float] | None,
) -> tuple[Floats, list[str]]:
    thermal, red, near = _BANDS[product.mission]
    radiance = product.scaled(thermal, "RADIANCE")
    if not atmosphere:
        warning = (
            "With no atmosphere this is a brightness temperature, "
            "which can be over 10 K colder than the surface. "
            "Give atmosphere, or use the Level 2 product."
        )
        return _kelvin(product, radiance), [warning]
    emissivity = radiation.emissivity(
        product.scaled(red, "REFLECTANCE"),
        product.scaled(near, "REFLECTANCE"),
    )
    return _kelvin(
        product,
        radiation.surface_radiance(radiance, emissivity, *np.array(atmosphere, np.float32)),
    ), []


def _level_2(product: _Product) -> tuple[Floats, list[str]]:
    if not all(map(product.find, _LEVEL_2_SCALES)) and product.find(product.official_band):
        band = product.official_band
        warning = f"The scene lacks its radiance or atmosphere, so this is the USGS's own {band}."
        return product.scaled(band, "TEMPERATURE"), [warning]
    terms = (product.counts(band) * scale for band, scale in _LEVEL_2_SCALES.items())
    with np.errstate(divide="ignore", invalid="ignore"):
        radiance = radiation.surface_radiance(
            *(np.where(term >= 0, term, np.nan) for term in terms),
        )
    return _kelvin(product, radiance), []


def _kelvin(product: _Product, radiance: Floats) -> Floats:
    keys = [f"K{number}_CONSTANT_BAND_{_BANDS[product.mission][0]}" for number in (1, 2)]
    if keys[0] not in product.metadata and product.mission in _OLD_CONSTANTS:
        return radiation.brightness(radiance, *_OLD_CONSTANTS[product.mission])
    return radiation.brightness(radiance, *map(product.number, keys))


def _mask(kelvin: Floats, product: _Product) -> dict[str, float]:
    """Blanks the flagged pixels, and gives the share of the scene that each reason took first."""
    pixels = max(int(np.isfinite(kelvin).sum()), 1)
    shares: dict[str, float] = {}
    for reason, is_flagged in _flags(product):
        taken = int(np.isfinite(kelvin[is_flagged]).sum())
        shares[reason] = shares.get(reason, 0) + taken / pixels
        kelvin[is_flagged] = np.nan
    return shares


def _flags(product: _Product) -> Iterator[tuple[str, Bools]]:
    if band := next(filter(product.find, ("QA_PIXEL", "QA")), None):
        is_numbered = "COLLECTION_NUMBER" in product.metadata
        collection = int(product.number("COLLECTION_NUMBER")) if is_numbered else 0
        yield from quality.flags(product.bits(band, if_blank=1), collection).items()
    if product.find("QA_RADSAT"):
        yield from quality.saturation_flags(
            product.bits("QA_RADSAT", if_blank=0),
            product.mission,
        ).items()
    thermal = _BANDS[product.mission][0]
    if not product.is_level_2 and (key := f"QUANTIZE_CAL_MAX_BAND_{thermal}") in product.metadata:
        yield quality.SATURATED, product.counts(thermal) >= product.number(key)
