"""What every back end does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from quadtext.arrays import Floats, Pixels
from quadtext.detection.canvases import Canvas
from quadtext.detection.requests import DetectorOutput
from quadtext.recognition.requests import RecognizerOutput

DeviceImage = Any
"""A page where the back end keeps it. Only that back end looks inside."""


@dataclass(frozen=True, slots=True)
class BackendInfo:
    """`workers` is how many threads may usefully call it at once, each with `batch_size` pages.

    `reason` says why it was chosen. `failed` names the faster back ends that are installed, and
    that `auto` passed over because they did not work. `batches` is how many a server should
    run at once, if that is fewer than `workers`.
    """

    name: str
    device: str
    precision: str
    workers: int
    batch_size: int
    reason: str = ""
    failed: tuple[str, ...] = ()
    batches: int | None = None


class Backend(Protocol):
    """Several threads may call one back end. No answer depends on what shares its call."""

    info: BackendInfo

    def upload(self, page: Pixels) -> DeviceImage:
        """Put a page where the networks run."""

    def detect(self, canvases: Sequence[tuple[DeviceImage, Canvas]]) -> list[DetectorOutput]:
        """Paint each canvas from its page, and find its words."""

    def recognize(self, words: Sequence[tuple[DeviceImage, Floats]]) -> list[RecognizerOutput]:
        """Crop each (4, 2) quad from its page, as `recognition.crops` does, and read it."""

    def close(self) -> None: ...
