"""quadtext train."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option


def train(
    network: Annotated[Literal["detector", "recognizer"], Argument(help="What to train.")],
    out: Annotated[Path, Option(help="The run's folder. A run that is there is resumed.")],
    minutes: Annotated[float, Option(help="The whole run's time budget.", min=0.001)],
    data: Annotated[
        list[Path] | None, Option(help="A labelled set. Repeatable.", exists=True)
    ] = None,
    start: Annotated[
        str, Option(help="Weights to start from: shipped, scratch, or a model or run folder.")
    ] = "shipped",
    alphabet: Annotated[
        Path | None, Option(help="A text file of all the characters to read.", exists=True)
    ] = None,
    fonts: Annotated[
        list[Path] | None, Option(help="A folder of fonts, instead of the system's. Repeatable.")
    ] = None,
    rate: Annotated[float, Option(help="The peak learning rate.", min=0)] = 1e-3,
    decay: Annotated[
        float,
        Option(help="The last share of the budget, in which the rate falls.", min=0.01, max=1),
    ] = 0.6,
    batch_size: Annotated[int | None, Option(help="Samples a step.", min=2)] = None,
    validate_minutes: Annotated[float, Option(help="Time between checkpoints.", min=0)] = 8,
    device: Annotated[Literal["auto", "cpu", "cuda"], Option(help="Where to train.")] = "auto",
    threads: Annotated[int, Option(help="CPU threads. One run a core wastes least.", min=1)] = 1,
) -> None:
    """Train or fine-tune one network for a set time."""
    from quadtext.datasets.labelled import read_text
    from quadtext.manifest import SHIPPED
    from quadtext.training import launch
    from quadtext.training.loop import Schedule

    recipe = launch.Recipe(
        network,
        out,
        data or [],
        Schedule(minutes, rate, decay, validate_minutes),
        {"shipped": SHIPPED, "scratch": None}.get(start, Path(start)),
        fonts or launch.FONT_FOLDERS,
        read_text(alphabet) if alphabet else None,
        device,
        batch_size,
        threads,
    )
    print(f"The best weights are in {launch.train(recipe)}")
