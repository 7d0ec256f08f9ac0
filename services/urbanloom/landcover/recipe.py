"""All that decides an image's objects and features. It is fixed before any tile is cut, and a model carries it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from urbanloom.arrays import Floats
from urbanloom.errors import InputError, some
from urbanloom.formats.rasters.mosaic import Mosaic
from urbanloom.landcover.segmentation import typical_cost

VISIBLE, INFRARED, HEIGHT = ("red", "green", "blue"), "infrared", "height"
_SYNONYMS = {"r": "red", "g": "green", "b": "blue", "ndsm": HEIGHT, "chm": HEIGHT} | dict.fromkeys(
    ("nir", "ir", "near infrared", "near-infrared", "near_infrared"), INFRARED
)
_SAMPLES, _SAMPLE_PX = 16, 256
_DARKEST, _BRIGHTEST = 1 / 12, 3
_HEIGHT_STEPS, _HEIGHT_WEIGHT, _CHROMA_WEIGHT = 14, 0.15, 3


@dataclass(frozen=True)
class Recipe:
    bands: list[str]
    stated: list[
        str
    ]  # What the first training image called them, which the user may have overruled.
    levels: list[float]  # What counts as bright, or as tall, in each band.
    cell_m: float
    features: str
    scale: float = 0
    component: Sequence[
        float
    ] = ()  # The first principal one of the bands of light, for the thesis's textures.

    @property
    def light(self) -> list[int]:
        return [number for number, name in enumerate(self.bands) if name != HEIGHT]

    def levelled(self, image: Floats) -> Floats:
        """From 0 to about 1, whatever the bit depth."""
        return np.asarray(np.maximum(image / np.array(self.levels, np.float32)[:, None, None], 0))

    def height(self, levelled: Floats) -> Floats:
        """In about metres, if the tallest things are trees and houses."""
        return np.asarray(_HEIGHT_STEPS * levelled[self.bands.index(HEIGHT)])

    def colours(self, image: Floats) -> Floats:
        """What segmentation compares, as rows by columns by bands. Hue counts treble, since shade changes it least."""
        levelled = self.levelled(image)
        light = np.sqrt(levelled[self.light])
        planes = list(_CHROMA_WEIGHT * light - (_CHROMA_WEIGHT - 1) * light.mean(axis=0))
        if HEIGHT in self.bands:
            planes.append(_HEIGHT_WEIGHT * np.log1p(self.height(levelled) / 2))
        return np.stack(planes, axis=-1)

    def require_fit(self, image: Mosaic) -> None:
        """Refuse an image whose bands or bit depth are plainly others."""
        _require_bands(image, self.bands)
        stated = [_known(name) for name in image.bands[: len(self.bands)]]
        if (
            any(
                own in self.bands and own != wanted
                for own, wanted in zip(stated, self.bands, strict=True)
            )
            and stated != self.stated
        ):
            raise image.source.error(
                f"its bands are {some(stated, 20)}, but they must be in the order {some(self.bands, 20)}."
            )
        ratio = float(
            np.mean((_levels(_samples(image, len(self.bands))) / self.levels)[self.light])
        )
        if not _DARKEST < ratio < _BRIGHTEST:
            raise image.source.error(
                f"its values are {ratio:.3g} times those of the training images. If it has another bit depth, give "
                f"about scale = {1 / ratio:.3g}."
            )


def make_recipe(
    images: Sequence[Mosaic], bands: Sequence[str] = (), features: str = "context", scale: float = 0
) -> Recipe:
    names = [_known(name) for name in bands] or _own_bands(images[0])
    if len(set(names)) < len(names) or not all(names) or names == [HEIGHT]:
        raise InputError(
            f"bands must each have a name of their own, and one must be light, not {some(names, 20)}."
        )
    if features == "thesis" and not set(VISIBLE) <= set(names):
        raise InputError("The thesis's features need the bands red, green and blue.")
    for image in images:
        _require_bands(image, names)
        if not 0.8 < image.grid.cell_m / images[0].grid.cell_m < 1.25:
            raise image.source.error(
                f"its cells are {image.grid.cell_m:g} m, but those of {images[0].source.name} are "
                f"{images[0].grid.cell_m:g} m. Resample one of them."
            )
    samples = [
        sample
        for image in images
        for sample in _samples(image, len(names), -(-_SAMPLES // len(images)))
    ]
    recipe = Recipe(
        names,
        [_known(name) for name in images[0].bands[: len(names)]],
        _levels(samples).tolist(),
        images[0].grid.cell_m,
        features,
    )
    for image in images if len(images) > 1 else ():
        recipe.require_fit(image)
    light = _pixels([recipe.levelled(sample) for sample in samples])[recipe.light]
    component = np.abs(np.linalg.eigh(np.atleast_2d(np.cov(light, bias=True)))[1][:, -1])
    scale = scale or typical_cost([recipe.colours(sample) for sample in samples])
    return replace(recipe, scale=scale, component=(component / component.sum()).round(6).tolist())


def _known(name: str) -> str:
    return _SYNONYMS.get(name.strip().lower(), name.strip().lower())


def _require_bands(image: Mosaic, names: list[str]) -> None:
    if len(image.bands) < len(names):
        raise image.source.error(
            f"it has {len(image.bands)} bands, but {some(names, 20)} are needed."
        )


def _own_bands(image: Mosaic) -> list[str]:
    usual = (
        (*VISIBLE, INFRARED) if len(image.bands) in (3, 4) else ("grey",) * (len(image.bands) == 1)
    )
    names = [
        _known(name) or (usual[number] if usual else "") for number, name in enumerate(image.bands)
    ]
    if not all(names):
        raise image.source.error(
            f'it does not say what its {len(names)} bands are. Give bands, such as ["red", "green", "blue", '
            '"infrared", "height"].'
        )
    return names


def _samples(image: Mosaic, bands: int, count: int = _SAMPLES) -> list[Floats]:
    """Windows that have data, from all over the image."""
    windows, found = image.windows(_SAMPLE_PX), list[Floats]()
    for number in np.random.default_rng(0).permutation(len(windows)):
        if not np.isnan((sample := image.read(windows[number], bands))[0]).all():
            found.append(sample)
        if len(found) == count:
            break
    if not found:
        raise image.source.error("no pixel of it has data.")
    return found


def _pixels(samples: list[Floats]) -> Floats:
    return np.concatenate([sample[:, ~np.isnan(sample[0])][:, ::7] for sample in samples], axis=1)


def _levels(samples: list[Floats]) -> Floats:
    levels = np.percentile(_pixels(samples).astype(float), 99, axis=1)
    return np.where(levels > 0, levels, 1)
