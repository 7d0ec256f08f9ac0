"""The thread pools of numerical libraries."""

import os

from threadpoolctl import threadpool_limits


def use_one_thread() -> None:
    """For a worker with small matrices. Pools that wait for a busy core are many times slower than none."""
    threadpool_limits(1)
    os.environ.update(
        OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1"
    )  # For libraries that load later.
