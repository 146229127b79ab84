"""int8 copies of the graphs, calibrated on training images."""

import logging
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

from quadtext import geometry
from quadtext.arrays import Pixels
from quadtext.datasets.labels import DONT_CARE, Photo
from quadtext.detection.canvases import lay_out, paint
from quadtext.inputs.document import load_first_page
from quadtext.privacy import hidden
from quadtext.recognition.crops import crop_widths, rectify
from quadtext.training.export.rounding import round_again

_PHOTOS_A_SET = 40
_VIEW = 384


def calibration_inputs(sets: Sequence[Sequence[Photo]]) -> tuple[list[Pixels], list[Pixels]]:
    """Batches of one for the detector and for the recogniser, drawn equally from each set."""
    rng, views, crops = random.Random(0), [], []
    for photos in sets:
        worded = [photo for photo in photos if any(w.text != DONT_CARE for w in photo.labels)]
        for photo in rng.sample(worded, min(len(worded), _PHOTOS_A_SET)):
            page = load_first_page(photo.path)
            quads = [label.quad for label in photo.labels if label.text != DONT_CARE]
            chosen = rng.choices(quads, k=2)
            crops += [rectify(page, quad, int(crop_widths(quad)))[None] for quad in chosen]
            size = np.array(page.shape[1::-1])
            corner = (geometry.bounds(chosen[0])[:2] - _VIEW / 3).clip(0, size - 1).astype(int)
            (left, top), (right, bottom) = corner, np.minimum(corner + _VIEW, size)
            views.append(paint(lay_out([(left, top, right, bottom)], 1, page)[0], page)[None])
    return views, crops


def quantise(source: Path, target: Path, inputs: Sequence[Pixels], ignored: Sequence[str]) -> None:
    """Nodes whose names match a pattern in `ignored` stay in floating point."""
    # NNCF reports its use through this package, if it finds it.
    with hidden("openvino_telemetry"):
        import nncf
        from nncf.quantization.range_estimator import RangeEstimatorParametersSet

    nncf.set_log_level(logging.ERROR)
    model = onnx.load(source)
    name = model.graph.input[0].name
    quantised = nncf.quantize(
        model,
        nncf.Dataset([{name: batch} for batch in inputs]),
        preset=nncf.QuantizationPreset.MIXED,
        target_device=nncf.TargetDevice.CPU,
        subset_size=len(inputs),
        ignored_scope=nncf.IgnoredScope(patterns=list(ignored)),
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            # 7-bit weights: without VNNI, pairs of products are added in 16 bits, which saturate.
            overflow_fix=nncf.OverflowFix.ENABLE,
            # The correction shifts every detection score, and the usual ranges clip thin strokes.
            disable_bias_correction=True,
            activations_range_estimator_params=RangeEstimatorParametersSet.MINMAX,
        ),
    )
    round_again(quantised, source, inputs)
    onnx.save(quantised, target)
