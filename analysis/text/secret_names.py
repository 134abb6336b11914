"""How surely a name, such as DB_PASSWORD or cacheKey, says that its value is a secret."""

import re
from enum import IntEnum
from functools import lru_cache


class Hint(IntEnum):
    NONE = 0
    FAINT = 1  # `key`, `session`: only a long random value that is not a hash or an id
    WEAK = 2  # `MAPS_KEY`: only a long random value
    ISSUED = 3  # `token`: a machine makes these, so plain words are not one
    CHOSEN = 4  # `password`: a person makes these, so anything may be one


_PASSWORD = "pass(?:word|wd|phrase|code)|secret|密码|密碼|密钥|パスワード|비밀번호"
_KEY_KINDS = "api|access|private|secret|auth|account|signing|encryption|master|licen[cs]e|client|subscription|shared"
# For RE2, to find where a name may end. `hint_of` then reads the whole of it.
STRONG_NAME = rf"(?:(?i:{_PASSWORD}|pass|pwd?|psk|(?:{_KEY_KINDS})[ _.-]?key)|TOKEN)\d?"
ANY_NAME = (
    rf"(?i:{_PASSWORD}|pass|pwd?|token|credentials?|creds|keys?|auth|pat|jwt|bearer|salt|pepper|sig|signature"
    r"|sess(?:ion)?_?id|session|sid|cookie|hmac)(?:[_-][A-Za-z0-9_]+|[A-Z][a-z]+|\d)?"
)

# Matched against the end of a name's words, in lower case and between spaces. The first to match decides.
_ENDINGS = (
    (
        r"\b(?:(?:pad|[be]os|unk|sep|cls|mask|stop|start|end|special|per|max|min|num|first|last|page|next|continuation"
        r"|cancel(?:lation)?|design|colou?r) token"
        r"|(?:public|pub|publishable|cache|primary|foreign|sort|partition|idempotency|dedupe?|row|object|query"
        r"|translation|host) keys?|(?:is|has|show|hide|forgot) (?:password|secret|token)"
        r"|(?:first|second|pre|render|multi|tests?|all) pass)",
        Hint.NONE,
    ),
    (r"^(?:pass|pwd|oldpwd)", Hint.ISSUED),  # alone, these are more often a verdict and a folder
    (rf"{_PASSWORD}|\b(?:pwd?|psk|(?:db|pg|ssh|store|key|smtp|user|admin)?pass)|(?:{_KEY_KINDS}) ?key", Hint.CHOSEN),
    (r"token|credentials?", Hint.ISSUED),
    (r"^keys?|\b(?:sig|signature|session(?: id)?|sid)", Hint.FAINT),
    (r"\b(?:keys?|auth|creds|pat|jwt|bearer|salt|pepper|cookie|hmac)|appkey|sess(?:ion)?id", Hint.WEAK),
)
_WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\x00-\x7f]+"
_ABOUT_A_SECRET = r"\b(?:ids?|name|file|path|dir|ur[il]|arn|ref|hash|sha|digest|fingerprint|type|version|prefix|at)\b"


@lru_cache(maxsize=4096)
def hint_of(name: str) -> Hint:
    if name == "PASS":  # a test's verdict
        return Hint.NONE
    words = [word.lower() for word in re.findall(_WORD, name)]
    hint = _hint_of_ending(words)
    if hint is not None:
        return Hint.CHOSEN if hint and name.endswith("TOKEN") else hint  # in an environment file even a word is one
    # In API_TOKEN_PROD the telling word is not the last.
    for count in range(len(words) - 1, 0, -1):
        if re.search(_ABOUT_A_SECRET, words[count]):
            break
        if (hint := _hint_of_ending(words[:count])) is not None:
            return min(hint, Hint.ISSUED if hint is Hint.CHOSEN and name.isupper() else Hint.WEAK)
    return Hint.NONE


def _hint_of_ending(words: list[str]) -> Hint | None:
    name = " ".join(words)
    return next((hint for ending, hint in _ENDINGS if re.search(f"(?:{ending})$", name)), None)
