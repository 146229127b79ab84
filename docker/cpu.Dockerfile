# Build from the repository's root: docker build -f docker/cpu.Dockerfile -t quadtext:cpu .
FROM python:3.12-slim AS build
WORKDIR /opt/source
COPY pyproject.toml README.md ./
COPY engine engine
COPY service service
RUN python -m venv /opt/quadtext && /opt/quadtext/bin/pip install --no-cache-dir .

FROM python:3.12-slim
COPY --from=build /opt/quadtext /opt/quadtext
ENV PATH=/opt/quadtext/bin:$PATH QUADTEXT_HOST=0.0.0.0 QUADTEXT_PORT=8000 QUADTEXT_BACKEND=cpu
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=20s \
    CMD ["python", "-m", "quadtext_service.healthcheck"]
ENTRYPOINT ["quadtext"]
CMD ["serve"]
