"""Counts are added up over a set, and divided at the end."""

from dataclasses import astuple, dataclass


@dataclass(frozen=True, slots=True)
class Counts:
    """`recalled` and `precise` are the credit that the truths and the detections have earned."""

    truths: int = 0
    detections: int = 0
    recalled: float = 0
    precise: float = 0
    read: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def figures(self) -> dict[str, dict[str, float]]:
        return {
            "detection": self._figures(self.recalled, self.precise),
            "end_to_end": self._figures(self.read, self.read),
        }

    def _figures(self, recalled: float, precise: float) -> dict[str, float]:
        precision, recall = precise / max(self.detections, 1), recalled / max(self.truths, 1)
        f = 2 * precision * recall / (precision + recall or 1)
        return {"precision": round(precision, 4), "recall": round(recall, 4), "f": round(f, 4)}
