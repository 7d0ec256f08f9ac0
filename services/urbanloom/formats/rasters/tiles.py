"""One file of a raster, and the one rule for its no-data, scale and unit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from affine import Affine
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.windows import Window

from urbanloom.arrays import Bools, Floats
from urbanloom.formats.files import DataFile, Kind
from urbanloom.formats.rasters.files import height_unit, open_raster, raster_crs, without_text
from urbanloom.formats.source import Source
from urbanloom.formats.tables.spelling import numbers_with
from urbanloom.formats.unit_names import pollutant_in, standard_name
from urbanloom.formats.units import Quantity, convert, declared_quantity
from urbanloom.spatial.grids import Grid

_FLOAT32 = np.finfo(np.float32)
_BLACK_AND_WHITE = (0, 255, 65535)


@dataclass(frozen=True)
class Reading:
    """What a raster's values are meant to be."""

    quantity: Quantity | None = None  # By default, that of the input's declared unit.
    # Refuses or blanks undeclared codes for no data, before a scale can disguise them.
    screen: Callable[[Floats, Source], Floats] | None = None


@dataclass(frozen=True, eq=False)
class Tile:
    """The header of one raster file."""

    source: Source
    data: DataFile
    reading: Reading
    grid: Grid
    bands: Mapping[int, str]  # The number and the name of each band to read.
    units: Mapping[int, str]
    scales: Sequence[float]
    offsets: Sequence[float]
    alpha: int  # The band that is a mask, or 0.
    has_mask: bool
    dtypes: Sequence[str]
    in_strips: bool  # Whether the file keeps whole rows together.
    tags: Mapping[str, str]

    @classmethod
    def of(
        cls,
        source: Source,
        data: DataFile,
        reading: Reading,
        alpha: int | None = None,
    ) -> "Tile":
        """Reads only the header, except of an XYZ grid, which has none."""
        if data.kind == Kind.XYZ:
            data = without_text(source, data)
        with open_raster(source, data) as dataset:
            crs = raster_crs(source, data, dataset)
            transform = dataset.transform
            if crs.is_geographic and transform.c >= 180:  # Its longitudes run from 0 to 360.
                transform = Affine.translation(-360, 0) @ transform
            if (source.band or 0) > dataset.count:
                raise source.error(
                    f"it has {dataset.count} bands, so band cannot be {source.band}.",
                )
            if alpha is None:
                alpha = _alpha(dataset)
            numbers = [source.band] if source.band else [n for n in dataset.indexes if n != alpha]
            names = _band_names(dataset)
            units = _band_units(dataset)
            quantity = reading.quantity or declared_quantity(source)
            if quantity and quantity.unit == "m" and not all(map(standard_name, units)):
                units = [_unit_of_heights(source, data, dataset)] * dataset.count

            _, block_width = dataset.block_shapes[0]
            return cls(
                source=source,
                data=data,
                reading=reading,
                grid=Grid(transform, crs, dataset.shape),
                bands={number: names[number - 1] for number in numbers},
                units={number: units[number - 1] for number in numbers},
                scales=dataset.scales,
                offsets=dataset.offsets,
                alpha=alpha,
                has_mask=dataset.mask_flag_enums[0] == [MaskFlags.per_dataset],
                dtypes=dataset.dtypes,
                in_strips=block_width == dataset.width,
                tags=dataset.tags(),
            )

    def open(self) -> Any:
        return open_raster(self.source, self._readable)

    def read(
        self,
        dataset: Any,
        bands: Sequence[int],
        window: Window,
        shape: Sequence[int],
    ) -> Floats:
        """Read bands from the open file, with their scale, offset and unit applied.

        Args:
            dataset: What `open` yields.
            bands: Their numbers, from 1.
            window: In the file's cells.
            shape: The rows and columns to read the window as.

        Returns:
            Shape (bands, rows, columns). A cell without data in one band is NaN in all.
        """
        size = (len(bands), *shape)
        values: Floats = dataset.read(
            list(bands),
            window=window,
            out_shape=size,
            out_dtype=np.float32,
        )
        values[:, self._blank(dataset, values, window)] = np.nan
        for band, layer in zip(bands, values, strict=True):
            if self.reading.screen:
                layer[:] = self.reading.screen(layer, self.source)
            factor = self.scales[band - 1] * self.source.scale
            offset = self.offsets[band - 1] * self.source.scale
            if (factor, offset) != (1, 0):
                layer *= factor
                layer += offset
            pollutant = pollutant_in(self.bands[band], self.data.layer)
            layer[:] = convert(
                self.source,
                layer,
                self.reading.quantity,
                self.units[band],
                pollutant=pollutant,
            )
        return values

    def _blank(self, dataset: Any, stored: Floats, window: Window) -> Bools:
        blank = np.asarray(~np.isfinite(stored).all(axis=0))
        codes = missing_values(self.source)
        if dataset.nodata is not None:
            codes.append(dataset.nodata)
        for code in codes:
            is_code = stored == np.float32(np.clip(code, _FLOAT32.min, _FLOAT32.max))
            # Black and white are real in one band of several, and so is a height of 0.
            blank |= is_code.all(axis=0) if code in _BLACK_AND_WHITE else is_code.any(axis=0)
        if self.alpha:
            blank |= dataset.read(self.alpha, window=window, out_shape=blank.shape) == 0
        elif self.has_mask:
            blank |= dataset.read_masks(1, window=window, out_shape=blank.shape) == 0
        return blank

    @cached_property
    def _readable(self) -> DataFile:
        return without_text(self.source, self.data)


def missing_values(source: Source) -> list[float]:
    """The numbers among the values of the source's key `missing`."""
    if not source.missing:
        return []
    return list(numbers_with(".", pd.Series(list(source.missing), dtype="str")).dropna())


def _unit_of_heights(source: Source, data: DataFile, dataset: Any) -> str:
    unit = height_unit(source, data, dataset)
    across = raster_crs(source, data, dataset).axis_info[0].unit_name
    if not unit and "foot" in across and not source.unit and source.scale == 1:
        raise source.error(
            "its coordinates are in feet, and it does not say whether its heights are too. "
            'Give unit = "ft" or unit = "m".',
        )
    return unit


def _alpha(dataset: Any) -> int:
    """The band that is a mask, or 0.

    GDAL marks any fourth band as alpha, even infrared. A real mask is mostly clear or opaque.
    """
    if ColorInterp.alpha not in dataset.colorinterp:
        return 0
    band: int = dataset.colorinterp.index(ColorInterp.alpha) + 1
    thumbnail = [min(side, 256) for side in dataset.shape]
    first, sample = dataset.read([1, band], out_shape=(2, *thumbnail))
    is_quantity = ~np.isin(sample, _BLACK_AND_WHITE)
    is_shown = (first > 0) & (first != 255) & (sample > 0)
    return 0 if is_quantity.sum() > 0.1 * is_shown.sum() else band


def _band_names(dataset: Any) -> list[str]:
    names = []
    for description, colour in zip(dataset.descriptions, dataset.colorinterp, strict=True):
        is_light = colour.name in ("red", "green", "blue", "nir")
        names.append(description or (colour.name if is_light else ""))
    return names


def _band_units(dataset: Any) -> list[str]:
    """Many programs leave the band's own unit blank, and write a tag."""
    units = []
    for band, unit in zip(dataset.indexes, dataset.units, strict=True):
        if not unit:
            stated = dataset.tags() | dataset.tags(band)
            tags = {key.lower(): text for key, text in stated.items()}
            unit = tags.get("units") or tags.get("unit", "")
        units.append(unit)
    return units
