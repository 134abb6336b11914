"""Markdown as styled lines. No HTML, entities or escapes are acted on, so nothing in a log hides or changes."""

from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from .lines import Line, line_of, plain_lines
from .palette import Part, width_of

Code = tuple[list[Line], str]  # lines still to be coloured, and their language
_INLINE = {"strong": "bold", "em": "italic", "s": "strike", "link": "underline"}


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable(["table", "strikethrough"])
    return parser.disable(["entity", "escape", "image", "reference", "autolink", "lheading"])


def markdown_lines(text: str, width: int) -> tuple[list[Line], list[Code]]:
    """`width` only decides how tables are laid out."""
    return _Writer(width).write(_parser().parse(text.expandtabs(4)))


class _Writer:
    def __init__(self, width: int) -> None:
        self._width = width
        self._lines: list[Line] = []
        self._code: list[Code] = []
        self._indents: list[str] = []
        self._bullet = ""  # waits for its item's first line

    def write(self, tokens: list[Token]) -> tuple[list[Line], list[Code]]:
        stream, style = iter(tokens), ""
        for token in stream:
            if token.level == 0 and token.nesting >= 0 and self._lines:
                self._lines.append(Line(""))
            match token.type:
                case "inline":
                    for parts in _inline_parts(token, style):
                        self._add(line_of(*parts))
                case "heading_open" | "heading_close":
                    style = "bold agent" if token.nesting > 0 else ""
                case "list_item_open":
                    self._bullet = f"{token.info}{token.markup} " if token.info else "• "
                    self._indents.append(" " * len(self._bullet))
                case "blockquote_open":
                    self._indents.append("│ ")
                case "list_item_close" | "blockquote_close":
                    self._indents.pop()
                case "fence" | "code_block":
                    lines = [self._add(line) for line in plain_lines(token.content.rstrip("\n"), "code")]
                    self._code += [(lines, token.info.split()[0])] if token.info.strip() else []
                case "hr":
                    self._add(line_of(("─" * min(24, self._width), "faint")))
                case "table_open":
                    self._write_table(_table_cells(stream))
        return self._lines, self._code

    def _add(self, line: Line) -> Line:
        indent = "".join(self._indents)[-40:]
        line.lead, line.hang = (indent[: len(indent) - len(self._bullet)] + self._bullet, "dim"), (indent, "dim")
        self._bullet = ""
        self._lines.append(line)
        return line

    def _write_table(self, rows: list[list[list[Part]]]) -> None:
        widths = [max(map(width_of, column)) for column in zip(*rows, strict=False)]
        if sum(widths) + 3 * len(widths) <= self._width or len(rows) == 1:
            for position, row in enumerate(rows):
                cells = (
                    [*cell, (" " * (width - width_of(cell) + 3), "")] for cell, width in zip(row, widths, strict=False)
                )
                self._add(line_of(*(part for cell in cells for part in cell)))
                if not position:
                    self._add(line_of(("   ".join("─" * width for width in widths), "faint")))
            return
        for row in rows[1:]:  # too wide for columns: one record after another
            for position, (heading, cell) in enumerate(zip(rows[0], row, strict=False)):
                label = "".join(text for text, _ in heading)
                self._add(line_of((f"{label}: " if label else "", "dim"), *cell)).lead = (
                    "  " if position else "▪ ",
                    "dim",
                )


def _table_cells(stream: Iterator[Token]) -> list[list[list[Part]]]:
    rows: list[list[list[Part]]] = []
    for token in stream:
        if token.type == "table_close":
            break
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append([part for line in _inline_parts(token, "bold" * (len(rows) == 1)) for part in line])
    return rows


def _inline_parts(inline: Token, style: str) -> list[list[Part]]:
    lines: list[list[Part]] = [[]]
    styles, address = [style], ""
    for token in inline.children or ():
        name = token.type.rpartition("_")[0]
        if token.type in ("softbreak", "hardbreak"):
            lines.append([])
        elif token.markup == "__":  # far more often __init__ than emphasis
            lines[-1].append(("__", " ".join(styles)))
        elif name in _INLINE and token.nesting > 0:
            styles.append(_INLINE[name])
            address = str(token.attrs.get("href", address))
        elif name in _INLINE:
            styles.pop()
            lines[-1] += [(f" ({address})", "dim")] if name == "link" else []
        else:
            lines[-1].append((token.content, " ".join(styles) + " warn" * (token.type == "code_inline")))
    return lines
