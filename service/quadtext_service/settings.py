"""Every setting of the service. Each is read from QUADTEXT_<NAME>, unless a flag gives it."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from quadtext import self_check
from quadtext.reader import Reader
from quadtext.runtime.base import Backend
from quadtext.runtime.choice import BackendName, Precision, make_ready
from quadtext.schema import Limits

# The rest of the memory budget is kept for small pages.
LARGEST_SHARE = 0.94


def _listed(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _paths(value: object) -> object:
    """A path may have spaces in it, so only commas part these."""
    return [*filter(None, map(str.strip, value.split(",")))] if isinstance(value, str) else value


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="QUADTEXT_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    metrics_port: int | None = Field(None, ge=1, le=65535)
    model: str = "default"
    model_dir: Path | None = None
    recognizers: Annotated[list[str], NoDecode, BeforeValidator(_paths)] = []
    backend: BackendName = "auto"
    precision: Precision = "auto"
    threads: PositiveInt | None = None
    processes: PositiveInt | None = None
    engine_cache: Path | None = None

    api_keys: Annotated[list[SecretStr], NoDecode, BeforeValidator(_listed)] = []
    cors_origins: Annotated[list[str], NoDecode, BeforeValidator(_listed)] = []
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    max_connections: PositiveInt = 2000
    max_requests: PositiveInt = 64
    upload_budget_bytes: PositiveInt = 256_000_000
    memory_budget_bytes: PositiveInt = 1_900_000_000
    deadline_seconds: PositiveFloat = 60
    stall_seconds: PositiveFloat = 10
    drain_seconds: PositiveFloat = 25
    # Longer than a proxy keeps an idle connection (nginx: 60 s), so that the proxy closes it first.
    keep_alive_seconds: PositiveInt = 75

    batch_size: PositiveInt | None = None
    batch_pixels: PositiveInt = 16_000_000
    batch_window_ms: float = Field(0, ge=0)

    @field_validator("metrics_port")
    @classmethod
    def _not_the_main_port(cls, port: int | None, others: ValidationInfo) -> int | None:
        if port and port == others.data.get("port"):
            raise ValueError("it must differ from port")
        return port

    def ready_reader(self, backend: Backend | None = None) -> Reader:
        """One that is warm, and has been seen to read. `backend` replaces the one that is named."""
        reader = self.open_reader(backend)
        make_ready(reader, self_check.check, auto=self.backend == "auto" and backend is None)
        return reader

    def open_reader(self, backend: Backend | None = None) -> Reader:
        limits = self.model_dump(include=set(Limits.model_fields))
        largest = round(self.memory_budget_bytes * LARGEST_SHARE)
        limits["max_decode_bytes"] = min(self.max_decode_bytes, largest)
        return Reader(
            self.model_dir,
            backend or self.backend,
            model=self.model,
            recognizers=self.recognizers,
            threads=self.threads,
            precision=self.precision,
            engine_cache=self.engine_cache,
            limits=Limits(**limits),
        )
