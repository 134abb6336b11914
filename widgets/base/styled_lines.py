"""Styled lines of text, and their wrapping into rows. Styles are names, so a layout outlives a change of theme."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from rich.cells import cell_len, chop_cells

from ...history.query.highlight import Highlighter
from .palette import StyledText

Span = tuple[int, int, str]
_HIT_REACH = 120  # characters beyond a row in which a hit that touches it may start or end


class StyledLine(Struct, eq=False):
    text: str
    spans: Sequence[Span] = ()
    style: str = ""  # for the whole row, margin included
    lead: StyledText = ("", "")  # before its first row, such as a bullet
    hang: StyledText | None = None  # before its later rows; spaces if not given


class ScreenRow(Struct, gc=False):
    line: StyledLine
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.line.text[self.start : self.end]


def line_of(*parts: StyledText, style: str = "", lead: StyledText = ("", "")) -> StyledLine:
    spans, position = [], 0
    for text, names in parts:
        spans.append((position, position + len(text), names))
        position += len(text)
    return StyledLine("".join(text for text, _ in parts), spans, style, lead)


def plain_lines(text: str, style: str = "", lead: StyledText = ("", "")) -> list[StyledLine]:
    return [StyledLine(each, (), style, lead, lead) for each in text.expandtabs(4).split("\n")]


def wrap(line: StyledLine, width: int) -> Iterator[ScreenRow]:
    text, width = line.text, max(4, width - cell_len(line.lead[0]))
    start = 0
    while True:
        piece = text[start : start + width]
        if not piece.isascii() and cell_len(piece) > width:
            piece = chop_cells(piece, width)[0]
        end = start + max(1, len(piece))
        if end >= len(text):
            yield ScreenRow(line, start, len(text))
            return
        space = text.rfind(" ", start + len(piece) // 2, end + 1)
        end = end if space < 0 else space + 1
        yield ScreenRow(line, start, end)
        if (start := end) == len(text):
            return


def row_parts(row: ScreenRow, highlighter: Highlighter | None = None) -> list[StyledText]:
    line, start, end = row.line, row.start, row.end
    lead = line.lead if not start else line.hang or (" " * cell_len(line.lead[0]), "")
    spans = [span for span in line.spans if span[0] < end and span[1] > start]
    if highlighter:
        reach = max(0, start - _HIT_REACH)
        hits = ((reach + low, reach + high) for low, high in highlighter.spans(line.text[reach : end + _HIT_REACH]))
        spans += [(low, high, "hit") for low, high in hits if low < end and high > start]
    edges = sorted({start, end, *(edge for span in spans for edge in span[:2] if start < edge < end)})
    pieces = zip(edges, edges[1:], strict=False)  # noqa: RUF007
    return [lead, *((line.text[low:high], " ".join(s[2] for s in spans if s[0] <= low < s[1])) for low, high in pieces)]


def marked(text: str, highlighter: Highlighter | None, style: str = "") -> list[StyledText]:
    """One line of text with its hits highlighted."""
    return row_parts(ScreenRow(StyledLine(text, [(0, len(text), style)]), 0, len(text)), highlighter)


def joined_text(rows: Sequence[ScreenRow]) -> str:
    """The text of some rows, with the wrapping undone."""
    pieces = (row.text if row.start else f"\n{row.line.lead[0]}{row.text}" for row in rows)
    return "".join(pieces).strip("\n").rstrip()
