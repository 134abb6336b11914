"""Reads the value that stands after a telling name, and tells a secret from code, words and placeholders."""

import re

from .secret_names import Hint
from .secret_rules import Place

_VALUE = re.compile(
    rb"(?:(?:\[\]byte|Secret\w*|Some|new String|String::from|Buffer\.from|Field)\((?:default=)?|[bru@$N\[])?"
    rb"""(?:"((?:[^"\\\n]|\\.)*+)"|'([^'\n]*+)'|`([^`\n]*+)`|\\+"([^"\n]*?)(?<!\\)\\++")"""
    # A bare value ends at an escaped line break, and at CJK or typographic punctuation, but keeps an ellipsis.
    rb"""|["'`]?((?:[^\s"'`\\\xe2-\xef]|\\(?![nrt"'\\\s]))++(?:\xe2\x80\xa6)?)"""
)
_BARE = 5  # that pattern's last group
_EXAMINED = 400  # bytes; reading no more of a harmless value keeps the search linear
_NEXT_FIELD = re.compile(rb"[;&,][A-Za-z_][\w.-]*(?:=|$)|,[A-Za-z_]+:|(?<=[)}\]])[,;]|</\w|&\[redacted")
_OPENERS = {b")": b"(", b"]": b"[", b"}": b"{"}
_CODE_GOES_ON = re.compile(rb"[,;]| *[)}\]]| +[-+=|?&]")
_SENTENCE_GOES_ON = re.compile(rb" +[\w(`\[][^\s=:]*(?:\s|$)")

_STAND_IN = re.compile(
    r"\[(?:r[a-z]{0,7})?(?:…|\.\.\.)|(?i:^\W*redacted|redacted\W*$)|\[redacted\]"  # our own mask, whole or cut
    r"|\$\{|^\$\(|\{\{|#\{|^\$(?:[A-Z_\d]+|[a-z_]+|[a-z]+(?:[A-Z][a-z]+)+|env:\w+)(?!\w)|^%\(?\w+[%)]s?$|%[sqv]$"
    r"|^<.*>$|^<[a-z]+(?:[_-][a-z]+)*$|^\[[\w -]*\]$|\{[A-Za-z_.]*\}|^\{\w*[.(\[:]|^__\w+__$|xxxx|XXXX|\*\*\*"
    r"|(?:^|[_-])xxx$|^[\W_]*$|^(.)\1{7,}=*$|^\[\^|^\[\d*\][a-z]+$|^\+[A-Za-z]+\+?$|^\s"
    r"|^(?:[a-z][a-z\d+]*://|arn:|env[:(]|file:|workspace:|[~.]{1,2}/|/[a-z]+(?:/|$)|/Users/|[A-Z]:\\)"
)
_KEYWORD = re.compile(
    r"(?i)none|null|nil|true|false|yes|off|undefined|str(?:ing)?|text|bool(?:ean)?|bytes|int|number|object|any|range"
    r"|function|required|optional|unset|set|empty|missing|hidden|disabled|present|absent|await|new|async|inherit|write|read"
    r"|varchar|unknown|value|input|data|pass(?:word)?|pwd|secret|token|key|(?:u?int|float)\d+[a-z]*"
)
_SAMPLE = re.compile(
    r"(?i)(?<![a-z])(?:your|example|placeholder|dummy|fake|mock|sample|replace)(?![a-z\d])|^test[_-][a-z]+(?![^_-])"
)
_VARIABLE_NAME = re.compile(r"[A-Z]+(?:_[A-Z\d]+)+")
_EXPRESSION = re.compile(
    r"(?:[&*!@:$(+]|\[\d*\]?|\.\.\.)*([A-Za-z_][\w$]*)(?:((?:[?!]?\.|::|->)[A-Za-z_#][\w.?!:>#]*)?([(\[<{].*)?|[?!\])]*)"
)
_NEVER_IN_CODE = re.compile(r"[\w][!@#%^~)\]}]+[A-Za-z\d]")
_NAMES_A_SECRET = re.compile(r"(?i:pass(?:word|wd)?|pwd?|token|secret|key|cred(?:ential)?s?)$")
_TYPE = re.compile(
    r"(?:Str|String|Type|Field|Buffer|Array|Bytes|Input|Config|Like|Value|Data|Schema|Binding|^[uif]\d+\W*)$"
)
_LOOKUP = re.compile(r"(?:os|env|process|import|settings|config|secrets|self|this|z)\.")
_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PIECE = re.compile(r"[^\W_]+")
_WORDLIKE = re.compile(r"[A-Za-z]+(?:\d{1,3}[a-z]?)?|\d{1,4}(?:[A-Za-z]{1,2}|T\d\d)?")
_NUMBER = re.compile(r"[-+$~^]?\d[\d,_]*(?:[./]\d+)*(?:e-?\d+)?[kKMm%s]?|0x[\da-f]{1,16}")
_HASH_OR_ID = re.compile(r"(?:^|[\W_]|0x)(?:[\da-f]{8,}|[\dA-F]{8,}|[\dA-Z]{26})(?:[\W_]|$)")


def secret_at(data: bytes, start: int, hint: Hint, place: Place) -> tuple[int, int] | None:
    """The span of the value that starts there, if it is a secret."""
    found = _VALUE.match(data, start, start + _EXAMINED)
    if not found or not found.lastindex:
        return None
    begin, end = found.span(found.lastindex)
    if found.lastindex == _BARE:
        end = _end_of_bare(data, begin, end)
    value = data[begin:end].decode(errors="replace")
    if (begin == start and _is_code(value, data[end : end + 40], place)) or not is_secret(value, hint):
        return None
    if end == start + _EXAMINED and (whole := _VALUE.match(data, start)):
        return whole.span(whole.lastindex or 0)
    return begin, end


def is_secret(value: str, hint: Hint) -> bool:
    """Whether a literal value is a secret, given what its name suggests."""
    if "\\" in value:
        value = re.sub(r"\\(?=[\W_])", "", value)  # Markdown's escapes
    if len(value) < 3 or _KEYWORD.fullmatch(value.rstrip(".:?!")) or _STAND_IN.search(value):
        return False
    if " " in value:
        is_sentence = not value[0].islower() or _NAMES_A_SECRET.search(value) or _SAMPLE.search(value)
        return hint is Hint.CHOSEN and (not is_sentence or _has_digit(value))
    if hint <= Hint.WEAK or value.endswith(("…", "...")):
        return _is_random(value, 16) and not (hint is Hint.FAINT and _HASH_OR_ID.search(value))
    if _is_random(value, 8):
        return True
    if _SAMPLE.search(value) or _VARIABLE_NAME.fullmatch(value):
        return False
    if _NUMBER.fullmatch(value):
        return value.isdigit() and len(value) >= (4 if hint is Hint.CHOSEN else 12)
    return hint is Hint.CHOSEN or (len(value) >= 8 and _has_digit(value) and not _is_phrase(value))


def _end_of_bare(data: bytes, begin: int, end: int) -> int:
    """Leaves out what belongs to the text around: the next field, and closing punctuation."""
    field = _NEXT_FIELD.search(data, begin, end)
    value = data[begin : field.start() if field else end].rstrip(b",;")
    while (opener := _OPENERS.get(value[-1:])) and value.count(opener) < value.count(value[-1:]):
        value = value[:-1].rstrip(b",;")
    return begin + len(value)


def _is_code(value: str, after: bytes, place: Place) -> bool:
    """Whether a bare value is a variable, a type, a call or the start of a sentence."""
    if place in (Place.STRING, Place.ARGUMENT):
        return place is Place.STRING
    code = _EXPRESSION.fullmatch(value.replace("\\", "").rstrip(".:…"))
    if not code or _NEVER_IN_CODE.search(value):
        return False
    name, members, call = code.groups()
    goes_on = bool(_CODE_GOES_ON.match(after))
    if call:
        return call[-1] in "([{<)]}>" or (after[:1] not in b"\r\n" and not _is_random(name, 4))
    is_telling = bool(_NAMES_A_SECRET.search(members or name) or _TYPE.search(name))
    if _is_random(value, 8) and not is_telling:
        return False
    if place is Place.ENVIRONMENT:  # there even a word or a dotted name is the value itself
        return bool(_LOOKUP.match(value)) or after.startswith(b",") or (goes_on and is_telling)
    if members or (is_telling and not (name.isalnum() and name.islower())):
        return True
    return (not _has_digit(name) or len(name) < 4) and (goes_on or bool(_SENTENCE_GOES_ON.match(after)))


def _is_random(value: str, shortest: int) -> bool:
    """Words make long runs of one kind of character; a generator changes kind every two or three, or never."""
    runs = _RUN.findall(value)
    size = sum(map(len, runs))
    if size < shortest or _is_phrase(value) or _NUMBER.fullmatch(value):
        return False
    changes = len(runs) - len(_PIECE.findall(value))
    return (changes >= 2 and changes * 6 >= size and size < 3.5 * len(runs)) or max(map(len, runs)) >= 24


def _is_phrase(value: str) -> bool:
    """Several words or short numbers, as in a slug, a path or a date."""
    pieces = _PIECE.findall(value)
    return len(pieces) > 1 and all(_WORDLIKE.fullmatch(each) and len(_RUN.findall(each)) <= 3 for each in pieces)


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))
