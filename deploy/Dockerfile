# An image for each service, built from the repository's root. docs/deployment.md has the commands.
#   docker build -f deploy/Dockerfile --build-arg EXTRA=air -t urbanloom-air:0.2.0 .
# The target gpu is thermal on CUDA, and the target matsim is mobility with Java.
FROM python:3.11-slim-trixie AS libraries
# The wheels of rasterio and osmium need libexpat, and do not bring it.
RUN apt-get update \
 && apt-get install -y --no-install-recommends libexpat1 \
 && rm -r /var/lib/apt/lists/*
# The image has no bytecode for the standard library, and a read-only root could not keep any.
RUN python -m compileall -q -x 'site-packages|lib2to3' /usr/local/lib/python3.11
ENV PATH=/app/bin:$PATH PIP_NO_CACHE_DIR=1 ORT_DISABLE_TELEMETRY=1
# A pod can write only to /tmp. Without TMPDIR, GDAL spills large files into the working folder.
ENV HOME=/tmp TMPDIR=/tmp URBANLOOM_HOME=/tmp/home URBANLOOM_KERNELS=/tmp/kernels
WORKDIR /tmp

# The libraries come before the source, so that an edit installs none of them again.
# Every image has this stage's layers, so a node holds them once.
COPY pyproject.toml /source/
COPY deploy/image/install-libraries /usr/local/bin/
RUN python -m venv /app \
 && pip install pip==26.3.1 \
 && install-libraries catalog,report
COPY deploy/image/sitecustomize.py /app/lib/python3.11/site-packages/

FROM libraries AS compiled
RUN apt-get update && apt-get install -y --no-install-recommends nats-server
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN install-libraries all
COPY README.md /source/
COPY services /source/services
RUN pip install --no-deps --prefix /package /source && cp -r /package/. /app/
RUN urbanloom demo --out /tmp/demo && cp -r /tmp/kernels /package/kernels

FROM libraries AS gpu
# PyPI's torch is the build for CUDA. The two builds of onnxruntime cannot be installed together.
RUN install-libraries thermal \
 && pip uninstall -y onnxruntime \
 && pip install --constraint /source/pins.txt "onnxruntime-gpu[cuda,cudnn]"
COPY --from=compiled /package /app
USER 10001
ENTRYPOINT ["urbanloom"]

FROM libraries AS matsim
# MATSim 2026 needs Java 25, which runs older releases too.
RUN apt-get update \
 && apt-get install -y --no-install-recommends openjdk-25-jre-headless \
 && rm -r /var/lib/apt/lists/*
RUN install-libraries mobility
COPY --from=compiled /package /app
ENV URBANLOOM_MATSIM_JAR=/matsim/matsim.jar
USER 10001
ENTRYPOINT ["urbanloom"]

FROM libraries AS service
ARG EXTRA
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN install-libraries "${EXTRA:?Name the service, as in --build-arg EXTRA=air}"
COPY --from=compiled /package /app
USER 10001
ENTRYPOINT ["urbanloom"]
