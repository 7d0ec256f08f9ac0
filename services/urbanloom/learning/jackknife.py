"""The uncertainty of an estimate, from refits that each left out one group of the data."""

import numpy as np
from scipy.special import stdtrit

from urbanloom.arrays import Floats


def jackknife_margin(replicates: Floats) -> Floats:
    """Find half the width of an estimate's 95% interval by the delete-a-group jackknife.

    With g refits whose estimates θᵢ have the mean θ, the standard error is
    √((g - 1) / g · Σ (θᵢ - θ)²). That is more than their spread, because any two refits share
    most of their data. The margin is the standard error times Student's t for g - 1 degrees of
    freedom.

    Args:
        replicates: The estimate of each refit along the first axis. There must be two or more.

    Returns:
        The margin, in the unit and the shape of one estimate.
    """
    groups = len(replicates)
    standard_error = np.sqrt((groups - 1) * replicates.var(axis=0))
    return np.asarray(stdtrit(groups - 1, 0.975) * standard_error)
