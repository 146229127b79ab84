"""What the pipeline gives for one page."""

from dataclasses import dataclass, field

from quadtext.layout.order import Block
from quadtext.recognition.words import FoundWord


@dataclass(frozen=True, slots=True, eq=False)
class PageText:
    """`blocks` holds indices into `words`. `unread` marks sure text that could not be read."""

    words: list[FoundWord] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    unread: list[FoundWord] = field(default_factory=list)
