"""Ridge regression whose penalty is chosen by leave-one-out cross-validation."""

import numpy as np

from urbanloom.arrays import Floats

_PENALTIES = np.logspace(-6, 1, 15)
_SECONDARY_WEIGHTS = (0, 0.1, 0.3, 1, 3)  # The scale of the other terms against the main ones.


def fit_ridge(design: Floats, targets: Floats, main_count: int, radial_count: int) -> Floats:
    """Fit each target with the penalty and the weighting of terms that predict it best.

    With the singular value decomposition X = U S Vᵀ and a penalty λ, the coefficients are
    V diag(s / (s² + λ)) Uᵀ y. The hat matrix is H = U diag(s² / (s² + λ)) Uᵀ, and leaving row i
    out would give the residual (y - H y)[i] / (1 - H[i, i]), so no refit is needed.

    Args:
        design: The terms X, with shape (rows, terms).
        targets: The values y, with shape (rows, targets).
        main_count: How many of the first terms are the main ones. The others are tried at
            several weights, including 0.
        radial_count: How many of the last terms are radial basis functions. These share one
            scale, so that a function with few rows near it is not inflated.

    Returns:
        The coefficients, with shape (terms, targets).
    """
    norms = np.linalg.norm(design, axis=0)
    norms[-radial_count:] = norms[-radial_count:].max()
    norms[norms == 0] = np.inf
    is_main = np.arange(len(norms)) < main_count

    least_loss = np.full(targets.shape[1], np.inf)
    coefficients = np.zeros((len(norms), targets.shape[1]))
    for secondary_weight in _SECONDARY_WEIGHTS:
        scale = np.where(is_main, 1, secondary_weight) / norms
        u, singular, v_transposed = np.linalg.svd(design * scale, full_matrices=False)
        projected = u.T @ targets

        for penalty in _PENALTIES:
            shrinkage = singular**2 / (singular**2 + penalty)
            fitted = u @ (shrinkage[:, None] * projected)
            leverage = u**2 @ shrinkage
            loss = np.square((targets - fitted) / (1 - leverage)[:, None]).sum(axis=0)

            is_better = loss < least_loss
            gain = singular / (singular**2 + penalty)
            solution = v_transposed.T @ (gain[:, None] * projected[:, is_better])
            least_loss[is_better] = loss[is_better]
            coefficients[:, is_better] = solution * scale[:, None]
    return coefficients
