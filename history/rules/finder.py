"""Groups statements into rules, and ranks them by what having to repeat them cost."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import log2

from msgspec import Struct

from ...analysis.shell.actions import LINT, TEST
from ...analysis.text.hashing import stable_hash
from ...analysis.text.redaction import presentable
from ..index.summary import Session
from ..sessions.cache import SessionCache
from .practices import PRACTICES, practices_in
from .statements import Statement
from .wording import RuleWording, says_the_same

_PLAIN_SESSIONS = 3  # a request with no "always" or "don't" in it is a rule only once it keeps coming
_CORRECTION_COST = 2


class RepeatedRule(Struct, eq=False):
    keys: list[str]  # one for each wording, oldest first, so that it is still known when another wording leads
    text: str
    statements: list[Statement]  # one a turn, oldest first
    practice: str = ""  # if the text is that practice's line, and not in the person's own words

    @property
    def id(self) -> str:
        return rule_id(self.keys[0])

    @property
    def sessions(self) -> list[Session]:
        return list(dict.fromkeys(each.session for each in self.statements))

    @property
    def projects(self) -> list[str]:
        return list(dict.fromkeys(each.project for each in self.sessions if each.project))

    def was_said_at(self, session: Session, turn: int) -> bool:
        return any(each.turn == turn and each.session.key == session.key for each in self.statements)


def rule_id(key: str) -> str:
    return f"{stable_hash(key):016x}"[-6:]


def find_rules(cache: SessionCache, statements: Sequence[Statement]) -> list[RepeatedRule]:
    """Those said in several sessions, most costly first."""
    rules = [each for each in group_statements(statements) if recurs(each)]
    for rule in rules:
        if rule.practice and "{" in rule.text:
            test, lint = (_usual_command(cache, rule.sessions, action) for action in (TEST, LINT))
            rule.text = rule.text.format(test=test, lint=lint)
    return sorted(rules, key=lambda each: (-_cost(cache, each), each.id))


def group_statements(statements: Sequence[Statement]) -> list[RepeatedRule]:
    """Every group, however small. The person's own firm words, where they recur, beat a practice's line."""
    by_label: dict[str, list[Statement]] = defaultdict(list)
    for each in statements:
        if each.label_key:
            by_label[each.label_key].append(each)
    worded = [each for each in statements if each.wording and not each.label_key]
    rules = list(map(_in_own_words, _alike(worded, by_label.values())))
    taken = {each for rule in rules if recurs(rule) for each in rule.statements if _says_how(each)}
    labelled = sorted(
        (each for each in rules if each.keys[0].startswith("label ")), key=lambda each: len(each.statements)
    )
    worded_by_model = {names[0]: each for each in labelled if len(names := practices_in(each.text)) == 1}
    for name, practice in PRACTICES.items():
        if practice.unless and any(re.search(practice.unless, each.text) for each in statements):
            continue
        asked = [each for each in statements if name in each.practices and each not in taken]
        if same := worded_by_model.get(name):  # one rule, though only part of the history is labelled
            same.keys.append(f"practice {name}")
            same.statements = one_a_turn([*same.statements, *asked])
        elif asked:
            rules.append(RepeatedRule([f"practice {name}"], practice.line, one_a_turn(asked), name))
    return rules


def recurs(rule: RepeatedRule) -> bool:
    sessions, said = rule.sessions, rule.statements
    if len(sessions) < 2:
        return False
    if any(each.label_key for each in said):
        return True
    if said[0].form and len({each.form for each in said}) == 1:  # one prompt, pasted again
        return False
    if rule.practice:
        least = PRACTICES[rule.practice].least
        return len(sessions) >= (least if len(rule.projects) < len(sessions) else max(least, 3))
    firm = {each.session for each in said if each.wording and each.wording.is_firm}
    names_a_tool = any(each.wording and each.wording.tool for each in said)
    return len(firm) >= 2 or (len(sessions) >= _PLAIN_SESSIONS and bool(firm or not names_a_tool))


def _says_how(statement: Statement) -> bool:
    """Whether it says more than a practice's line would."""
    wording = statement.wording
    return bool(wording and wording.is_firm and (not statement.practices or wording.tool or wording.is_standing))


def _alike(statements: Iterable[Statement], labelled: Iterable[list[Statement]]) -> list[list[Statement]]:
    """Each statement joins the oldest group whose first says the same, so new sessions do not regroup old ones."""
    groups: list[tuple[RuleWording, list[Statement]]] = []
    by_word: dict[str, list[int]] = defaultdict(list)

    def start(wording: RuleWording, members: list[Statement]) -> None:
        for word in wording.words:
            by_word[word].append(len(groups))
        groups.append((wording, members))

    for members in labelled:
        if members[0].wording:
            start(members[0].wording, members)
    for each in statements:
        if (wording := each.wording) and (_says_how(each) or not each.practices):
            near = sorted({at for word in wording.words for at in by_word.get(word, ())})
            if group := next((groups[at] for at in near if says_the_same(wording, groups[at][0])), None):
                group[1].append(each)
            else:
                start(wording, [each])
    return [members for _, members in groups]


def _in_own_words(members: list[Statement]) -> RepeatedRule:
    """Its text is the wording that has most in common with the others, and least of its own."""
    wordings = [each.wording for each in members if each.wording]
    labelled = [each.wording for each in members if each.wording and each.label_key]
    counts = Counter(word for each in wordings for word in each.words)
    lines = Counter(each.line for each in wordings)

    def merit(wording: RuleWording) -> tuple[float, ...]:
        typical = sum(counts[word] / len(wordings) - 0.55 for word in wording.words)
        return (
            wording.is_firm,
            round(typical + 0.4 * bool(wording.rival), 6),
            lines[wording.line],
            wording.is_standing,
            -len(wording.line),
        )

    keys = [f"label {each.label_key}" if each.label_key else each.wording.key for each in members if each.wording]
    return RepeatedRule(list(dict.fromkeys(keys)), max(labelled or wordings, key=merit).line, one_a_turn(members))


def one_a_turn(statements: Iterable[Statement]) -> list[Statement]:
    return sorted({(each.session, each.turn): each for each in statements}.values(), key=lambda each: each.time)


def _cost(cache: SessionCache, rule: RepeatedRule) -> float:
    """Each session counts, and more where the person had to correct the agent, or said that it holds for good."""
    corrected = {(each, trouble.turn) for each in rule.sessions for trouble in cache.troubles(each)}
    by_session: dict[Session, float] = defaultdict(float)
    for each in rule.statements:
        is_standing = bool(each.label_key or (each.wording and each.wording.is_standing))
        by_session[each.session] += 1 + is_standing + _CORRECTION_COST * ((each.session, each.turn) in corrected)
    is_firm = any(each.wording and each.wording.is_firm for each in rule.statements)
    weight = PRACTICES[rule.practice].weight if rule.practice else 1.3 if is_firm else 0.6
    return weight * sum(log2(1 + cost) for cost in by_session.values())


def _usual_command(cache: SessionCache, sessions: list[Session], action: str) -> str:
    """The command that worked in most of these sessions, if there is one."""
    used: Counter[str] = Counter()
    for session in sessions:
        runs = cache.activity(session).step_runs
        used.update({each.command for each in runs if each.action == action and each.command and not each.failed})
    usual = [command for command, count in sorted(used.items()) if 2 * count > len(sessions)]
    return f" (`{presentable(max(usual, key=used.__getitem__))}`)" if usual else ""
