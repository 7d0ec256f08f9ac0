"""What is retrieved from a satellite's scene."""

from dataclasses import dataclass, field

from urbanloom.arrays import Floats
from urbanloom.formats.units import conversion
from urbanloom.spatial.grids import Grid


@dataclass(frozen=True)
class Scene:
    grid: Grid
    kelvin: Floats  # NaN where a pixel is masked.
    is_surface: (
        bool  # Or else a brightness temperature, which the air makes several degrees too cold.
    )
    sensor: str
    date: str
    cloud_share: float | None
    vapour: Floats | None = None
    warnings: list[str] = field(default_factory=list)
    masked_shares: dict[str, float] = field(default_factory=dict)  # Of the scene, by reason.

    @property
    def celsius(self) -> Floats:
        return self.kelvin + conversion("K", "°C")[1]
