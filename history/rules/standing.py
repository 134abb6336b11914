"""Where each rule stands: a candidate, in the files already, adopted, or dismissed."""

from collections.abc import Collection, Iterable
from functools import cache as memoised
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from ...analysis.text.formatting import short_day
from ...parsers.registry import FORMATS
from ..index.summary import Session
from ..labels.reading import share_labelled
from ..sessions.cache import SessionCache
from ..sessions.scope import Scope
from .adoption import is_in_place
from .choices import RuleChoice, load_choices
from .effect import Effect, effect_of
from .finder import RepeatedRule, find_rules, group_statements, one_a_turn, recurs
from .rule_files import RuleFiles
from .statements import statements_in, with_labels


class RuleStanding(Struct, frozen=True):
    rule: RepeatedRule
    unwritten: RepeatedRule  # with only the statements made to agents that do not load it
    held_in: str = ""  # the file that says it, if every agent that was told loads one
    unread_in: str = ""  # else a file that says it to other agents only
    adoption: RuleChoice | None = None
    effect: Effect | None = None

    @property
    def id(self) -> str:
        return self.adoption.id if self.adoption else self.rule.id

    @property
    def text(self) -> str:
        return self.adoption.text if self.adoption else self.rule.text

    @property
    def status(self) -> str:
        if self.adoption:
            return f"Adopted on {short_day(self.adoption.time)}, in {' and '.join(self.adoption.files)}."
        if self.held_in:
            return f"{self.held_in} says so already. If it did at the time, the agent is ignoring it."
        if self.unread_in:
            agents = " and ".join(sorted({FORMATS[each.agent].label for each in self.unwritten.sessions}))
            return f"{self.unread_in} says so, but {agents} does not load that file."
        return ""


def standing_rules(
    cache: SessionCache, scope: Scope, sessions: Iterable[Session] | None = None, dismissed: bool = False
) -> list[RuleStanding]:
    """Most costly first, and adopted ones last. `dismissed` gives those that the user turned down instead."""
    statements = with_labels(cache, statements_in(cache, cache.catalog.select(scope) if sessions is None else sessions))
    choices = [] if cache.data_problem else load_choices(cache.data)
    files_of, found = memoised(partial(RuleFiles, cache.homes)), []
    for rule in find_rules(cache, [each for each in statements if scope.covers(each.time)]):
        chosen = [each for each in choices if each.is_about(rule)]
        declined = {each.project for each in chosen if not each.is_adopted}
        rule.statements = [each for each in rule.statements if ((each.session.project or "") in declined) == dismissed]
        if not recurs(rule):
            continue
        told = {(each.project or "", each.agent) for each in rule.sessions}
        holders = {(at, agent): files_of(at).holder(agent, rule.text, rule.practice) for at, agent in sorted(told)}
        adopted = {
            each.project: each for each in chosen if each.is_adopted and is_in_place(files_of(each.project), each)
        }
        lacking = {(at, agent) for (at, agent), holder in holders.items() if not holder and at not in adopted}
        unheard = [each for each in rule.statements if (each.session.project or "", each.session.agent) in lacking]
        names = [files_of(at).name_of(holder) for (at, _), holder in holders.items() if holder]
        standing = RuleStanding(rule, replace(rule, statements=unheard))
        if lacking:
            found.append(replace(standing, unread_in=_unread(rule, [files_of(at) for at, _ in sorted(lacking)])))
        else:
            adoption = next((adopted[at] for at, _ in holders if at in adopted), None)
            found.append(replace(standing, held_in=names[0] if names else "", adoption=adoption))
    return sorted(found, key=lambda each: each.adoption is not None)


def _unread(rule: RepeatedRule, projects: list[RuleFiles]) -> str:
    holders = ((files, files.holder(agent, rule.text, rule.practice)) for files in projects for agent in FORMATS)
    return next((files.name_of(holder) for files, holder in holders if holder), "")


def _is_evenly_labelled(cache: SessionCache, sessions: Collection[Session], adopted: float) -> bool:
    """Labels find more cases, so having them on one side alone would look like an effect."""
    before, after = ([each for each in sessions if (each.started >= adopted) == is_later] for is_later in (False, True))
    return not after or abs(share_labelled(cache, before) - share_labelled(cache, after)) <= 0.1


def adopted_rules(cache: SessionCache, project: str | None) -> list[RuleStanding]:
    """Newest first, each judged on all the sessions of its project. With no project, those of all."""

    @memoised
    def said_in(folder: str) -> tuple[list[RepeatedRule], list[RepeatedRule], dict[Session, int]]:
        statements = statements_in(cache, cache.catalog.select(Scope(folder)))
        return group_statements(statements.all), group_statements(with_labels(cache, statements)), statements.prompts

    found = []
    for choice in load_choices(cache.data):
        if choice.is_adopted and project in (None, choice.project):
            estimated, labelled, prompts = said_in(choice.project)
            groups = labelled if _is_evenly_labelled(cache, prompts, choice.time) else estimated
            said = one_a_turn(each for group in groups if choice.is_about(group) for each in group.statements)
            rule = RepeatedRule(list(choice.keys), choice.text, said)
            effect = effect_of(choice.time, said, prompts, is_in_place(RuleFiles(cache.homes, choice.project), choice))
            found.append(RuleStanding(rule, replace(rule, statements=[]), adoption=choice, effect=effect))
    return found
