# Build from the repository's root: docker build -f docker/gpu.Dockerfile -t quadtext:gpu .
FROM nvidia/cuda:13.0.2-base-ubuntu24.04 AS python
RUN apt-get update && apt-get install -y --no-install-recommends python3 python3-venv \
    && rm -rf /var/lib/apt/lists/*

FROM python AS build
WORKDIR /opt/source
COPY pyproject.toml README.md ./
COPY engine engine
COPY service service
# This PyTorch is built for CUDA 13.0, whose compiler makes PTX that driver 580 takes.
RUN python3 -m venv /opt/quadtext \
    && /opt/quadtext/bin/pip install --no-cache-dir '.[tensorrt]' 'torch==2.11.*' 'nvidia-cuda-nvrtc==13.0.*'

FROM python
COPY --from=build /opt/quadtext /opt/quadtext
RUN install -d -o 10001 -g 10001 -m 700 /var/cache/quadtext
# The root is read-only, so the driver and PyTorch keep their caches beside the engines.
ENV PATH=/opt/quadtext/bin:$PATH QUADTEXT_HOST=0.0.0.0 QUADTEXT_PORT=8000 QUADTEXT_BACKEND=tensorrt \
    HOME=/var/cache/quadtext USER=quadtext QUADTEXT_ENGINE_CACHE=/var/cache/quadtext/engines
USER 10001:10001
VOLUME /var/cache/quadtext
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=20m \
    CMD ["python", "-m", "quadtext_service.healthcheck"]
ENTRYPOINT ["quadtext"]
CMD ["serve"]
