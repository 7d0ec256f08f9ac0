# An image for each service, built from the repository's root:
#   docker build -f deploy/Dockerfile --build-arg EXTRA=air -t urbanloom-air .
# Add --target gpu for thermal on CUDA, or --target matsim for mobility with Java.
FROM python:3.11-slim-bookworm AS package
ENV PATH=/app/bin:$PATH PIP_NO_CACHE_DIR=1 HOME=/tmp URBANLOOM_HOME=/tmp/home URBANLOOM_KERNELS=/tmp/kernels
ENV ORT_DISABLE_TELEMETRY=1
# Kernels are compiled for any processor of the last ten years, and not for the builder's.
ENV NUMBA_CPU_NAME=x86-64-v3 NUMBA_CPU_FEATURES=""
COPY pyproject.toml README.md /source/
COPY services /source/services
# Numba knows a source file by its time, which a layer keeps only to the second.
RUN python -m venv /app && pip install --upgrade pip && pip wheel --no-deps --wheel-dir /wheel /source \
 && pip install --no-deps /wheel/*.whl && find /app/lib -path '*/urbanloom/*.py' -exec touch -d 2000-01-01 {} + \
 && python -c "import tomllib; print(*tomllib.load(open('/source/pyproject.toml', 'rb'))['dependency-groups']['pinned'], sep='\n')" > /pins.txt

FROM package AS compiled
RUN apt-get update && apt-get install -y --no-install-recommends nats-server
RUN pip install --constraint /pins.txt "$(echo /wheel/*.whl)[all]" && urbanloom demo --out /tmp/demo

FROM package AS installed
ARG EXTRA
RUN pip install --constraint /pins.txt "$(echo /wheel/*.whl)[${EXTRA}]"
COPY --from=compiled /tmp/kernels /app/kernels
ENTRYPOINT ["urbanloom"]

FROM installed AS gpu
# The two builds of onnxruntime cannot be installed together.
RUN pip uninstall -y onnxruntime && pip install "onnxruntime-gpu[cuda,cudnn]"
USER 10001

FROM installed AS matsim
RUN apt-get update && apt-get install -y --no-install-recommends default-jre-headless && rm -r /var/lib/apt/lists
# Mount your MATSim jar here.
ENV URBANLOOM_MATSIM_JAR=/matsim/matsim.jar
USER 10001

FROM installed AS service
USER 10001
