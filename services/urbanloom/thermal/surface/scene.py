"""What is retrieved from a satellite's scene."""

from dataclasses import dataclass, field

from urbanloom.arrays import Floats
from urbanloom.formats.units import conversion
from urbanloom.spatial.grids import Grid


@dataclass(frozen=True)
class Scene:
    """A map of temperature as a satellite saw it.

    Attributes:
        grid: Where the pixels lie.
        kelvin: The temperature, with NaN where a pixel is masked.
        is_surface: If not, it is a brightness temperature, which the air makes too cold.
        sensor: Such as "Landsat 8".
        date: Such as "2019-07-24". It is empty if the scene does not say.
        cloud_share: Of cloud, cirrus and their shadow. It is None if the scene does not say.
        vapour: From MODIS, the column of water in g/cm².
        warnings: What a user should know of it.
        masked_shares: The share of the scene that is left out for each reason.
    """

    grid: Grid
    kelvin: Floats
    is_surface: bool
    sensor: str
    date: str
    cloud_share: float | None
    vapour: Floats | None = None
    warnings: list[str] = field(default_factory=list)
    masked_shares: dict[str, float] = field(default_factory=dict)

    @property
    def celsius(self) -> Floats:
        _, offset = conversion("K", "°C")
        return self.kelvin + offset
