"""Masks secrets. Always give it a whole text and cut afterwards, or half a key slips through."""

import re
from functools import cache
from typing import Any

from .plain import plain

MASK = "[redacted]"

_NAME = (
    r"(?i:pass(?:word|wd|phrase)|[_.-]pass|[_.-]pwd|secret|token|credentials?"
    r"|(?:api|access|private|secret|auth|account|signing|encryption|master|license|client)[_-]?key(?:_base)?)"
)
_QUOTE = r"""\\?["'`]"""
# A pattern with a group masks that group alone. Bare values are left when they are plainly code.
_PATTERNS = (
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?s:.*?)(?:-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----|\z)",
    r"\b(?:sk|pk|rk)[-_](?:live|test|ant|proj|or|svcacct)[-_][\w-]{12,}",
    r"\bsk-[\w-]*[A-Za-z0-9]{20,}[\w-]*",
    r"\b(?:gh[pousr]|hf|npm|gsk|whsec|dop_v1|shp(?:at|ss))_[A-Za-z0-9]{20,}",
    r"\b(?:github_pat_|glpat-|pypi-AgE|xai-|GOCSPX-|ya29\.|hvs\.|AGE-SECRET-KEY-|lin_api_|AIza)[\w-]{20,}",
    r"\b(?:xox[abeoprs]|xapp)-[A-Za-z0-9-]{10,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"\bSG\.[\w-]{16,}\.[\w-]{16,}",
    r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})",
    r"://[^\s/:@]*:([^\s/]+)@",
    r"://([\w-]{20,})@",
    rf"(?i:authorization){_QUOTE}?\s*[:=]\s*(?:{_QUOTE})?(?i:bearer|basic|token) +([\w.~+/=-]{{6,}})",
    r"\b[Bb]earer +([\w.~+/=-]{20,})",
    r"""\bcurl\b[^\n]*? (?:-u|--user) +["']?[^\s:]+:([^\s"']+)""",
    rf"""{_NAME}(?:{_QUOTE})?\]?(?:: *\w+)? *(?::=|=>|[:=]) *\\?"(?P<double>[^"\n]{{3,}})\"""",
    rf"""{_NAME}(?:{_QUOTE})?\]?(?:: *\w+)? *(?::=|=>|[:=]) *'(?P<single>[^'\n]{{3,}})'""",
    rf"""{_NAME}(?:{_QUOTE})?[ \t]*[:=][ \t]*(?P<bare>[^\s"'`=][^\s"'`]{{3,}})""",
    r"""--(?:password|token|api-key|secret) +["']?(?P<flag>[^\s"'-][^\s"']{3,})""",
    r"""(?i:\b(?:password|passphrase) is:? +)["'`]?(?P<said>[^\s"'`]{6,})""",
)
_PLACEHOLDER = re.compile(r"\$\{.*|\$[A-Z_]+|\$\(.*|<.*|\{.*|%\(?\w+[%)]s?|\*+|\.+|…|\[redacted\].*")
_CODE = re.compile(r"[&*!]?[A-Za-z_][\w.]*(?:[(\[<{].*|\.[A-Za-z_]+[,;)!]*)|[\d.,]{1,5}[,;)]*")
_IDENTIFIER = re.compile(r"[A-Za-z_]+[,;:.)]*")
_KEYWORD = re.compile(
    r"(?i:none|null|nil|true|false|undefined|string|str|bool|bytes|\w*(?:token|password|secret|key))\W*"
)


@cache
def _secret() -> Any:
    import re2

    return re2.compile("|".join(_PATTERNS).encode())


def redact(text: str) -> str:
    """Mask keys, tokens, private keys, and passwords in URLs and assignments."""
    data = text.encode(errors="replace")
    pieces: list[bytes] = []
    position = 0
    for match in _secret().finditer(data):
        start, end = match.span(match.lastindex or 0)
        lead = data[max(match.start() - 1, 0) : start].decode(errors="replace")
        if _is_secret(data[start:end].decode(errors="replace"), lead, match.lastgroup):
            pieces += (data[position:start], MASK.encode())
            position = end
    return b"".join([*pieces, data[position:]]).decode(errors="replace") if pieces else text


def _is_secret(value: str, lead: str, group: bytes | None) -> bool:
    if _PLACEHOLDER.fullmatch(value):
        return False
    if group == b"said":
        return not _IDENTIFIER.fullmatch(value)
    if group != b"bare":
        return True
    if redact(value) != value:
        return True
    if _KEYWORD.fullmatch(value) or _CODE.fullmatch(value):
        return False
    # `token: expired` is prose or a type; `TOKEN=expired` and `password: swordfish` are settings.
    is_setting = lead.endswith("=") or lead.isupper() or "pass" in lead.lower() or len(value) >= 24
    return is_setting or not _IDENTIFIER.fullmatch(value)


def presentable(text: str, mask: bool = True) -> str:
    """Log text made fit to show, copy or store."""
    text = plain(text)
    return redact(text) if mask else text
