"""The thread pools of numerical libraries."""

import os

from threadpoolctl import threadpool_limits


def use_one_thread() -> None:
    """Limit BLAS and OpenMP to one thread, in a worker whose matrices are small.

    Threads that wait for a busy core are many times slower than one alone.
    """
    threadpool_limits(1)
    # These reach the libraries that load later.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
