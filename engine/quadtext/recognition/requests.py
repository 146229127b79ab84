"""What a page asks of the recogniser, and what it gets back."""

from dataclasses import dataclass

from quadtext.arrays import Floats
from quadtext.recognition.crops import crop_widths

# The detector's pixels that take as long as one pixel column of a crop.
COLUMN_COST = 200


@dataclass(frozen=True, slots=True, eq=False)
class Recognize:
    """Answered with a list of RecognizerOutput, one for each of the (N, 4, 2) quads of the page."""

    quads: Floats

    @property
    def cost(self) -> int:
        return int(crop_widths(self.quads).sum()) * COLUMN_COST


@dataclass(frozen=True, slots=True, eq=False)
class RecognizerOutput:
    """The recogniser's output for one crop.

    log_probs: (T, classes). upside_down: the logit that the crop should be turned over.
    """

    log_probs: Floats
    upside_down: float
