"""The rules that are not written down yet, as `mistakes` and the report show them."""

from msgspec import Struct

from ...analysis.activity.model import Event
from ..index.summary import Session
from ..rules.finder import RepeatedRule, recurs
from ..rules.rule_files import RuleFiles
from ..rules.standing import standing_rules
from .activity import Activities, Occurrence, one_a_session, roots_of


class Said(Event, array_like=True, gc=False):
    text: str


class Instruction(Struct):
    id: str  # for `sondage rules adopt`
    title: str
    line: str
    cases: list[Occurrence[Said]]
    is_chore: bool = False  # the line is ours, not in the person's own words

    @property
    def roots(self) -> list[Session]:
        return roots_of(self.cases)

    def examples(self, most: int = 3) -> list[Occurrence[Said]]:
        return one_a_session(reversed(self.cases), most)


def repeated_instructions(activities: Activities) -> list[Instruction]:
    """Most costly first. What was said to an agent that now loads the rule does not count towards it."""
    rules = (each.unwritten for each in standing_rules(activities.cache, activities.scope, activities.roots))
    return [_instruction(rule) for rule in rules if recurs(rule)]


def instructions_file(sessions: list[Session]) -> str:
    """Where a line has to go for these sessions' agents to read it."""
    names: set[str] = set()
    for project in {each.project for each in sessions}:
        files = RuleFiles(None, project or "")
        agents = {each.agent for each in sessions if each.project == project}
        names.update(map(files.name_of, files.targets(agents).files))
    return " and ".join(sorted(names))


def _instruction(rule: RepeatedRule) -> Instruction:
    cases = [
        Occurrence(each.session, each.session, Said(each.turn, each.time, 0, each.text)) for each in rule.statements
    ]
    title = f"You had to ask for this: “{rule.text[:-1]}”" if rule.practice else f"You had to say “{rule.text[:-1]}”"
    return Instruction(rule.id, title, rule.text, cases, bool(rule.practice))
