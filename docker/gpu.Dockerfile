# Build from the repository's root: docker build -f docker/gpu.Dockerfile -t quadtext:gpu .
# BASE is as for the CPU. CUDA's libraries come as wheels, and the driver comes from the host.
ARG BASE=python:3.14-slim
# The back end to install and serve with: tensorrt or cuda.
ARG BACKEND=tensorrt

FROM ${BASE} AS build
ARG BACKEND
WORKDIR /opt/source
COPY pyproject.toml constraints.txt README.md NOTICES.md ./
COPY licenses licenses
COPY engine engine
COPY service service
RUN python3 -m venv /opt/quadtext \
    && /opt/quadtext/bin/pip install --no-cache-dir -c constraints.txt ".[${BACKEND}]"

FROM ${BASE}
ARG BACKEND
COPY --from=build /opt/quadtext /opt/quadtext
COPY NOTICES.md constraints.txt /usr/share/doc/quadtext/
COPY licenses /usr/share/doc/quadtext/licenses
RUN install -d -o 10001 -g 10001 -m 700 /var/cache/quadtext
# The root is read-only, so the driver and PyTorch keep their caches beside the engines.
ENV PATH=/opt/quadtext/bin:$PATH QUADTEXT_HOST=0.0.0.0 QUADTEXT_PORT=8000 QUADTEXT_BACKEND=${BACKEND} \
    HOME=/var/cache/quadtext USER=quadtext QUADTEXT_ENGINE_CACHE=/var/cache/quadtext/engines
# The NVIDIA Container Toolkit reads the first two. Some clusters mount the driver at the third.
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64
USER 10001:10001
VOLUME /var/cache/quadtext
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=20m \
    CMD ["python", "-m", "quadtext_service.healthcheck"]
ENTRYPOINT ["quadtext"]
CMD ["serve"]
