"""RapidOCR behind `POST /detect`, with words in quadtext's shape. It runs in its own environment.

PEER_PYTHON benchmarks/peer_server.py PORT openvino|onnxruntime

Each core has a single-threaded engine, which serves concurrent requests fastest.
"""

# ruff: noqa: E402
import os
import queue
import sys
from typing import Any

# Both runtimes would report their use over the network, OpenVINO through its model converter.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino.tools.ovc"] = None

import cv2
import numpy as np
import uvicorn
from fastapi import FastAPI, UploadFile
from fastapi.responses import JSONResponse
from rapidocr import EngineType, RapidOCR


def warmed_engine(runtime: str) -> RapidOCR:
    settings = {
        "Global": {"log_level": "error", "return_word_box": True},
        "EngineConfig.onnxruntime": {"intra_op_num_threads": 1, "enable_cpu_mem_arena": True},
        # With no precision named, OpenVINO takes bfloat16 where the processor has it.
        "EngineConfig.openvino": {
            "inference_num_threads": 1,
            "enable_cpu_pinning": False,
            "inference_precision_hint": None,
        },
    } | {network: {"engine_type": EngineType(runtime)} for network in ("Det", "Cls", "Rec")}
    engine = RapidOCR(
        params={f"{part}.{k}": v for part, values in settings.items() for k, v in values.items()}
    )
    # The networks load on first use, which belongs to the time to be ready.
    sign = np.full((200, 200, 3), 255, np.uint8)
    cv2.putText(sign, "OPEN", (50, 110), cv2.FONT_HERSHEY_SIMPLEX, 1, (0, 0, 0), 2)
    if not engine(sign).txts:
        sys.exit("the peer reads nothing on a plain sign")
    return engine


def words_of(result: Any) -> list[dict[str, Any]]:
    return [
        {"text": text, "score": float(score), "quad": np.asarray(quad).tolist()}
        for line in (result.word_results if result.txts else ())
        for text, score, quad in line
    ]


def main(port: str, runtime: str) -> None:
    app, idle = FastAPI(), queue.LifoQueue[RapidOCR]()
    for _ in os.sched_getaffinity(0):
        idle.put(warmed_engine(runtime))

    @app.post("/detect")
    def detect(file: UploadFile) -> JSONResponse:
        engine = idle.get()
        try:
            return JSONResponse({"words": words_of(engine(file.file.read()))})
        finally:
            idle.put(engine)

    @app.get("/readyz")
    def readyz() -> None:
        """The port opens only once the engines are warm."""

    uvicorn.run(app, host="127.0.0.1", port=int(port), log_level="warning")


if __name__ == "__main__":
    main(*sys.argv[1:])
