"""Decisions in dialogue: an approved plan, an answered question, or a choice that somebody stated."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ...parsers.handoffs.decisions import Choice, alternatives_of, choice_in
from ...parsers.handoffs.markdown import markdown_tree
from ...parsers.handoffs.reader import decisions_in
from ...parsers.handoffs.tree import Node
from ..text.own_words import own_words

# Every stated choice holds one of these, so the index can name the turns worth reading.
SHARED_PHRASES = (
    *("ll go with", "will go with", "going with", "went with", "ll stick", "sticking with", "settled on"),
    *("we decided", "i decided", "ve decided", "have decided", "i chose", "we chose", "i opted", "we opted"),
    *("we ll use", "we will use", "the decision is"),
)
HUMAN_PHRASES = (
    *("go with", "go for", "stick with", "stick to", "option", "decision", "decided", "instead of", "rather than"),
    *(f"{opening} {verb}" for opening in ("let s", "lets") for verb in ("use", "keep", "switch")),
)

_LEAD = r"(?:^|[,;:—–] ?| - |\b(?:so|and|then|but) )(?:(?:ok|okay|yes|yeah|no|right|then|so|now|just|please)\W+)*"
_SHARED = (
    r"\b(?:i|we)(?:'ll| will|'re|'m| am| are) (?:go(?:ing)? with|stick(?:ing)? (?:with|to)) \S"
    r"|^(?:going|sticking) with \S"
    r"|\b(?:i|we)(?:'ve| have)? (?:decided (?:to|on|that|against)|chose|opted (?:for|to)|settled on|went with) \S"
    r"|\bwe(?:'ll| will) use \S|\bthe decision is (?:to|that) \S"
)
_BY_AGENT = re.compile(_SHARED, re.IGNORECASE)
_BY_PERSON = re.compile(
    rf"{_SHARED}|\blet'?s (?:go (?:with|for)|stick (?:with|to)|use|keep|switch to) \S|^(?:decision|decided): \S"
    rf"|{_LEAD}(?:(?:go|stick) with \S|(?:use|keep) .{{2,80}} (?:instead of|rather than) \S)",
    re.IGNORECASE,
)
_UNSETTLED = re.compile(r"(?i)\b(?:if|unless|whether|maybe|perhaps|once|until|before|when|suppose|why|shall|should)\b")
_VAGUE = re.compile(
    r"(?i)[\w', ]{0,30} (?:with|use|keep) (?:it|th(?:is|at)(?: \w+)?)\W*"
)  # "Going with that approach."
_PICK = re.compile(
    r"(?i)^(?:(?:ok|okay|yes|yeah|sure|please|let'?s|do|go|with|for|use|try|i|like|prefer|we'll)\W+)*"
    r"option ([a-e1-6])(?= *$|[,.;:!]| [-–—]| please| it is| sounds| because| for now)"
)
_OPTION = re.compile(r"(?im)^[\s#*-]{0,12}(option )?([a-e1-6])(?(1)\b|[.)])[\s*:.)—–-]*(\S.*)")
_APPROVAL = re.compile(
    r"(?i)\W*(?:(?:ok|okay|yes|please|great)\W+)*(?:implement (?:the|this) plan|go ahead|approved|lgtm|proceed|do it"
    r"|looks good|(?:ok|okay|yes)\W*$)(?![^.]*\bbut\b)"
)
_SENTENCE_END = re.compile(r"(?<=[.?!])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.) +")
_FENCED = re.compile(r"```.*?(?:```|\Z)|<([a-z][\w-]*)(?: [^<>\n]{0,200})?>\n.*?(?:</\1>|\Z)", re.DOTALL)
_OFFER = re.compile(r"(?:questions: )?(?:options: (?=\w+: ))?(\w+): (.*)")
_PURPOSES = ("why", "rationale", "motivation", "context", "problem", "goal", "summary", "overview", "approach")
_LONGEST_SENTENCE, _LONGEST_PROMPT, _LONGEST_TEXT = 500, 4000, 100_000


def stated_choices(text: str, by_person: bool) -> Iterator[Choice]:
    """Sentences that settle something. Questions, conditions, quotations and pasted text do not."""
    if by_person and len(text) > _LONGEST_PROMPT:  # a brief or a paste: only its ends are conversation
        text = text.partition("\n")[0] + "\n" + text.rpartition("\n")[2]
    pattern = _BY_PERSON if by_person else _BY_AGENT
    for line in _FENCED.sub("\n", text[:_LONGEST_TEXT]).replace("’", "'").split("\n"):
        sentences = _SENTENCE_END.split(line.replace("**", "").lstrip(" -*"))
        for sentence, following in zip(sentences, [*sentences[1:], ""], strict=True):
            if len(sentence) > _LONGEST_SENTENCE or not pattern.search(sentence) or not own_words(line[:200]):
                continue
            said = own_words(sentence)
            cue = pattern.search(said)
            if not cue or said.rstrip().endswith(("?", ":")) or _UNSETTLED.search(said[: cue.end()]):
                continue
            if not _VAGUE.fullmatch(sentence.strip()):
                found = choice_in(re.sub(r"(?i)^(?:decision|decided): ", "", sentence.strip()))
                explains = re.match(r"(?i)(?:because|that way|the reason|it's|it is)\b", following)
                yield replace(found, reason=following) if explains and not found.reason else found


def picked_option(reply: str) -> str | None:
    """The letter or number that a reply such as "ok, option 2" picks."""
    first = _SENTENCE_END.split(reply[:_LONGEST_SENTENCE].strip().partition("\n")[0].replace("’", "'"))[0]
    found = None if first.endswith("?") else _PICK.match(first)
    return found[1].lower() if found else None


def choice_among(offer: str, picked: str, reply: str) -> Choice | None:
    """What a pick stands for, from the options that the agent had listed."""
    listed = _OPTION.findall(offer[:_LONGEST_TEXT])
    options: dict[str, str] = {}
    for _, key, text in [each for each in listed if each[0]] or listed:
        options.setdefault(key.lower(), text.partition("**")[0].strip(" :*") or text)
    if picked not in options or len(options) < 2:
        return None
    choice = options.pop(picked)
    return Choice(choice, None, tuple(options.values()), choice_in(reply.partition("\n")[0]).reason)


def answered_choices(answers: str, asking: str) -> Iterator[Choice]:
    """`answers` has lines of "question → answer"; `asking` is the input of the call that offered the options."""
    offers = _offers(asking)
    question = ""
    for line in answers.split("\n"):
        start, arrow, answer = line.rpartition(" → ")
        known = next((each for each in offers if each and line.startswith(f"{each} → ")), None)
        if known:
            start, answer = known, line[len(known) + 3 :]
        question = f"{question} {start if arrow else line}".strip()
        if arrow and answer.strip():
            options = offers.get(known or question.partition("\n")[0]) or offers.get("", {})
            chosen = [label for label in options if f", {label}, " in f", {answer.strip()}, "]
            reason = " ".join(filter(None, (options[label] for label in chosen))) or None
            others = tuple(_unmarked(label) for label in options if label not in chosen)
            yield Choice(_unmarked(answer), known or question, others, reason)
        question = "" if arrow else question


def plan_choices(plan: str) -> Iterator[Choice]:
    """The plan as one decision, then any that it lists itself."""
    tree = markdown_tree(plan[:_LONGEST_TEXT].split("\n"))
    nodes = [(each.name, each) for each in _every(tree)]
    titles = (each.text if name == "plan" else each.whole for name, each in nodes if name not in _PURPOSES)
    if not (title := next(filter(None, titles), None)):
        return
    purpose = next(filter(None, map(dict(reversed(nodes)).get, _PURPOSES)), None)
    said = (
        [each for each in (purpose.text, *(child.flattened for child in purpose.children)) if each] if purpose else []
    )
    reason = (f"{said[0]} {'; '.join(said[1:])}" if said[0].endswith(":") else said[0]) if said else None
    rejected = (each for name, each in nodes if name.startswith(("alternatives", "rejected")))
    own = decisions_in(tree)
    theirs = {one for each in own for one in each.alternatives}
    yield Choice(
        title, None, tuple(one for each in rejected for one in alternatives_of(each) if one not in theirs), reason
    )
    yield from own


def approves_plan(reply: str) -> bool:
    return bool(_APPROVAL.match(reply[:_LONGEST_SENTENCE]))


def _offers(asking: str) -> dict[str, dict[str, str]]:
    """Each question's options, with what each was said to mean. Options under no question are under ""."""
    offers: dict[str, dict[str, str]] = {}
    options: dict[str, str] = {}
    question, label, is_listing = "", "", False
    for line in asking.split("\n"):
        key, value = found.groups() if (found := _OFFER.match(line)) else ("", line)
        is_listing = key in ("choices", "options") or (is_listing and not key)
        if key in ("question", "prompt"):
            if question:
                options = {}
            elif options:  # this agent writes a question after its options
                offers[value], options = offers.pop(""), {}
                continue
            question = value
        elif key == "label" or (is_listing and value):
            label = value
            options[label] = ""
            offers[question] = options
        elif key == "description" and label in options:
            options[label] = value
    return offers


def _unmarked(label: str) -> str:
    return label.replace("(Recommended)", "").strip()


def _every(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from _every(node.children)
