"""The commands of a shell line as they were typed, so that advice quotes only what somebody ran."""

import re
from typing import NamedTuple

from ..shell.actions import SHELL, shell_action

_PIECE = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*+"|\\.|&&|\|\||<<|[;\n|]|[^'"\\&|;\n<]+|.""", re.DOTALL)
_REDIRECT = re.compile(r" +(?:\d?>>?|&>) ?(?:&\d|/\S+)")
_BODY = re.compile(r"""(["'])(?:\$\(cat <<.*|(?:(?!\1).)*\n.*)""", re.DOTALL)
_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\\.|\S)+""")
_PLAIN = re.compile(r"-{0,2}[A-Za-z][\w:@-]*|--|@[\w/-]+|[A-Z_]+=\S*|--[\w-]+=\S*")
_EXAMINED = 4000


class Command(NamedTuple):
    text: str  # without its pipe and redirections; "…" stands for a script or message of several lines
    action: str
    head: str  # its program without the arguments

    @property
    def words(self) -> list[str]:
        return _WORD.findall(self.text)

    @property
    def gist(self) -> list[str]:
        """Its words but for paths, numbers and quoted text, which vary from one run to the next."""
        first, *rest = self.words
        return [first, *filter(_PLAIN.fullmatch, rest)]


def commands_in(line: str) -> list[Command]:
    """Each pipeline's first command, up to any here-document. Of the shell's own commands only `cd` is kept."""
    texts, is_piped = [""], False
    for piece in _PIECE.findall(line[:_EXAMINED].replace("\\\n", " ")):
        if piece == "<<":
            texts[-1] += "" if is_piped else "…"
            break
        if piece in ("&&", "||", ";", "\n"):
            texts.append("")
            is_piped = False
        elif not (is_piped := is_piped or piece == "|"):
            texts[-1] += piece
    else:
        if len(line) > _EXAMINED:
            texts.pop()  # it was cut, perhaps in the middle of a secret
    found = []
    for each in texts:
        if text := _REDIRECT.sub("", _BODY.sub(r"\1…\1", each)).strip():
            action, head = shell_action(text)
            if action != SHELL or text.startswith(("cd ", "export ", "source ")):
                found.append(Command(text, action, head))
    return found
