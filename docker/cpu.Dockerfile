# Build from the repository's root: docker build -f docker/cpu.Dockerfile -t quadtext:cpu .
# BASE is any Linux image with glibc, Python 3.14 as python3, and its venv module.
ARG BASE=python:3.14-slim

FROM ${BASE} AS build
WORKDIR /opt/source
COPY pyproject.toml constraints.txt README.md NOTICES.md ./
COPY licenses licenses
COPY engine engine
COPY service service
RUN python3 -m venv /opt/quadtext \
    && /opt/quadtext/bin/pip install --no-cache-dir -c constraints.txt .

FROM ${BASE}
COPY --from=build /opt/quadtext /opt/quadtext
COPY NOTICES.md constraints.txt /usr/share/doc/quadtext/
COPY licenses /usr/share/doc/quadtext/licenses
ENV PATH=/opt/quadtext/bin:$PATH QUADTEXT_HOST=0.0.0.0 QUADTEXT_PORT=8000 QUADTEXT_BACKEND=cpu
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=20s \
    CMD ["python", "-m", "quadtext_service.healthcheck"]
ENTRYPOINT ["quadtext"]
CMD ["serve"]
