"""Colours lines of code with Pygments."""

from collections.abc import Sequence
from functools import cache

from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String, _TokenType

from ..base.styled_lines import Span, StyledLine

LONGEST_CODE = 30_000  # characters; more is left plain
LONGEST_LINE = 1000  # some lexers take quadratic time on minified code
_STYLES = {
    Comment: "dim italic",
    Keyword: "accent",
    Operator.Word: "accent",
    String: "good",
    Number: "you",
    Name.Function: "agent",
    Name.Class: "agent bold",
    Name.Builtin: "agent",
    Name.Tag: "agent",
    Name.Decorator: "warn",
    Name.Variable: "warn",
    Generic.Inserted: "good",
    Generic.Deleted: "bad",
    Generic.Heading: "bold",
    Generic.Subheading: "agent",
}
_ALIASES = {"yml": "yaml", "mjs": "js", "cjs": "js", "h": "c", "hpp": "cpp", "kt": "kotlin", "jsonl": "json"}


@cache
def _known_languages() -> frozenset[str]:
    return frozenset(alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases)


@cache
def _lexer(language: str) -> Lexer | None:
    language = _ALIASES.get(language, language)
    return get_lexer_by_name(language, stripnl=False) if language in _known_languages() else None


@cache
def _style_of(token: _TokenType) -> str:
    return _STYLES.get(token) or (_style_of(token.parent) if token.parent else "")


def colour(lines: Sequence[StyledLine], language: str) -> None:
    """Give consecutive lines their spans. Their text stays as it is, so nothing moves on screen."""
    code = "\n".join(line.text for line in lines)
    lexer = _lexer(language.lower())
    if lexer is None or len(code) > LONGEST_CODE or any(len(line.text) > LONGEST_LINE for line in lines):
        return
    spans: list[list[Span]] = [[]]
    column = 0
    for token, text in lexer.get_tokens(code):
        for position, piece in enumerate(text.split("\n")):
            if position:
                spans.append([])
                column = 0
            if style := _style_of(token):
                spans[-1].append((column, column + len(piece), style))
            column += len(piece)
    for line, found in zip(lines, spans, strict=False):
        line.spans = found
