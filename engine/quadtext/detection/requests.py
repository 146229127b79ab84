"""What a page asks of the detector, and what it gets back."""

from dataclasses import dataclass

from quadtext.arrays import Floats
from quadtext.detection.canvases import Canvas
from quadtext.detection.nms import Detections


@dataclass(frozen=True, slots=True, eq=False)
class Detect:
    """Answered with a list of DetectorOutputs, one for each canvas."""

    canvases: list[Canvas]

    @property
    def cost(self) -> int:
        return sum(canvas.height * canvas.width for canvas in self.canvases)


@dataclass(frozen=True, slots=True, eq=False)
class DetectorOutput:
    """What the detector saw on one canvas, in the canvas's pixels.

    words: those over the manifest's candidate threshold, after the cascaded NMS.
    heat: (H / 8, W / 8) probabilities of text.
    """

    words: Detections
    heat: Floats
