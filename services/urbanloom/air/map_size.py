"""The limit on the size of a map of pollution or noise."""

from urbanloom.errors import LimitError
from urbanloom.spatial.grids import Grid

MAX_CELLS = 400_000_000


def require_mappable(grid: Grid) -> None:
    """Refuses a grid with too many cells, before any work is done on it."""
    if grid.size > MAX_CELLS:
        raise LimitError(
            f"A map may have {MAX_CELLS:,} cells, not {grid.size:,}. Give larger cells or an area."
        )
