# From the root of a checkout:
#   docker build -f deploy/Dockerfile -t bearingwatch .
#   docker build -f deploy/Dockerfile -t bearingwatch:cuda --target cuda .

FROM python:3.11-slim-bookworm AS base
RUN useradd --uid 10001 --home-dir /var/cache/bearingwatch --no-create-home bearingwatch \
    && install -d -o 10001 -g 10001 /var/cache/bearingwatch
# The one folder that may be written to, so the root file system can be read-only. Compilers keep their caches in HOME.
ENV HOME=/var/cache/bearingwatch \
    TMPDIR=/var/cache/bearingwatch
# A container's loopback cannot be reached from outside it.
ENV BEARINGWATCH_HTTP__LISTEN=0.0.0.0:9847
ENV PATH=/opt/bearingwatch/bin:$PATH
VOLUME /var/cache/bearingwatch
EXPOSE 9847
HEALTHCHECK --interval=30s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "from urllib.request import *; build_opener(ProxyHandler({})).open('http://127.0.0.1:9847/healthz')"]
ENTRYPOINT ["bearingwatch"]
CMD ["run"]

FROM python:3.11-slim-bookworm AS build-cuda
RUN python -m venv /opt/bearingwatch
COPY . /src
# PyPI's torch brings the CUDA libraries; the host supplies only the driver.
RUN /opt/bearingwatch/bin/pip install --no-cache-dir '/src[mqtt,msk]'

FROM python:3.11-slim-bookworm AS build-cpu
RUN pip install --no-cache-dir 'uv>=0.10' && python -m venv --without-pip /opt/bearingwatch
COPY . /src
RUN uv pip install --no-cache --python /opt/bearingwatch --excludes /src/deploy/left-out.txt '/src[mqtt,msk]' \
    && find /opt/bearingwatch -type d -name tests -prune -exec rm -r {} +

FROM base AS cuda
# Triton builds its kernel launcher with a C compiler at run time.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends gcc libc6-dev \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build-cuda /opt/bearingwatch /opt/bearingwatch
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001

FROM base AS cpu
COPY --from=build-cpu /opt/bearingwatch /opt/bearingwatch
# The image holds no bytecode, to stay small. The modules that are used are compiled at the first start.
ENV PYTHONPYCACHEPREFIX=/var/cache/bearingwatch/bytecode
USER 10001:10001
