"""Running the steps of many pages together on one back end."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from quadtext.detection.requests import Detect
from quadtext.recognition.requests import Recognize
from quadtext.runtime.base import Backend, DeviceImage
from quadtext.steps import Need, Plan, YieldPoint

# A turn ends for a job once it has had this much, so that a large page lets small ones by.
TURN_COST = 1_500_000


class Job[T]:
    """A plan under way. `seconds` is its share of the time spent, by stage."""

    def __init__(self, plan: Plan[T]) -> None:
        self._plan = plan
        self.image: DeviceImage = None
        self.need: Need | None = None
        self.done = False
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self._value: T
        self._error: Exception | None = None

    @property
    def cost(self) -> int:
        """Of the next step, in padded pixels."""
        if self.need:
            return self.need.cost
        return min(self._plan.pixels.size // 3, TURN_COST)

    def result(self) -> T:
        if self._error:
            raise self._error
        return self._value

    def close(self) -> None:
        """Let go of the pixels, whoever still holds the job. Only `result` works afterwards."""
        self._plan.steps.close()
        self.image = self.need = None
        del self._plan

    def start(self, backend: Backend) -> None:
        if self.image is None:
            self.image = backend.upload(self._plan.pixels)
            self.answer(None)

    @property
    def needs_backend(self) -> bool:
        """A pause does not, and nor does an added recogniser."""
        is_added = isinstance(self.need, Recognize) and self.need.network is not None
        return not (is_added or isinstance(self.need, YieldPoint))

    def step_alone(self) -> None:
        need, outputs = self.need, None
        if isinstance(need, Recognize) and need.network:
            with _timed([self], "recognize"):
                outputs = need.network.recognize([(self._plan.pixels, q) for q in need.quads])
        self.answer(outputs)

    def answer(self, value: object) -> None:
        """A fault in the job's own steps ends that job alone."""
        try:
            with _timed([self], "host"):
                self.need = self._plan.steps.send(value)
        except StopIteration as stop:
            self._value, self.need, self.done = stop.value, None, True
        except Exception as error:
            self._error, self.need, self.done = error, None, True


@contextmanager
def _timed(jobs: Sequence[Job[Any]], stage: str) -> Iterator[None]:
    began = time.perf_counter()
    try:
        yield
    finally:
        for job in jobs:
            job.seconds[stage] += (time.perf_counter() - began) / len(jobs)


def take_turn(backend: Backend, jobs: Sequence[Job[Any]]) -> None:
    """Advance each job until it is done or has had its turn.

    Jobs wait for each other at the recogniser, so that their crops share a call. If the back end
    raises, every job is left at a step from which it can go on.
    """
    spent = dict.fromkeys(jobs, 0)
    for job in jobs:
        job.start(backend)
    while active := [job for job in jobs if not job.done and spent[job] < TURN_COST]:
        if alone := next((job for job in active if not job.needs_backend), None):
            spent[alone] += alone.cost
            alone.step_alone()
            continue
        canvases = {job: job.need.canvases for job in active if isinstance(job.need, Detect)}
        words = {job: job.need.quads for job in active if isinstance(job.need, Recognize)}
        asked = canvases or words
        with _timed(list(asked), "detect" if canvases else "recognize"):
            items: list[Any] = [(job.image, item) for job in asked for item in asked[job]]
            answers = iter(backend.detect(items) if canvases else backend.recognize(items))
        for job in asked:
            spent[job] += job.cost
            job.answer(list(islice(answers, len(asked[job]))))


def run[T](backend: Backend, plan: Plan[T]) -> T:
    job = Job(plan)
    while not job.done:
        take_turn(backend, [job])
    return job.result()
