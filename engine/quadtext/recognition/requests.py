"""What a page asks of the recogniser, and what it gets back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from quadtext.arrays import Floats, Pixels
from quadtext.recognition.crops import crop_widths

# The detector's pixels that take as long as one pixel column of a crop.
COLUMN_COST = 200
# An added network is taken to be so many times as slow.
_ADDED_COST = 10


class LineNetwork(Protocol):
    """An added recogniser's network. It runs on the CPU, whatever the back end."""

    def recognize(self, words: Sequence[tuple[Pixels, Floats]]) -> list["RecognizerOutput"]: ...

    def close(self) -> None: ...


@dataclass(frozen=True, slots=True, eq=False)
class Recognize:
    """Answered with a list of RecognizerOutput, one for each of the (N, 4, 2) quads of the page.

    Without a `network`, the back end's own recogniser reads them.
    """

    quads: Floats
    network: LineNetwork | None = None

    @property
    def cost(self) -> int:
        return (
            int(crop_widths(self.quads).sum()) * COLUMN_COST * (_ADDED_COST if self.network else 1)
        )


@dataclass(frozen=True, slots=True, eq=False)
class RecognizerOutput:
    """The recogniser's output for one crop.

    log_probs: (T, classes). upside_down: the logit that the crop should be turned over.
    """

    log_probs: Floats
    upside_down: float
