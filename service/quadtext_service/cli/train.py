"""quadtext train."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from quadtext_service.cli import flags, training_data


def train(
    network: Annotated[
        Literal["detector", "recognizer", "ranker"], Argument(help="What to train.")
    ],
    out: Annotated[Path, Option(help="The run's folder. A run that is there is resumed.")],
    minutes: Annotated[float, Option(help="The whole run's time budget.", min=0.001)],
    data: Annotated[
        list[Path] | None, Option(help="A labelled set. Repeatable.", exists=True)
    ] = None,
    start: Annotated[
        str | None,
        Option(
            help="Weights to start from: shipped (the default), scratch, or a model or run folder."
        ),
    ] = None,
    preset: Annotated[
        Literal["default", "paper", "paper-rotated"],
        Option(help="The detector. The paper's two start from scratch, and have their own rates."),
    ] = "default",
    side: Annotated[
        int, Option(help="The paper's first input size, a multiple of 64.", min=64, max=640)
    ] = 384,
    share: Annotated[float, Option(help="The share of the paper's steps to take.", min=0)] = 1,
    alphabet: Annotated[
        str | None, Option(help="A text file of all the characters to read, or `european`.")
    ] = None,
    fonts: Annotated[
        list[Path] | None, Option(help="A folder of fonts, instead of the system's. Repeatable.")
    ] = None,
    texts: Annotated[
        list[Path] | None,
        Option(
            help="A folder of <language>.txt files to draw lines from. Repeatable.", exists=True
        ),
    ] = None,
    lines: Annotated[
        bool, Option(help="Have a recogniser that knew only words read whole lines from now on.")
    ] = False,
    teacher: Annotated[
        Path | None,
        Option(help="A model folder whose readings of photos the recogniser keeps.", exists=True),
    ] = None,
    rate: Annotated[float, Option(help="The peak learning rate.", min=0)] = 1e-3,
    decay: Annotated[
        float,
        Option(help="The last share of the budget, in which the rate falls.", min=0.01, max=1),
    ] = 0.6,
    settle: Annotated[
        float,
        Option(help="The last share of the budget, in which batch norm is frozen.", min=0, max=1),
    ] = 0.12,
    batch_size: Annotated[int | None, Option(help="Samples a step.", min=2)] = None,
    validate_minutes: Annotated[float, Option(help="Time between checkpoints.", min=0)] = 8,
    device: Annotated[Literal["auto", "cpu", "cuda"], Option(help="Where to train.")] = "auto",
    threads: Annotated[int, Option(help="CPU threads.", min=1)] = 1,
    processes: Annotated[
        int, Option(help="CPU processes on the same weights. They waste less than threads.", min=1)
    ] = 1,
    workers: Annotated[
        int | None, Option(help="Processes that draw samples for a GPU. Default: all cores.", min=1)
    ] = None,
    allow_test_data: training_data.AllowTestData = False,
) -> None:
    """Train or fine-tune one network for a set time."""
    folders = training_data.checked(data, allow_test_data=allow_test_data)
    from quadtext.datasets.labels import read_text
    from quadtext.models.manifest import SHIPPED

    start = start or ("shipped" if preset == "default" else "scratch")
    source = {"shipped": SHIPPED, "scratch": None}.get(start, Path(start))
    if network == "ranker":
        from quadtext.training.rankers import train_rankers

        with flags.reader_from(model_dir=source, threads=threads) as reader:
            print(f"The rankers are in {train_rankers(reader, folders, out, minutes)}")
        return

    from quadtext.recognition.alphabet import DEFAULT_CHARACTERS
    from quadtext.training import launch
    from quadtext.training.loop import Schedule
    from quadtext.training.synthetic.prose import TEXT_FOLDERS

    recipe = launch.Recipe(
        network,
        out,
        folders,
        Schedule(minutes, rate, decay, validate_minutes, settle=settle),
        source,
        fonts or launch.FONT_FOLDERS,
        DEFAULT_CHARACTERS if alphabet == "european" else alphabet and read_text(Path(alphabet)),
        device,
        batch_size,
        threads,
        processes,
        workers,
        preset,
        side // 64 * 64,
        share,
        texts or TEXT_FOLDERS,
        lines,
        teacher,
    )
    print(f"The best weights are in {launch.train(recipe)}")
