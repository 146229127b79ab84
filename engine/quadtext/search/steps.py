"""Reading a page is a generator that yields what it needs of the networks and is sent the answer.

It never calls a back end itself, so the steps of many pages can share one call, and a long page
can wait between its steps while others pass.
"""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, TypeVar

from quadtext.arrays import Floats
from quadtext.imaging.canvases import Canvas


@dataclass(frozen=True, slots=True, eq=False)
class Detect:
    """Answered with a list of Sightings, one for each canvas."""

    canvases: list[Canvas]


@dataclass(frozen=True, slots=True, eq=False)
class Recognize:
    """Answered with a list of Frames, one for each of the (N, 4, 2) quads of the page."""

    quads: Floats


@dataclass(frozen=True, slots=True)
class Rest:
    """A pause after work of the job's own, worth `cost` of the detector's pixels."""

    cost: int


T = TypeVar("T")
Need = Detect | Recognize | Rest
Steps = Generator[Need, Any, T]
