"""The files of a Landsat scene: its metadata and its bands."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats, Ints
from urbanloom.formats.files import DataFile, Kind, pick
from urbanloom.formats.rasters.mosaic import open_mosaic
from urbanloom.formats.rasters.reading import each_band
from urbanloom.formats.source import Source
from urbanloom.spatial.grids import Grid

_METADATA_SUFFIX = "_MTL.TXT"


class BandNames(NamedTuple):
    """What one mission calls the bands that a retrieval needs."""

    thermal: str
    red: str
    near_infrared: str
    official_temperature: str


_BANDS_BY_MISSION = {
    "5": BandNames("6", "3", "4", "ST_B6"),
    "7": BandNames("6_VCID_1", "3", "4", "ST_B6"),
    "8": BandNames("10", "4", "5", "ST_B10"),
    "9": BandNames("10", "4", "5", "ST_B10"),
}


@dataclass(frozen=True)
class LandsatProduct:
    """One scene among the files of a source.

    Attributes:
        source: The folder or archive.
        stem: What the names of the scene's files start with.
        files: All the files of the source, by name.
        metadata: The values in the scene's MTL.txt.
    """

    source: Source
    stem: str
    files: dict[str, DataFile]
    metadata: dict[str, str]

    @property
    def mission(self) -> str:
        """The satellite's number, such as "8" for LANDSAT_8."""
        return self.metadata.get("SPACECRAFT_ID", "")[-1:]

    @property
    def bands(self) -> BandNames:
        return _BANDS_BY_MISSION[self.mission]

    @property
    def is_level_2(self) -> bool:
        return self.metadata.get("PROCESSING_LEVEL", "").startswith("L2")

    @cached_property
    def grid(self) -> Grid:
        """The grid of the thermal band."""
        if not self.is_level_2:
            band = self.bands.thermal
        elif self.find("ST_TRAD"):
            band = "ST_TRAD"
        else:
            band = self.bands.official_temperature
        with open_mosaic(*self._file(band)) as mosaic:
            return mosaic.grid

    def number(self, key: str) -> float:
        """A number that the metadata must give."""
        value = pd.to_numeric(self.metadata.get(key, ""), errors="coerce")
        if not np.isfinite(value):
            raise self.source.error(f"its metadata (MTL) give no number for {key}.")
        return float(value)

    def find(self, band: str) -> str | None:
        """Find a band's file by the end of its name, since the metadata's names are often stale."""
        pattern = re.compile(rf"{re.escape(self.stem)}_(B|band)?{band}\.tiff?", re.IGNORECASE)
        for name, data in self.files.items():
            if data.kind == Kind.GEOTIFF and pattern.fullmatch(PurePosixPath(name).name):
                return name
        return None

    def counts(self, band: str) -> Floats:
        """A band's values as stored. The metadata give their scale, even if the file does too."""
        with open_mosaic(*self._file(band)) as mosaic:
            if mosaic.grid != self.grid:
                raise mosaic.source.error(
                    "it is on another grid than the thermal band. Crop all bands alike."
                )
            mosaic.require_one_band()
            unscaled = replace(mosaic.main, scales=[1], offsets=[0])
            (counts,) = each_band(replace(mosaic, main=unscaled))
        return counts

    def bits(self, band: str, if_blank: int) -> Ints:
        """The values of a quality band."""
        return np.nan_to_num(self.counts(band), nan=if_blank).astype(np.uint16)

    def scaled(self, band: str, quantity: str) -> Floats:
        """A band as RADIANCE, REFLECTANCE or TEMPERATURE. The scene's border, of 0, becomes NaN."""
        counts = self.counts(band)
        gain = self.number(f"{quantity}_MULT_BAND_{band}")
        offset = self.number(f"{quantity}_ADD_BAND_{band}")
        return np.where(counts > 0, counts * gain + offset, np.nan)

    def _file(self, band: str) -> tuple[Source, DataFile]:
        name = self.find(band)
        if not name:
            raise self.source.error(f"it lacks the band {band} of {self.stem}.")
        self.source.use("crs", "missing")
        file = Source(self.source.path, name, crs=self.source.crs, missing=self.source.missing)
        return file, replace(self.files[name], layer="")


def is_metadata(name: str) -> bool:
    """Whether a file's name is that of a Landsat scene's metadata."""
    return name.upper().endswith(_METADATA_SUFFIX)


def open_product(source: Source, files: dict[str, DataFile]) -> LandsatProduct:
    """Open the only scene among some files, or the one that the source's layer picks."""
    metadata_by_stem = {}
    for name in filter(is_metadata, files):
        stem = PurePosixPath(name).name[: -len(_METADATA_SUFFIX)]
        metadata_by_stem[stem] = files[name]

    stem = pick(source, source.layer, metadata_by_stem, "layer")
    metadata = parse_metadata(metadata_by_stem[stem].path.read_text("latin-1"))
    product = LandsatProduct(source, stem, files, metadata)
    if product.mission not in _BANDS_BY_MISSION:
        raise source.error("it is not from Landsat 5, 7, 8 or 9.")
    return product


def parse_metadata(text: str) -> dict[str, str]:
    """An MTL file's values. The first of a key wins: a second is that of the product's parent."""
    pairs = re.findall(r'(\w+)[ \t]*=[ \t]*"?([^"\r\n]*)', text)
    return {key: value.strip() for key, value in reversed(pairs)}
