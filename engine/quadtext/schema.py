"""Options and replies, shared by the library, the service and the client."""

import re
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
)

from quadtext.errors import BadOptionError

Point = tuple[float, float]
Quad = Annotated[
    tuple[Point, Point, Point, Point],
    Field(description="Four [x, y] corners in pixels, clockwise from the text's own top left."),
]
Score = Annotated[float, Field(ge=0, le=1)]

FileFormat = Literal["text", "hocr", "alto", "pdf", "ndjson"]
Format = Literal["json", FileFormat]
MEDIA_TYPES: dict[Format, str] = {
    "json": "application/json",
    "text": "text/plain; charset=utf-8",
    "hocr": "application/xhtml+xml",
    "alto": "application/xml",
    "pdf": "application/pdf",
    "ndjson": "application/x-ndjson",
}
SUFFIXES: dict[Format, str] = {
    "json": ".json",
    "text": ".txt",
    "hocr": ".hocr",
    "alto": ".xml",
    "pdf": ".pdf",
    "ndjson": ".ndjson",
}


def _split_at_commas(value: object) -> object:
    return value.split(",") if isinstance(value, str) else value


def _joined_by_lines(value: object) -> object:
    is_list = isinstance(value, list | tuple) and all(isinstance(word, str) for word in value)
    return "\n".join(value) if is_list else value  # type: ignore[arg-type]


def _has_area(box: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    if box[2] <= box[0] or box[3] <= box[1]:
        raise ValueError("it is empty: give left,top,right,bottom")
    return box


def _joined_by_commas(value: object) -> object:
    if isinstance(value, list | tuple | range):
        return ",".join(map(str, value))
    return str(value) if isinstance(value, int) else value


def _page_ranges(text: str) -> list[tuple[int, int | None]]:
    """The first and last page of each range; None stands for the last page of the file."""
    ranges = []
    for part in text.split(","):
        match = re.fullmatch(r"([0-9]{1,9}) *(?:[-\u2013] *([0-9]{0,9}))?", part.strip())
        if not match:
            raise ValueError("give page numbers and ranges, such as 1-3,7")
        first, last = int(match[1]), None if match[2] == "" else int(match[2] or match[1])
        if first < 1:
            raise ValueError("pages are counted from 1")
        if last is not None and last < first:
            raise ValueError(f"the range {first}-{last} runs backwards")
        ranges.append((first, last))
    return ranges


def _valid_pages(text: str) -> str:
    _page_ranges(text)
    return text


def _is_none(value: object) -> bool:
    return value is None


Pages = Annotated[
    str,
    Field(max_length=10_000),
    AfterValidator(_valid_pages),
    BeforeValidator(_joined_by_commas),
]
Scales = Annotated[
    list[Annotated[float, Field(ge=0.1, le=4)]],
    Field(min_length=1, max_length=5),
    BeforeValidator(_split_at_commas),
]
Languages = Annotated[
    list[Annotated[str, Field(max_length=40)]],
    Field(min_length=1, max_length=100),
    BeforeValidator(_split_at_commas),
]
Region = Annotated[
    tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat],
    BeforeValidator(_split_at_commas),
    AfterValidator(_has_area),
]
LexiconText = Annotated[
    str, BeforeValidator(_joined_by_lines, json_schema_input_type=str | list[str])
]


class BaseOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


def parse_options[T: BaseOptions](kind: type[T], values: dict[str, Any]) -> T:
    """Raises BadOptionError, which names each option at fault."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        known = ", ".join(kind.model_fields) or "none"
        faults = [
            f"unknown option {str(fault['loc'][0])[:60]!r}; known: {known}"
            if fault["type"] == "extra_forbidden"
            else f"option {fault['loc'][0] if fault['loc'] else ''!r}: {fault['msg']}"
            for fault in error.errors()[:5]
        ]
        raise BadOptionError("; ".join(faults)) from None


class PageOptions(BaseOptions):
    """Which pages of a file are used, and how they are drawn."""

    pages: Pages | None = Field(
        None, description="The pages to read, counted from 1, such as 1-3,7. All by default."
    )
    dpi: float | None = Field(
        None,
        ge=10,
        le=1200,
        description="The resolution at which a PDF is drawn, such as 300. Automatic by default.",
    )

    def page_numbers(self, count: int) -> list[int]:
        """The chosen pages of a file with `count` pages, once each and in order."""
        numbers: list[int] = []
        for first, last in sorted(_page_ranges(self.pages or "1-"), key=lambda pair: pair[0]):
            if first > count:
                raise BadOptionError(
                    f"option 'pages': there is no page {first}, as the file has only {count}"
                )
            start = max(first, numbers[-1] + 1) if numbers else first
            numbers += range(start, min(last or count, count) + 1)
        return numbers


class Options(PageOptions):
    """The options of one reading."""

    min_score: Score | None = Field(
        None, description="Leave out words that score lower. The model has its own defaults."
    )
    recognize: bool = Field(True, description="False gives quads alone.")
    lexicon: LexiconText | None = Field(None, description="Expected words, one a line.")
    lexicon_mode: Literal["prefer", "only"] = Field(
        "prefer", description="Whether words that are not in the lexicon are kept."
    )
    allowlist: str | None = Field(
        None, min_length=1, max_length=10_000, description="The only characters that may be read."
    )
    languages: Languages | None = Field(
        None, description="BCP 47 codes, such as ru,en. They narrow the alphabet."
    )
    spelling: bool = Field(
        True,
        description="Whether common spellings settle doubtful letters. Off for serial numbers.",
    )
    scales: Scales | None = Field(
        None, description="Factors of the image's size to search at, such as 0.5,1,1.5."
    )
    region: Region | None = Field(None, description="Read only left,top,right,bottom.")
    characters: bool = Field(False, description="Add each word's characters and their scores.")
    detector: Literal["textboxes", "proposals", "both"] = Field(
        "textboxes",
        description="`proposals` reads FAST's text proposals instead, and `both` as well.",
    )
    format: Format = Field(
        "json", description="The reply's format. `pdf` is searchable, and `ndjson` streams pages."
    )


class ProposalOptions(PageOptions):
    """The options of one search for proposals."""

    strategy: Literal["early_pruning", "late_suppression", "mean_probability", "baseline"] = Field(
        "early_pruning", description="How the heat map guides the search."
    )
    ranker: Literal["heatmap", "paper"] = Field(
        "heatmap", description="Whether the ranking also sees the heat map."
    )
    limit: int = Field(1000, ge=0, description="The most proposals; 0 for all, up to 100,000.")

    @property
    def most(self) -> int:
        return min(self.limit or 100_000, 100_000)


class Page(BaseModel):
    width: int
    height: int
    dpi: float | None = Field(None, description="Pixels an inch, where the file tells.")
    dpi_y: float | None = Field(
        None, exclude_if=_is_none, description="Pixels an inch downwards, if that differs."
    )
    number: int = Field(1, description="The page's number in its file, from 1.")


class Character(BaseModel):
    text: str
    score: Score


class Word(BaseModel):
    quad: Quad
    text: str | None
    score: Score = Field(description="The two scores fused, or the detection score alone.")
    detection_score: Score
    recognition_score: Score | None = Field(description="The probability of the text.")
    angle: float = Field(description="The reading direction, in degrees anticlockwise.")
    line: int = Field(description="An index into `lines`.")
    page: int = Field(description="An index into `pages`.")
    characters: list[Character] | None = Field(None, exclude_if=_is_none)


class Line(BaseModel):
    quad: Quad
    text: str | None
    block: int = Field(0, description="An index into `blocks`.")
    page: int


class Block(BaseModel):
    """A paragraph or a table."""

    quad: Quad
    text: str | None
    page: int


class Unread(BaseModel):
    quad: Quad
    score: Score = Field(description="The detection score.")
    page: int


class Result(BaseModel):
    """The words of an image, in reading order."""

    pages: list[Page]
    words: list[Word]
    lines: list[Line]
    blocks: list[Block] = []
    unread: list[Unread] = Field([], description="Places that surely hold text that was not read.")
    text: str = Field(description="A line for each row, with tabs between its cells.")


class Proposal(BaseModel):
    box: tuple[float, float, float, float] = Field(description="Left, top, right and bottom.")
    quad: Quad
    score: Score
    page: int


class Proposals(BaseModel):
    """Places that may hold a word, best first."""

    pages: list[Page]
    proposals: list[Proposal]


class ErrorDetail(BaseModel):
    code: str
    message: str
    request_id: str


class ErrorReply(BaseModel):
    error: ErrorDetail


class PageErrorLine(ErrorReply):
    """Stands for a page that failed, in a stream."""

    page: int = Field(description="The page's number in its file, from 1.")


class LastLine(BaseModel):
    """Ends a stream."""

    done: Literal[True]
    pages: int = Field(description="The number of lines before this one.")


class Limits(BaseModel, frozen=True):
    """What one request may hold."""

    max_bytes: int = Field(64_000_000, gt=0)
    max_pixels: int = Field(250_000_000, gt=0)
    max_pages: int = Field(100, gt=0)
    max_streamed_pixels: int = Field(12_000_000_000, gt=0)
    max_streamed_pages: int = Field(1000, gt=0)
    max_decode_bytes: int = Field(1_780_000_000, gt=0)
    pdf_page_seconds: float = Field(15, gt=0)
    max_lexicon_words: int = Field(200_000, gt=0)
