"""The training loop: a time budget, a moving average of the weights, validation and resuming."""

import json
import math
import signal
import time
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Protocol

import torch
from rich.progress import Progress, TimeRemainingColumn
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from quadtext.models import checkpoints
from quadtext.models.checkpoints import Header
from quadtext.training.data.echoing import Batch
from quadtext.training.data.loader import Samples, Stream, feed
from quadtext.training.hogwild import Hogwild
from quadtext.training.optimisers import Optimiser, has_bfloat16
from quadtext.training.output_layer import plain_state

_WARM_UP_STEPS = 150
_AVERAGE_EVERY = 4


class Task(Samples, Protocol):
    """What differs between the two networks."""

    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        """Named terms, which are added up."""

    def validate(self, model: nn.Module) -> dict[str, float]:
        """Named figures, of which "score" chooses the checkpoint."""


@dataclass(frozen=True, slots=True)
class Schedule:
    """The rate is constant, then falls to zero over the last `decay` share of `minutes`.

    In the last `settle` share, batch norm uses its running statistics, as it will when served.
    A batch's own differ from those: its word crops, for one, all have the same width.
    Training ends early at `last_step`, which counts from the start of the run.
    """

    minutes: float
    rate: float = 2e-3
    decay: float = 0.5
    validate_minutes: float = 8
    last_step: float = math.inf
    settle: float = 0.12

    def rate_at(self, step: int, seconds: float) -> float:
        left = max(1 - seconds / (60 * self.minutes), 0)
        return self.rate * min((step + 1) / _WARM_UP_STEPS, left / self.decay, 1)


@dataclass(slots=True)
class _Position:
    step: int = 0
    samples: int = 0
    seconds: float = 0.0
    best: float = -1.0
    # What the network had before this run; the seconds also take in those of its other processes.
    earlier_samples: int = 0
    earlier_seconds: float = 0.0


class Run:
    """One network's training in a folder.

    `<name>.safetensors` is the best average so far, `<name>.resume` all that is needed to go on,
    and `<name>.jsonl` the learning curve.
    """

    def __init__(
        self,
        path: Path,
        model: nn.Module,
        header: Header,
        device: torch.device,
        *,
        muon: bool = True,
    ) -> None:
        self._path, self._header, self._device = path, header, device
        self._model = model.train().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        averaging = get_ema_multi_avg_fn(0.99)  # type: ignore[no-untyped-call]
        self._average = AveragedModel(self._model, multi_avg_fn=averaging, use_buffers=True)
        self._optimiser = Optimiser(self._model, muon=muon)
        self._position = _Position(earlier_samples=header.samples, earlier_seconds=header.seconds)
        self._stopping, self._settling_time = False, math.inf
        self._norms = [part for part in model.modules() if isinstance(part, nn.BatchNorm2d)]
        for norm in self._norms:
            norm.momentum = 0.02
        if path.with_suffix(".resume").exists():
            self._restore()

    def train(self, task: Task, schedule: Schedule, *, workers: int, processes: int = 1) -> None:
        """Train until the budget is spent. SIGINT and SIGTERM save the run and end it early.

        `workers` make a GPU's batches. `processes` each take steps on the same weights.
        """
        position = self._position
        if self._over(schedule):
            return
        seed = position.earlier_samples + position.samples
        batches = feed(task, str(seed), self._device, workers)
        streams = [Stream(task, f"{seed}+{number}") for number in range(1, processes)]
        hogwild = Hogwild(self._model, streams, lambda batch, rate: self._step(task, batch, rate))
        recent: defaultdict[str, list[Tensor]] = defaultdict(list)
        unsettled = 60 * schedule.minutes * (1 - schedule.settle) - position.seconds
        self._settling_time = time.monotonic() + unsettled
        handlers = {n: signal.signal(n, self._stop) for n in (signal.SIGINT, signal.SIGTERM)}
        columns = *Progress.get_default_columns()[:3], TimeRemainingColumn()
        with hogwild, Progress(*columns) as progress:
            bar = progress.add_task(self._path.stem, total=60 * schedule.minutes)
            checked, began = position.seconds, time.monotonic() - position.seconds
            while not self._over(schedule):
                batch, rate = next(batches), schedule.rate_at(position.step, position.seconds)
                position.samples += len(batch["images"]) + hogwild.follow(rate)
                for name, value in self._step(task, batch, rate).items():
                    recent[f"loss_{name}"].append(value)
                recent["replayed"].append(batch.get("replayed", torch.zeros(())))
                self._count_step()
                elapsed = time.monotonic() - began
                position.earlier_seconds += len(streams) * (elapsed - position.seconds)
                position.seconds = elapsed
                progress.update(bar, completed=position.seconds)
                if position.seconds - checked > 60 * schedule.validate_minutes:
                    print(self._check(task, recent), flush=True)
                    checked = position.seconds
        if recent:
            print(self._check(task, recent), flush=True)
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _over(self, schedule: Schedule) -> bool:
        spent = self._position.seconds >= 60 * schedule.minutes
        return spent or self._position.step >= schedule.last_step or self._stopping

    def _step(self, task: Task, batch: Batch, rate: float) -> dict[str, Tensor]:
        if time.monotonic() > self._settling_time:
            while self._norms:
                self._norms.pop().eval()
        with self._autocast():
            outputs = self._model(batch["images"])
        losses = task.losses(outputs, batch)
        torch.stack(list(losses.values())).sum().backward()  # type: ignore[no-untyped-call]
        self._optimiser.step(rate)
        return {name: loss.detach() for name, loss in losses.items()}

    def _count_step(self) -> None:
        if self._position.step % _AVERAGE_EVERY == 0:
            if self._position.step < _WARM_UP_STEPS:
                self._average.n_averaged.zero_()
            self._average.update_parameters(self._model)
        self._position.step += 1

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self._device.type, torch.bfloat16, enabled=has_bfloat16(self._device))

    def _check(self, task: Task, recent: dict[str, list[Tensor]]) -> str:
        """Validate and save; give the line that goes on the learning curve."""
        position, average = self._position, self._average.module.eval()
        # cuDNN would plan anew for each size of photo.
        with torch.no_grad(), self._autocast(), torch.backends.cudnn.flags(enabled=False):
            figures = task.validate(average)
        header = replace(
            self._header,
            samples=position.earlier_samples + position.samples,
            seconds=round(position.earlier_seconds + position.seconds),
        )
        if figures["score"] >= position.best:
            position.best = figures["score"]
            checkpoints.save(self._path, plain_state(average), header)
        parts = self._model.state_dict(), self._average.state_dict(), self._optimiser.state()
        tensors = {f"{i}/{name}": part[name] for i, part in enumerate(parts) for name in part}
        checkpoints.write_tensors(self._path.with_suffix(".resume"), tensors, asdict(position))
        figures |= {name: torch.stack(values).mean().item() for name, values in recent.items()}
        recent.clear()
        point = {"minutes": header.seconds / 60, "samples": header.samples, **figures}
        line = json.dumps({name: round(value, 4) for name, value in point.items()})
        with self._path.with_suffix(".jsonl").open("a") as curve:
            print(line, file=curve)
        return line

    def _restore(self) -> None:
        tensors, notes = checkpoints.read_tensors(self._path.with_suffix(".resume"))
        model, average, optimiser = (
            {name[2:]: value for name, value in tensors.items() if name[0] == part}
            for part in "012"
        )
        self._model.load_state_dict(model)
        self._average.load_state_dict(average)
        self._optimiser.restore(optimiser)
        self._position = _Position(**notes)  # type: ignore[arg-type]
