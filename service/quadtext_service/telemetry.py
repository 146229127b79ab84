"""JSON logs and Prometheus metrics. Neither holds an image, its text, a file name or a query."""

import logging
import sys

import structlog
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector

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


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.build = Info("quadtext", "The version and back end", registry=registry)
        self.requests = Counter(
            "quadtext_requests", "Requests answered", ["route", "status"], registry=registry
        )
        self.request_seconds = Histogram(
            "quadtext_request_seconds",
            "Time to answer",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.stage_seconds = Histogram(
            "quadtext_stage_seconds",
            "Time that a page spent in each stage",
            ["stage"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.queue_seconds = Histogram(
            "quadtext_queue_wait_seconds", "Wait for a batch", buckets=_SECONDS, registry=registry
        )
        self.batch_size = Histogram(
            "quadtext_batch_size",
            "Pages in a batch",
            buckets=(1, 2, 4, 8, 16, 32, 64),
            registry=registry,
        )
        self.queue_depth = Gauge("quadtext_queue_depth", "Pages waiting", registry=registry)
        self.admitted = Gauge("quadtext_admitted_requests", "Requests under way", registry=registry)
        self.capacity = Gauge(
            "quadtext_max_requests", "The most that are admitted", registry=registry
        )
        self.drops = Counter("quadtext_drops", "Requests given up", ["reason"], registry=registry)
        for reason in (
            "queue_full",
            "upload_budget",
            "draining",
            "deadline",
            "stalled",
            "disconnect",
        ):
            self.drops.labels(reason)
