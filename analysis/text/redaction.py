"""Masks secrets. Always give it a whole text and cut afterwards, or half a key slips through."""

import re
from functools import cache
from typing import Any

from .sanitise import plain

MASK = "[redacted]"

_NAME = (
    r"(?i:pass(?:word|wd|phrase)|[_.-]pass|[_.;-]pwd|secret|token|credentials?|密码|パスワード"
    r"|(?:api|access|private|secret|auth|account|signing|encryption|master|license|client)[_-]?key(?:_base)?)"
)
_SUFFIX = r"_\w{1,12}"  # as in API_TOKEN_PROD
_QUOTE = r"""\\?["'`]"""
_ASSIGNED = rf"{_NAME}(?:{_QUOTE})?\]?(?:: *\w+)? *(?::=|=>|[:=]) *"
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
    r"://[^\s/:@\[]*:(\d*[^\s\d/?#\"'`,)\]>][^\s@\"'`]*)@[\w\[]",  # a password with a slash, but not a port and a path
    r"://([\w-]{20,})@",
    r"[?&](?:sig|(?:X-Amz-|X-Goog-)?[Ss]ignature)=([\w%+/=-]{16,})",
    r"""\b[Cc]ookie: *([\w.-]+=[^\n"']{16,})""",
    r"""\b(?:(?:mysql|mariadb)\w*\b[^\n|;&]*? -p|sshpass +-p *)["']?([^\s"']{3,})""",
    rf"<\w*{_NAME}>([^<\s]{{3,}})</",
    rf"(?i:authorization){_QUOTE}?\s*[:=]\s*(?:{_QUOTE})?(?i:bearer|basic|token) +([\w.~+/=-]{{6,}})",
    r"\b[Bb]earer +([\w.~+/=-]{20,})",
    r"""\bcurl\b[^\n]*? (?:-u|--user) +["']?[^\s:]+:([^\s"']+)""",
    rf'{_ASSIGNED}"((?:[^"\\\n]|\\.){{3,}})"',
    rf'{_ASSIGNED}\\"([^"\n]{{3,}}?)\\?"',
    rf"{_ASSIGNED}'([^'\n]{{3,}})'",
    rf"""{_NAME}(?:{_QUOTE}|\*\*)?[ \t]*[:=：](?:\*\*)?[ \t]*`?(?P<bare>[^\s"'`=][^\s"'`]{{3,}})""",
    rf"""(?:{_NAME}{_SUFFIX}|(?i:_key)(?:{_SUFFIX})?)(?:{_QUOTE})? *[:=] *(?:{_QUOTE})?(?P<doubtful>[\w+/=-]{{12,}})""",
    rf"\|[ `*]*[\w.-]*{_NAME}[ `*]*\|[ `]*(?P<cell>[^\s|`]{{8,}})[ `]*\|",
    rf"{_NAME}: *[|>][-+]? *\n +(\S[^\n]*)",
    r"\bmachine +\S+\s+login +\S+\s+password +(\S+)",
    r"""--(?:password|token|api-key|secret) +["']?(?P<flag>[^\s"'-][^\s"']{3,})""",
    r"""(?i:\b(?:password|passphrase) is:? +)["'`]?(?P<said>[^\s"'`]{6,})""",
)
_PLACEHOLDER = re.compile(r"\$\{.*|\$[A-Z_]+|\$\(.*|<.*|\{.*|%\(?\w+[%)]s?|\*+|\.+|…|\[redacted\].*")
_CODE = re.compile(
    r"[&*!]?[A-Za-z_][\w.]*(?:[(\[<{].*|\.[A-Za-z_]+[,;)!]*)|[\d.,]{1,5}[,;)]*"
    r"|(?:(?:\w*_)?(?i:token|password|secret|key)|\w*(?:Token|Password|Secret|Key))\W*"  # a variable that holds one
)
_IDENTIFIER = re.compile(r"[A-Za-z_]+[,;:.)]*")
_KEYWORD = re.compile(r"(?i:none|null|nil|true|false|undefined|string|str|bool|bytes)\W*")
_LOOKUP = re.compile(r"(?:os|env|process|import|settings|config|self|this|z)\.|[\w.]+[(\[]$|[\w.]+\(\)")
_RANDOM = re.compile(r"(?=.*\d.*[A-Za-z].*\d|.*[a-z]{4}\d{4})(?!.*[a-z]{3}[_/-][a-z]{3}).*")
_MIXED = re.compile(r"(?=.*\d)(?=.*[A-Za-z]{4}).*")
_LONGEST_HARMLESS = 500  # characters; this also keeps the search linear


@cache
def _secret() -> Any:
    import re2

    return re2.compile("|".join(_PATTERNS).encode())


def redact(text: str) -> str:
    """Mask keys, tokens, private keys, and passwords in URLs and assignments."""
    data = text.encode(errors="replace")
    pieces: list[bytes] = []
    kept = position = 0
    while match := _secret().search(data, position):
        start, end = match.span(match.lastindex or 0)
        lead = data[max(match.start() - 1, 0) : start].decode(errors="replace")
        if not match.lastindex or _is_secret(data[start:end].decode(errors="replace"), lead, match.lastgroup):
            pieces += (data[kept:start], MASK.encode())
            kept = position = end
        else:  # what is harmless as a whole may still hold a secret, or a surer name for one
            position = match.start() + 1 if match.lastgroup == b"doubtful" else start
    return b"".join([*pieces, data[kept:]]).decode(errors="replace") if pieces else text


def _is_secret(value: str, lead: str, group: bytes | None) -> bool:
    if len(value) > _LONGEST_HARMLESS:
        return True
    if _PLACEHOLDER.fullmatch(value):
        return False
    if group == b"said":
        return not _IDENTIFIER.fullmatch(value)
    if group == b"cell":  # far more often such a table describes the setting
        return bool(_MIXED.fullmatch(value)) and not _CODE.fullmatch(value)
    if group == b"doubtful":
        return bool(_RANDOM.fullmatch(value))
    if group != b"bare":
        return True
    if _KEYWORD.fullmatch(value):
        return False
    if lead.isupper() and not lead.endswith("= ") and not _LOOKUP.match(value):
        return True  # an environment file: there even a word or a dotted name is the value itself
    if _CODE.fullmatch(value):
        return False
    # `token: expired` is prose or a type; `token=expired` and `password: swordfish` are settings.
    is_setting = lead.endswith("=") or lead.isupper() or "pass" in lead.lower() or len(value) >= 24
    return is_setting or not _IDENTIFIER.fullmatch(value)


def presentable(text: str, mask: bool = True) -> str:
    """Log text made fit to show, copy or store."""
    text = plain(text)
    return redact(text) if mask else text
