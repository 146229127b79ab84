"""A result's flat lists as a tree."""

from quadtext.schema import Block, Line, Result, Word

LineTree = tuple[Line, list[Word]]


def lines_of(result: Result) -> list[LineTree]:
    lines: list[LineTree] = [(line, []) for line in result.lines]
    for word in result.words:
        lines[word.line][1].append(word)
    return lines


def blocks_of(result: Result) -> list[tuple[Block, list[LineTree]]]:
    blocks: list[tuple[Block, list[LineTree]]] = [(block, []) for block in result.blocks]
    for line, words in lines_of(result):
        blocks[line.block][1].append((line, words))
    return blocks
