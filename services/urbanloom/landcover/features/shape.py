"""The shape of a region, from the ellipse that has the same second moments."""

import numpy as np

from urbanloom.arrays import Floats
from urbanloom.landcover.features.zonal import ShapeSums

# The variance of a position within one pixel.
_PIXEL_VARIANCE = 1 / 12


def ellipse_features(area: Floats, sums: ShapeSums) -> dict[str, Floats]:
    """Describes each region by the eigenvalues λ₁ ≥ λ₂ of the covariance of its pixels' positions.

    Args:
        area: Each region's area in pixels.
        sums: The sums of its pixels' positions.

    Returns:
        elongation, ln(λ₁ / λ₂) / 2, which is the logarithm of the ratio of the axes; and
        ellipse_fill, area / (4π √(λ₁ λ₂)), which is 1 for an ellipse.
    """
    mean_row = sums.row / area
    mean_column = sums.column / area
    row_variance = sums.row_squared / area - mean_row**2 + _PIXEL_VARIANCE
    column_variance = sums.column_squared / area - mean_column**2 + _PIXEL_VARIANCE
    covariance = sums.row_by_column / area - mean_row * mean_column

    # The two eigenvalues lie half_gap above and below their mean.
    mean = (row_variance + column_variance) / 2
    half_gap = np.hypot((row_variance - column_variance) / 2, covariance)
    return {
        "elongation": np.log((mean + half_gap) / (mean - half_gap)) / 2,
        "ellipse_fill": area / (4 * np.pi * np.sqrt(mean**2 - half_gap**2)),
    }
