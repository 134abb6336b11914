"""Puts a line into a rule file, or takes it out, and leaves every other byte as it was."""

import os
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from ...analysis.text.redaction import presentable
from ..base.app_dirs import replacing
from ..base.errors import BadInput, SondageError, describe

LONGEST_LINE = 400
_START, _HEADING, _END = b"<!-- sondage rules -->", b"## Standing rules", b"<!-- /sondage rules -->"
_BLOCK = re.compile(rb"(?<![^\n\r\xbf])%s[\r\n].*?(?<=[\r\n])(?=%s)" % (_START, _END), re.DOTALL)
_FENCE = re.compile(rb"(?ms)^ {0,3}(?P<mark>`{3,}(?![^\n]*`)|~{3,}).*?(?:^ {0,3}(?P=mark)|(?P<open>\Z))")
_LEAD = re.compile(r"^(?:[-+*>#=|~_]+(?: |$)|>+|\d+[.)] |\[[ xX]\] | )+")
_PIECE = re.compile(r"(?:(?<=[ (])|^)`[^`]+`(?=[.,;:!?)]*(?: |$))|[^ ]+")
_ACTIVE = re.compile(r"[@<*\[\\]|~~|&#?\w+;|(?<![^\W_])_")


class FileEdit(NamedTuple):
    path: Path  # with links followed
    old: bytes | None  # None for a file that is not there
    new: bytes | None


def safe_line(text: str) -> str:
    """One line that reads as it was typed. What Markdown or an agent would act on, such as @file, becomes code."""
    visible = "".join(each for each in text if unicodedata.category(each) not in ("Cf", "Cs"))
    line = _PIECE.sub(_inert, _LEAD.sub("", " ".join(presentable(visible).split())))
    line = _LEAD.sub("", " ".join(line.split()))
    if not any(map(str.isalnum, line)):
        raise BadInput("A rule needs some words.")
    if len(line) > LONGEST_LINE:
        raise BadInput(f"A rule is one sentence, of at most {LONGEST_LINE} characters. This has {len(line):,}.")
    return line


def _inert(piece: re.Match[str]) -> str:
    if re.fullmatch(r"\(?`[^`]+`[.,;:!?)]*", piece[0]) and "\\`" not in piece[0]:
        return piece[0]
    word = piece[0].replace("`", "")
    core = word.rstrip(".,;:!?")
    return f"`{core}`{word[len(core) :]}" if _ACTIVE.search(word) else word


def adding(path: Path, line: str | None, opening: str = "") -> FileEdit:
    """`opening` begins a file that is new. With no line, that is all that it gets."""
    path, old = _read(path)
    data = opening.encode() + b"\n" * bool(opening) if old is None else old
    if line is None or has_line(data, line):
        return FileEdit(path, old, data)
    _check_text(path, data, line)
    eol, item = _line_ending(data), f"- {line}".encode()
    if block := _block(data):
        return FileEdit(path, old, data[: block.end()] + item + eol + data[block.end() :])
    if _ends_unclosed(data):
        raise SondageError(f"{path} ends inside a code block or a comment, where a rule would be lost. Close it first.")
    section = eol.join((_START, _HEADING, b"", item, _END))
    if old is None and not data:
        return FileEdit(path, old, section + eol)
    # Before the last line ending, so that taking it out gives the same bytes whether or not the file had one.
    body = data.removesuffix(eol)
    return FileEdit(path, old, body + 2 * eol + section + data[len(body) :])


def removing(path: Path, line: str) -> FileEdit:
    """Only from the section that `adding` made, which goes with its last line."""
    path, old = _read(path)
    if not (old and (block := _block(old))):
        return FileEdit(path, old, old)
    kept = b"".join(each for each in block[0].splitlines(keepends=True) if not has_line(each, line))
    before, after = old[: block.start()], old[block.end() :]
    if kept == block[0] or kept.split() != (_START + b" " + _HEADING).split():
        return FileEdit(path, old, before + kept + after)
    eol, after = _line_ending(block[0]), after.removeprefix(_END)
    return FileEdit(path, old, before.removesuffix(2 * eol) + after if before else after.removeprefix(eol))


def has_line(data: bytes, line: str) -> bool:
    """With any bullet, since formatters change those."""
    return any(each.strip(b" \t")[1:].lstrip() == line.encode() for each in data.splitlines())


def apply(edits: list[FileEdit]) -> None:
    """Each file is replaced whole or not at all, and if one fails those before it are put back."""
    done: list[FileEdit] = []
    try:
        for edit in edits:
            _check_writable(edit)
        for edit in edits:
            _write(edit.path, edit.new)
            done.append(edit)
    except OSError as error:
        for each in done:
            _write(each.path, each.old)
        raise SondageError(f"Cannot write {edit.path}: {error.strerror}. Nothing was changed.") from error


def _check_writable(edit: FileEdit) -> None:
    if edit.old is not None and not (os.access(edit.path, os.W_OK) and edit.path.stat().st_mode & 0o222):
        raise SondageError(f"{edit.path} is read-only. Nothing was changed.")
    if edit.old is not None and edit.path.stat().st_nlink > 1:
        raise SondageError(f"{edit.path} has a hard link, which replacing it would break. Change it by hand.")


def _write(path: Path, data: bytes | None) -> None:
    if data is None:
        return path.unlink()
    status = path.stat() if path.exists() else None
    with replacing(path) as file:
        file.write(data)
        if hasattr(os, "fchown"):
            os.fchmod(file.fileno(), status.st_mode & 0o777 if status else path.parent.stat().st_mode & 0o664)
            if status and os.geteuid() == 0:  # under sudo, it would become root's
                os.fchown(file.fileno(), status.st_uid, status.st_gid)


def _read(path: Path) -> tuple[Path, bytes | None]:
    real = Path(os.path.realpath(path))
    if os.path.lexists(real) and not os.path.isfile(real):
        raise SondageError(f"{path} is not a file.")
    try:
        return real, real.read_bytes() if real.exists() else None
    except OSError as error:
        raise SondageError(f"Cannot read {describe(error)}") from error


def _check_text(path: Path, data: bytes, line: str) -> None:
    is_utf8 = data.decode(errors="replace").encode() == data
    if b"\0" in data or not (is_utf8 or line.isascii()):
        raise SondageError(f"{path} is not UTF-8, which agents expect. Save it as UTF-8 first.")
    if path.suffix.lower() not in (".md", ".mdc", ".markdown", ".txt") and "rules" not in path.name.lower():
        raise SondageError(f"The rule file is a link to {path}, which is not Markdown. Nothing was changed.")
    if re.fullmatch(rb"[\w./-]+\.md", data):  # how git checks a link out where it cannot make one
        raise SondageError(f"{path} holds only a file's name, so it is a link that git did not make. Mend it first.")


def _block(data: bytes) -> re.Match[bytes] | None:
    """The last, as an earlier one may be an example."""
    start = data.rfind(_START)
    is_quoted = any(fence.start() < start < fence.end() for fence in _FENCE.finditer(data))
    return None if start < 0 or is_quoted else _BLOCK.match(data, start)


def _ends_unclosed(data: bytes) -> bool:
    if any(fence["open"] is not None for fence in _FENCE.finditer(data.removeprefix(b"\xef\xbb\xbf"))):
        return True
    return re.search(rb"(?ms)^ {0,3}<!--(?!.*-->)", _FENCE.sub(b"", data)) is not None


def _line_ending(data: bytes) -> bytes:
    endings = re.findall(rb"\r\n|\n|\r", data)
    return endings[-1] if endings else b"\n"
