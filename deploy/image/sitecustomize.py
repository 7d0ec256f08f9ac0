"""Python runs this as it starts in an image, since a Dockerfile's ENV cannot depend on the machine.

Kernels are compiled for any processor of the last ten years, and not for the builder's.
"""

import os

processor = "x86-64-v3" if os.uname().machine == "x86_64" else "generic"
os.environ.setdefault("NUMBA_CPU_NAME", processor)
os.environ.setdefault("NUMBA_CPU_FEATURES", "")
