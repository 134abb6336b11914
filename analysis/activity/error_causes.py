"""Errors whose cause is known, whichever agent's tools worded them."""

import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

ErrorCategory = Literal[
    "hallucination", "tool_misuse", "context_loss", "scope_creep", "format_violation", "environment", "unclassified"
]


class Cause(NamedTuple):
    category: ErrorCategory
    title: str  # a cause with a title is one mistake however it is worded; the others group by signature
    words: str = ""  # its first group that matches is what the error is about


MISSING_PATH, WRONG_FOLDER, LINT_RULE, OVERREACH = "missing path", "wrong folder", "lint rule", "overreach"
MISSING_COMMAND, UNKNOWN_OPTION, MISSING_SCRIPT = "missing command", "unknown option", "missing script"
MISSING_MODULE, MISSING_TOOL, BROKEN_LINK = "missing module", "no such tool", "broken link"
TOO_LARGE, BLOCKED_WAIT, REFUSED, SIGNING = "file too large", "blocked wait", "refused", "signing"
LACKS = (MISSING_COMMAND, UNKNOWN_OPTION, MISSING_SCRIPT, MISSING_MODULE, MISSING_TOOL)  # one mistake for each subject

# The first that fits is taken.
CAUSES = {
    "unread file": Cause(
        "tool_misuse",
        "Edits rejected because the file had not been read",
        r"has not been read yet|must read (?:the )?file",
    ),
    "stale file": Cause(
        "context_loss",
        "Edits rejected because the file had changed since it was read",
        r"modified since (?:it was (?:last )?)?read|unexpectedly modified",
    ),
    "text mismatch": Cause(
        "context_loss",
        "Edits aimed at text that is not in the file",
        r"string to replace not found|old_?string.{0,20}not found"
        r"|could not find (?:oldstring|the exact text|the string)"
        r"|failed to find (?:expected lines|context)|^no match found|\b0 occurrences found",
    ),
    "ambiguous edit": Cause(
        "tool_misuse",
        "Edits whose text matched in several places",
        r"found (?:\d+|multiple) (?:matches|occurrences)|expected \d+ occurrences? but found",
    ),
    "empty edit": Cause(
        "context_loss",
        "Edits that changed nothing",
        r"^no changes (?:made|to make|to apply)",
    ),
    "folder as file": Cause(
        "tool_misuse",
        "Folders read as if they were files",
        r"\bEISDIR\b|is a directory",
    ),
    TOO_LARGE: Cause(
        "tool_misuse",
        "Reads of files too large to read whole",
        r"exceeds maximum allowed (?:tokens|size)",
    ),
    "bare glob": Cause(
        "tool_misuse",
        "Unquoted globs rejected by zsh",
        r"^(?:\(eval\)|zsh):.*no matches found: (\S+)",
    ),
    BLOCKED_WAIT: Cause(
        "tool_misuse",
        "Waits with `sleep` that the agent's harness blocked",
        r"^blocked: (?:standalone )?sleep",
    ),
    "bad arguments": Cause(
        "format_violation",
        "Tool calls with missing or malformed arguments",
        r"InputValidationError|invalid (?:tool )?(?:parameters|arguments)|validation failed for tool|invalid patch",
    ),
    MISSING_TOOL: Cause(
        "hallucination",
        "",
        r"no such tool(?: available: (\S+))?|unknown (?:skill|tool):? (\S+)|unsupported call: (\S+)"
        r"|(?:unavailable tool|no tool named) ['\"]([^'\"]+)|^tool '([^']+)' does not exist",
    ),
    "outside workspace": Cause(
        "scope_creep",
        "Attempts to reach outside the working folder",
        r"allowed working director|outside (?:of )?the (?:workspace|project|allowed)",
    ),
    "ignored file": Cause(
        "tool_misuse",
        "Attempts to stage files that git ignores",
        r"ignored by one of your \.gitignore",
    ),
    SIGNING: Cause(
        "environment",
        "Commits that could not be signed",
        r"failed to sign the data|^error: signing file",
    ),
    WRONG_FOLDER: Cause(
        "context_loss",
        "Commands run from the wrong folder",
        r"\bcd:(?:\d+:)? (?:no such file or directory: (\S+)|(\S+): no such file|can't cd to (\S+))"
        r"|cannot find main module|does not contain main module|not a git repository|no makefile found"
        r"|could not find `Cargo.toml`|could not read package\.json|^no go files in",
    ),
    MISSING_SCRIPT: Cause(
        "environment",
        "",
        r"missing script: \"?([\w:-]+)|has a \"([\w:-]+)\" script|(?:command|script) \"([\w:-]+)\" not found"
        r"|script not found \"([\w:-]+)|no rule to make target .([\w-]+)'|no task (\S+) found",
    ),
    MISSING_COMMAND: Cause(
        "environment",
        "",
        r"(?-i:command not found: (\S+)|([^\s:]+): (?:command )?not found$)|'(\S+)' is not recognized as",
    ),
    MISSING_MODULE: Cause(
        "environment", "", r"no module named '?([\w.]+)|(?<!TS2307: )cannot find (?:module|package) '([@\w][^']*)'"
    ),
    MISSING_PATH: Cause(
        "hallucination",
        "Paths that did not exist",
        r"(?:path does not exist|(?:file or directory|file|path) not found):? ([^\s,]*[^\s,.])"
        r"|no such file or directory(?::|, \w+) '?([^\s']+)|([^\s']+?)'?: no such file or directory(?!:)"
        r"|pathspec '([^']+)' did not match|can't open file '([^']+)'|file does not exist|no such file|file not found",
    ),
    UNKNOWN_OPTION: Cause(
        "hallucination",
        "",
        r"(?:unknown|unrecognized|invalid|illegal|unexpected|no such) (?:flag|option|argument|switch)s?\W+?"
        r"(?:-- '?(\w)\b|(--?\w[\w-]*))|unknown json field: \"(\w+)"
        r"|(?:unknown|unrecognized) (?:sub)?command\W+([\w-]+)",
    ),
    "unknown name": Cause(
        "hallucination",
        "",
        r"undefined: (\S+)|has no (?:attribute|field or method|exported member) '?([\w.]+)|cannot import name '(\w+)"
        r"|cannot find name '(\w+)|name '(\w+)' is not defined|(\w+) is not (?:defined|a function)"
        r"|property '(\w+)' does not exist",
    ),
    "bad syntax": Cause(
        "format_violation",
        "",
        r"SyntaxError|IndentationError|JSONDecodeError|syntax error|parse error|invalid (?:json|yaml)|unexpected EOF",
    ),
    REFUSED: Cause(
        "environment",
        "",
        r"not (?:allowed|permitted)|permission denied|prohibits|protected branch|rule violations|is deprecated"
        r"|being deprecated|not logged in|bad credentials|(?:requires|missing required) .{0,30}scope",
    ),
    # No one line shows these.
    LINT_RULE: Cause("format_violation", "Failures of the project's lint and format checks"),
    BROKEN_LINK: Cause("environment", ""),
    OVERREACH: Cause(
        "scope_creep",
        "Changes that went beyond what was asked",
    ),
}
UNKNOWN = Cause("unclassified", "")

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
