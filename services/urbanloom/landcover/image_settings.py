"""All that decides an image's objects and their features.

The settings are fixed before any tile is cut, and a model carries them to every image that it maps.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from urbanloom.arrays import Floats
from urbanloom.errors import InputError, some
from urbanloom.formats.rasters.mosaic import Mosaic
from urbanloom.landcover.segmentation.hierarchy import default_scale

VISIBLE = ("red", "green", "blue")
INFRARED = "infrared"
HEIGHT = "height"
_BAND_SYNONYMS = {
    "r": "red",
    "g": "green",
    "b": "blue",
    "ndsm": HEIGHT,
    "chm": HEIGHT,
    **dict.fromkeys(("nir", "ir", "near infrared", "near-infrared", "near_infrared"), INFRARED),
}
# What bands are taken for when a file does not name them, by how many it has.
_DEFAULT_BANDS = {1: ("grey",), 3: VISIBLE, 4: (*VISIBLE, INFRARED)}

_SAMPLE_COUNT = 16
_SAMPLE_PX = 256
_PIXEL_STRIDE = 7
_REFERENCE_PERCENTILE = 99
# An image that is darker or brighter than this, beside the training images, has another bit depth.
_MIN_BRIGHTNESS_RATIO = 1 / 12
_MAX_BRIGHTNESS_RATIO = 3
# The reference level of heights is about this, if the tallest things are trees and houses.
_REFERENCE_HEIGHT_M = 14
_HEIGHT_WEIGHT = 0.15
_CHROMA_WEIGHT = 3


@dataclass(frozen=True)
class ImageSettings:
    """How images are read, segmented and measured.

    Attributes:
        bands: What the first bands of an image are.
        stated_bands: What the first training image called them, which the user may have overruled.
        reference_levels: What counts as bright, or as tall, in each band, in the image's own unit.
        cell_m: The width of a pixel.
        features: "context", or "thesis" for those of Zambelli (2015).
        scale: The highest cost at which superpixels merge into an object.
        principal_component: The first one of the spectral bands, as weights that sum to 1.
    """

    bands: list[str]
    stated_bands: list[str]
    reference_levels: list[float]
    cell_m: float
    features: str
    scale: float = 0
    principal_component: Sequence[float] = ()

    @property
    def spectral_bands(self) -> list[int]:
        """The positions of all bands but that of heights."""
        return [number for number, name in enumerate(self.bands) if name != HEIGHT]

    def normalised(self, image: Floats) -> Floats:
        """Scales an image (bands, rows, columns) from 0 to about 1, whatever its bit depth."""
        levels = np.array(self.reference_levels, np.float32)
        return np.asarray(np.maximum(image / levels[:, None, None], 0))

    def height_m(self, normalised: Floats) -> Floats:
        """Gives the heights of a normalised image in roughly metres, whatever their unit was."""
        return np.asarray(_REFERENCE_HEIGHT_M * normalised[self.bands.index(HEIGHT)])

    def colours(self, image: Floats) -> Floats:
        """Works out the colours that segmentation compares.

        Each is the square root of a normalised band. Its departure from the mean of the bands
        counts treble, since shade changes hue least.

        Args:
            image: As it was read, (bands, rows, columns).

        Returns:
            The colours, (rows, columns, bands), with any heights as the last band.
        """
        normalised = self.normalised(image)
        spectral = np.sqrt(normalised[self.spectral_bands])
        planes = list(_CHROMA_WEIGHT * spectral - (_CHROMA_WEIGHT - 1) * spectral.mean(axis=0))
        if HEIGHT in self.bands:
            planes.append(_HEIGHT_WEIGHT * np.log1p(self.height_m(normalised) / 2))
        return np.stack(planes, axis=-1)

    def require_suitable(self, image: Mosaic) -> None:
        """Refuses an image whose bands or bit depth are plainly not those of these settings."""
        _require_band_count(image, self.bands)
        stated = _stated_bands(image, len(self.bands))
        is_out_of_order = any(
            name in self.bands and name != wanted
            for name, wanted in zip(stated, self.bands, strict=True)
        )
        if is_out_of_order and stated != self.stated_bands:
            raise image.source.error(
                f"its bands are {some(stated, 20)}, "
                f"but they must be in the order {some(self.bands, 20)}."
            )

        levels = _reference_levels(_sample_windows(image, len(self.bands)))
        ratio = float(np.mean((levels / self.reference_levels)[self.spectral_bands]))
        if not _MIN_BRIGHTNESS_RATIO < ratio < _MAX_BRIGHTNESS_RATIO:
            raise image.source.error(
                f"its values are {ratio:.3g} times those of the training images. "
                f"If it has another bit depth, give about scale = {1 / ratio:.3g}."
            )


def choose_settings(
    images: Sequence[Mosaic], bands: Sequence[str] = (), features: str = "context", scale: float = 0
) -> ImageSettings:
    """Fixes the settings from samples of some images.

    Args:
        images: They must share their bands, bit depth and cell size.
        bands: What their first bands are. By default the first image says.
        features: "context" or "thesis".
        scale: The scale of segmentation, or 0 to choose one from the samples.

    Returns:
        The settings.
    """
    first = images[0]
    names = [_band_name(name) for name in bands] or _default_bands(first)
    if len(set(names)) < len(names) or not all(names) or names == [HEIGHT]:
        raise InputError(
            "bands must each have a name of their own, and one must be light, "
            f"not {some(names, 20)}."
        )
    if features == "thesis" and not set(VISIBLE) <= set(names):
        raise InputError("The thesis's features need the bands red, green and blue.")
    for image in images:
        _require_band_count(image, names)
        if not is_same_resolution(image.grid.cell_m, first.grid.cell_m):
            raise image.source.error(
                f"its cells are {image.grid.cell_m:g} m, but those of {first.source.name} are "
                f"{first.grid.cell_m:g} m. Resample one of them."
            )

    samples = []
    samples_each = -(-_SAMPLE_COUNT // len(images))
    for image in images:
        samples += _sample_windows(image, len(names), samples_each)
    settings = ImageSettings(
        bands=names,
        stated_bands=_stated_bands(first, len(names)),
        reference_levels=_reference_levels(samples).tolist(),
        cell_m=first.grid.cell_m,
        features=features,
    )
    if len(images) > 1:
        for image in images:
            settings.require_suitable(image)

    return replace(
        settings,
        scale=scale or default_scale([settings.colours(sample) for sample in samples]),
        principal_component=_first_principal_component(samples, settings),
    )


def is_same_resolution(cell_m: float, other_cell_m: float) -> bool:
    """Whether two sizes of pixel are near enough for one model."""
    return 0.8 < cell_m / other_cell_m < 1.25


def _band_name(name: str) -> str:
    name = name.strip().lower()
    return _BAND_SYNONYMS.get(name, name)


def _stated_bands(image: Mosaic, count: int) -> list[str]:
    return [_band_name(name) for name in image.bands[:count]]


def _default_bands(image: Mosaic) -> list[str]:
    count = len(image.bands)
    defaults = _DEFAULT_BANDS.get(count, [""] * count)
    stated = _stated_bands(image, count)
    names = [name or default for name, default in zip(stated, defaults, strict=True)]
    if not all(names):
        raise image.source.error(
            f"it does not say what its {count} bands are. "
            'Give bands, such as ["red", "green", "blue", "infrared", "height"].'
        )
    return names


def _require_band_count(image: Mosaic, names: list[str]) -> None:
    if len(image.bands) < len(names):
        raise image.source.error(
            f"it has {len(image.bands)} bands, but {some(names, 20)} are needed."
        )


def _sample_windows(image: Mosaic, bands: int, count: int = _SAMPLE_COUNT) -> list[Floats]:
    """Reads windows that have data, from all over the image."""
    windows = image.windows(_SAMPLE_PX)
    samples = []
    for number in np.random.default_rng(0).permutation(len(windows)):
        sample = image.read(windows[number], bands)
        if not np.isnan(sample[0]).all():
            samples.append(sample)
        if len(samples) == count:
            break
    if not samples:
        raise image.source.error("no pixel of it has data.")
    return samples


def _sample_pixels(samples: list[Floats]) -> Floats:
    """Some of the pixels that have data, (bands, pixels)."""
    with_data = [sample[:, ~np.isnan(sample[0])] for sample in samples]
    return np.concatenate([pixels[:, ::_PIXEL_STRIDE] for pixels in with_data], axis=1)


def _reference_levels(samples: list[Floats]) -> Floats:
    levels = np.percentile(_sample_pixels(samples).astype(float), _REFERENCE_PERCENTILE, axis=1)
    return np.where(levels > 0, levels, 1)


def _first_principal_component(samples: list[Floats], settings: ImageSettings) -> list[float]:
    pixels = _sample_pixels([settings.normalised(sample) for sample in samples])
    covariance = np.atleast_2d(np.cov(pixels[settings.spectral_bands], bias=True))
    # The eigenvalues come in rising order, so the last vector is the first component.
    loadings = np.abs(np.linalg.eigh(covariance).eigenvectors[:, -1])
    return list((loadings / loadings.sum()).round(6).tolist())
