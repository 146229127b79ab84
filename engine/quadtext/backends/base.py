"""What every back end does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from quadtext.arrays import Floats, Pixels
from quadtext.detection.nms import Detections
from quadtext.imaging.canvases import Canvas

DeviceImage = Any
"""A page where the back end keeps it. Only that back end looks inside."""


@dataclass(frozen=True, slots=True)
class BackendInfo:
    """`workers` is how many threads may usefully call it at once, each with `batch_size` pages."""

    name: str
    device: str
    precision: str
    workers: int
    batch_size: int
    reason: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    """What the detector saw on one canvas, in the canvas's pixels.

    words: those over the manifest's candidate threshold, after the cascaded NMS.
    heat: (H / 8, W / 8) probabilities of text.
    """

    words: Detections
    heat: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Frames:
    """The recogniser's output for one crop.

    log_probs: (T, classes). upside_down: the logit that the crop should be turned over.
    """

    log_probs: Floats
    upside_down: float


class Backend(Protocol):
    """Several threads may call one back end. No answer depends on what shares its call."""

    info: BackendInfo

    def upload(self, page: Pixels) -> DeviceImage:
        """Put a page where the networks run."""

    def detect(self, canvases: Sequence[tuple[DeviceImage, Canvas]]) -> list[Sighting]:
        """Paint each canvas from its page, and find its words."""

    def recognize(self, words: Sequence[tuple[DeviceImage, Floats]]) -> list[Frames]:
        """Crop each (4, 2) quad from its page, as `imaging.crops` does, and read it."""

    def close(self) -> None: ...
