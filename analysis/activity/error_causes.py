"""Errors whose cause is known, whichever agent's tools worded them, and what prevents each."""

import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

ErrorCategory = Literal[
    "hallucination", "tool_misuse", "context_loss", "scope_creep", "format_violation", "unclassified"
]


class Cause(NamedTuple):
    category: ErrorCategory
    title: str  # a cause with a title is one mistake however it is worded; the others group by signature
    advice: str
    words: str = ""  # its first group that matches is what the error is about


MISSING_PATH, WRONG_FOLDER, LINT_RULE, OVERREACH = "missing path", "wrong folder", "lint rule", "overreach"
MISSING_COMMAND, UNKNOWN_OPTION, UNREAD_FILE = "missing command", "unknown option", "unread file"

# The first that fits is taken.
CAUSES = {
    UNREAD_FILE: Cause(
        "tool_misuse",
        "Edits rejected because the file had not been read",
        "Open a file with the read tool before editing it: a search hit or shell output does not count as a read.",
        r"has not been read yet|must read (?:the )?file",
    ),
    "stale file": Cause(
        "context_loss",
        "Edits rejected because the file had changed since it was read",
        "Read a file again before editing it if a formatter, a merge or the user may have touched it.",
        r"modified since (?:it was (?:last )?)?read|unexpectedly modified",
    ),
    "text mismatch": Cause(
        "context_loss",
        "Edits aimed at text that is not in the file",
        "Copy the text to replace from a fresh read of the file, not from memory.",
        r"string to replace not found|old_?string.{0,20}not found"
        r"|could not find (?:oldstring|the exact text|the string)"
        r"|failed to find (?:expected lines|context)|^no match found|\b0 occurrences found",
    ),
    "ambiguous edit": Cause(
        "tool_misuse",
        "Edits whose text matched in several places",
        "Include the enclosing function's name or a unique neighbouring line in the text to replace.",
        r"found (?:\d+|multiple) (?:matches|occurrences)|expected \d+ occurrences? but found",
    ),
    "empty edit": Cause(
        "context_loss",
        "Edits that changed nothing",
        "Check whether a change is already in the file before making it.",
        r"^no changes (?:made|to make|to apply)",
    ),
    "folder as file": Cause(
        "tool_misuse",
        "Folders read as if they were files",
        "List a path before reading it when it has no file extension.",
        r"\bEISDIR\b|is a directory",
    ),
    "file too large": Cause(
        "tool_misuse",
        "Reads of files too large to read whole",
        "Search a large file first, then read only the lines that matter.",
        r"exceeds maximum allowed (?:tokens|size)",
    ),
    "bare glob": Cause(
        "tool_misuse",
        "Unquoted globs rejected by zsh",
        "The shell is zsh, which aborts on a glob with no match: quote globs (`--include='*.py'`) or use `find`.",
        r"^(?:\(eval\)|zsh):.*no matches found: (\S+)",
    ),
    "blocked wait": Cause(
        "tool_misuse",
        "Waits with `sleep` that the agent's harness blocked",
        "Run long commands in the background instead of waiting with `sleep`.",
        r"^blocked: sleep",
    ),
    "bad arguments": Cause(
        "format_violation",
        "Tool calls with missing or malformed arguments",
        "Check a tool's required parameters before calling it.",
        r"InputValidationError|invalid (?:tool )?(?:parameters|arguments)|validation failed for tool|invalid patch",
    ),
    "no such tool": Cause(
        "hallucination",
        "Calls to tools or skills that do not exist",
        "Use only the tools and skills that are listed as available.",
        r"no such tool(?: available: (\S+))?|unknown (?:skill|tool):? (\S+)|unsupported call: (\S+)"
        r"|(?:unavailable tool|no tool named) ['\"]([^'\"]+)|^tool '([^']+)' does not exist",
    ),
    "outside workspace": Cause(
        "scope_creep",
        "Attempts to reach outside the working folder",
        "Stay inside the project's folder, and ask before reaching outside it.",
        r"allowed working director|outside (?:of )?the (?:workspace|project|allowed)",
    ),
    "ignored file": Cause(
        "tool_misuse",
        "Attempts to stage files that git ignores",
        "Check `git status` before `git add`, and leave out what `.gitignore` excludes.",
        r"ignored by one of your \.gitignore",
    ),
    "signing": Cause(
        "unclassified",
        "Commits that could not be signed",
        "Commits are signed with a key that needs the user: if signing fails, stop and ask.",
        r"failed to sign the data|^error: signing file",
    ),
    WRONG_FOLDER: Cause(
        "context_loss",
        "Commands run from the wrong folder",
        "Do not assume which folder the shell is in. Start from an absolute path, as in `(cd /abs/path && …)`.",
        r"\bcd:(?:\d+:)? (?:no such file or directory: (\S+)|(\S+): no such file|can't cd to (\S+))"
        r"|cannot find main module|does not contain main module|not a git repository|no makefile found"
        r"|could not find `Cargo.toml`|could not read package\.json|^no go files in",
    ),
    MISSING_COMMAND: Cause(
        "unclassified",
        "",
        "Say in the project's instructions how its tools are run.",
        r"command not found: (\S+)|([^\s:]+): (?:command )?not found$|'(\S+)' is not recognized as",
    ),
    MISSING_PATH: Cause(
        "hallucination",
        "Guesses at paths that do not exist",
        "Find a file by listing or searching before opening it; do not guess paths from convention.",
        r"(?:path does not exist|(?:file or directory|file|path) not found):? ([^\s,]*[^\s,.])"
        r"|no such file or directory(?::|, \w+) '?([^\s']+)|([^\s']+?)'?: no such file or directory(?!:)"
        r"|pathspec '([^']+)' did not match|can't open file '([^']+)'|file does not exist|no such file|file not found",
    ),
    UNKNOWN_OPTION: Cause(
        "hallucination",
        "",
        "Check `--help` before using an option from memory.",
        r"(?:unknown|unrecognized|invalid|illegal|unexpected|no such) (?:flag|option|argument|switch)s?\W+?([\w-]+)",
    ),
    "unknown name": Cause(
        "hallucination",
        "",
        "Search for a name's definition before using it, and for its uses before renaming or removing it.",
        r"undefined: (\S+)|has no (?:attribute|field or method|exported member) '?([\w.]+)|cannot import name '(\w+)"
        r"|cannot find name '(\w+)|name '(\w+)' is not defined|(\w+) is not (?:defined|a function)"
        r"|property '(\w+)' does not exist|missing script: \"?([\w:-]+)|no rule to make target .([\w-]+)",
    ),
    "bad syntax": Cause(
        "format_violation",
        "",
        "Put code of more than a line in a file rather than inside shell quotes, and check that it parses.",
        r"SyntaxError|IndentationError|JSONDecodeError|syntax error|parse error|invalid (?:json|yaml)|unexpected EOF",
    ),
    LINT_RULE: Cause(
        "format_violation",
        "Code that broke the project's lint rules",
        "Name this rule in the project's instructions, so that code is written to it the first time.",
        r"(?-i::\d+:(?:\d+:)? .* \((?!typecheck)([a-z][a-z0-9]{2,})\)$|(?:^|\d:? )([A-Z]{1,4}\d{3,4}) "
        r"|\d (lint/[\w/]+)|^\d+:\d+ error .* ([@a-z]+[/-][a-z/-]+)$)",
    ),
    OVERREACH: Cause(
        "scope_creep",
        "Changes that went beyond what was asked",
        "Change only what was asked for. Suggest anything else, and wait for an answer.",
    ),
}
UNKNOWN = Cause("unclassified", "", "")

_OVERREACH = (
    r"(?i)\b(?:(?:did ?n[o'’]?t|never|have ?n[o'’]?t) (?:\w+ )?(?:ask|tell|told|request)(?:ed)? (?:you|u|for)"
    r"|(?:only|just) (?:asked|wanted)|(?:nobody|no one|who) (?:asked|told you)|out of scope|scope creep"
    r"|unrelated (?:changes?|files?|code)|(?:was|is)n[o'’]?t (?:part of|asked|requested)"
    r"|why did you (?:also|touch)|(?:do ?n[o'’]?t|stop) (?:touch|refactor|rewrit)\w* (?:any\w*|other|the rest))"
)


@lru_cache(maxsize=4096)
def cause_of(line: str) -> tuple[str, str]:
    """The name of an error line's cause and the path, option or name that it is about. Either may be empty."""
    for name, words in _patterns():
        if found := words.search(line):
            return name, next(filter(None, found.groups()), "")
    return "", ""


def objects_to_overreach(words: str) -> bool:
    """Whether a correction says that the agent did more than it was asked to."""
    return re.search(_OVERREACH, words) is not None


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    return [(name, re.compile(cause.words, re.IGNORECASE)) for name, cause in CAUSES.items() if cause.words]
