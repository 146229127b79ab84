"""Reading a page is a generator that yields what it needs of the networks and is sent the answer.

It never calls a back end itself, so the steps of many pages can share one call, and a long page
can wait between its steps while others pass.
"""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, Protocol

from quadtext.arrays import Pixels


class Need(Protocol):
    @property
    def cost(self) -> int:
        """The work that it takes, in the detector's pixels."""


@dataclass(frozen=True, slots=True)
class YieldPoint:
    """A pause after work of the job's own, worth `cost` of the detector's pixels."""

    cost: int


type Steps[T] = Generator[Need, Any, T]


@dataclass(frozen=True, slots=True, eq=False)
class Plan[T]:
    """The steps to take, and the pixels that their canvases and quads refer to."""

    pixels: Pixels
    steps: Steps[T]
