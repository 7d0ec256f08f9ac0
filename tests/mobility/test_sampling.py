"""Weighted random draws."""

import numpy as np

from urbanloom.mobility.demand.sampling import draw_columns, draw_within


def test_columns_are_drawn_as_members_of_groups_are():
    rng = np.random.default_rng(0)
    matrix = rng.random((40, 30)) * (rng.random((40, 30)) < 0.3)
    matrix[7] = 0
    rows = rng.choice(np.flatnonzero(matrix.any(axis=1)), 5000)

    columns = draw_columns(matrix, rows, np.random.default_rng(1))

    row_of_cell = np.repeat(np.arange(40), 30)
    cells = draw_within(row_of_cell, matrix.ravel(), rows, np.random.default_rng(1))
    assert (columns == cells % 30).all()
    assert (matrix[rows, columns] > 0).all()
