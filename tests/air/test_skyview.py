import numpy as np
import pytest

from urbanloom.spatial.sky_view import flat_sky_view, sky_view


def plain(heights, cell_m, row, column):
    cosines = []
    for angle in np.radians(np.arange(0, 360, 5)):
        steps = {
            (round(round(r * np.sin(angle), 9)), round(round(r * np.cos(angle), 9)))
            for r in range(1, 225 // cell_m + 1)
        }
        seen = [
            (i, j)
            for i, j in steps
            if 0 <= row + i < heights.shape[0] and 0 <= column + j < heights.shape[1]
        ]
        rises = [
            np.arctan2(heights[row + i, column + j] - heights[row, column], cell_m * np.hypot(i, j))
            for i, j in seen
        ]
        cosines.append(np.cos(max([0, *rises])))
    return np.mean(cosines)


@pytest.mark.parametrize("cell_m", [5, 15])
def test_both_kernels_match_a_plain_search(cell_m):
    random = np.random.default_rng(0)
    raised = random.random((70, 90)) < 0.02
    heights = raised * random.uniform(5, 60, raised.shape) + random.uniform(0, 2, raised.shape)
    real, flat = sky_view(heights, cell_m), flat_sky_view(raised, cell_m)
    for row, column in [(0, 0), (35, 45), (69, 20), tuple(np.argwhere(raised)[5])]:
        assert real[row, column] == pytest.approx(plain(heights, cell_m, row, column), abs=1e-5)
        assert flat[row, column] == pytest.approx(
            plain(100.0 * raised, cell_m, row, column), abs=0.002
        )
