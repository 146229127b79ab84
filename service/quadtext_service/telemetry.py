"""JSON logs and Prometheus metrics. Neither holds an image, its text, a file name or a query."""

import logging
import os
import sys
import warnings
from functools import partial

import structlog
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.multiprocess import MultiProcessCollector

SHARED_METRICS = "PROMETHEUS_MULTIPROC_DIR"
_DROPS = (
    *("queue_full", "upload_budget", "draining", "deadline", "too_long", "stalled", "disconnect"),
    *("unsent_request", "unread_reply", "connection_limit"),
)
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


def configure_logs(level: str) -> None:
    """One JSON object a line on standard error, from this service and from its libraries."""
    steps: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso"),
        structlog.processors.format_exc_info,
    ]
    renderer = structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[*steps, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(renderer, foreign_pre_chain=steps))
    # Libraries' debug logs quote parts of uploads.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    # Pillow warns of flaws in uploads, and may quote them.
    warnings.filterwarnings("ignore", module=r"PIL\.")


class Metrics:
    """Where several processes serve, each writes to files, and any of them reports the sums."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        counter = partial(Counter, namespace="quadtext", registry=registry)
        gauge = partial(Gauge, namespace="quadtext", registry=registry, multiprocess_mode="sum")
        histogram = partial(Histogram, namespace="quadtext", registry=registry, buckets=_SECONDS)
        labels = ["version", "backend", "device", "precision"]
        self.info = gauge("info", "The version and back end", labels, multiprocess_mode="max")
        self.backend_failed = gauge(
            "backend_failed", "1 if `auto` passed it over", ["backend"], multiprocess_mode="max"
        )
        self.requests = counter("requests", "Requests answered", ["route", "status"])
        self.request_seconds = histogram("request_seconds", "Time to answer", ["route"])
        self.stage_seconds = histogram("stage_seconds", "A page's time in each stage", ["stage"])
        self.queue_seconds = histogram("queue_wait_seconds", "Wait for a batch")
        self.batch_size = histogram("batch_size", "Pages in a batch", buckets=(1, 2, 4, 8, 16, 32))
        self.queue_depth = gauge("queue_depth", "Pages and requests that wait for any resource")
        self.waiting_seconds = counter("waiting_seconds", "The sum of those waits")
        self.admitted = gauge("admitted_requests", "Requests under way")
        self.capacity = gauge("max_requests", "The most that are admitted")
        self.drops = counter("drops", "Requests and connections given up", ["reason"])
        for reason in _DROPS:
            self.drops.labels(reason)
        if SHARED_METRICS in os.environ:
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]

    def text(self) -> bytes:
        return generate_latest(self._registry)
