"""Measures how well corrections and confusion are found, and fits analysis/cues/weights.py.

    cd tests && python -m bench.accuracy HOME... [--first-only] [--write]

Each HOME holds agents' logs and a LABELS.tsv with the columns file, line, speaker and label.
reply_labels.tsv, beside this file, holds the second set: model-labelled replies, by a checksum of their `file`.
"""

import argparse
import csv
import math
import random
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from sondage.analysis.cues import weights as shipped
from sondage.analysis.cues.agent import AGENT, CONFUSION_CUES
from sondage.analysis.cues.person import PERSON
from sondage.analysis.signals.failed_calls import undoings
from sondage.analysis.signals.neighbours import prompt_evidence, reply_evidence
from sondage.parsers.core.format import Home, LogFinder
from sondage.parsers.registry import FORMATS
from support.parsing import entries_of, read_whole

KINDS = {"human": "correction", "agent": "confusion"}
PRIORS = {
    "correction": {"bias": -3.0} | {name: cue.prior for name, cue in PERSON.cues.items()},
    "confusion": {"bias": -3.0} | {name: AGENT.cues[name].prior for name in CONFUSION_CUES},
}
SPREAD = 0.6  # the standard deviation of each weight about its prior
LEAN = 0.6  # added to the bias: F1 is best when a turn is flagged at odds of about one in three, not at evens
FOLDS, SHUFFLES = 5, 10


class Example(NamedTuple):
    session: str
    line: int
    cues: tuple[str, ...]
    positive: bool


def read_labels(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return [row for row in csv.DictReader(file, delimiter="\t") if row["label"] != "unsure"]


def read_examples(homes, more):
    """Every labelled row that is not `unsure`, by kind. A row that no parser yields has no cues, so it is missed."""
    examples = {kind: [] for kind in PRIORS}
    for home in homes:
        names = (path.relative_to(home).as_posix() for path in home.rglob("*"))
        files = {f"{crc32(name.encode()):08x}": name for name in names}
        rows = read_labels(home / "LABELS.tsv")
        rows += [
            row | {"file": files[row["file_crc32"]], "speaker": "agent"} for row in more if row["file_crc32"] in files
        ]
        cues = cues_by_line(home, {str(home / row["file"]) for row in rows})
        for row in rows:
            path, line, kind = str(home / row["file"]), int(row["line"]), KINDS[row["speaker"]]
            names = tuple(name for name in PRIORS[kind] if name == "bias" or name in cues[path, line, kind])
            examples[kind].append(Example(path, line, names, row["label"] == kind))
    return examples


def cues_by_line(home, paths):
    cues = defaultdict(set)
    for log_format in FORMATS.values():
        for log in log_format.find(Home(home, {}), LogFinder()):
            for key in log_format.sessions_in(log) if log.path in paths else ():
                entries = entries_of(read_whole(log, key)[1])
                for number, mask in prompt_evidence(entries, undoings(entries)):
                    cues[log.path, entries[number - 1].line, "correction"].update(PERSON.names(mask))
                for number, mask in reply_evidence(entries):
                    cues[log.path, entries[number - 1].line, "confusion"].update(AGENT.names(mask))
    return cues


def fit(examples, priors):
    """Logistic regression with a Gaussian prior on each weight, by Newton steps on one weight at a time."""
    weights = dict(priors)
    scores = [sum(weights[name] for name in example.cues) for example in examples]
    rows = {name: [row for row, example in enumerate(examples) if name in example.cues] for name in priors}
    for _ in range(30):
        for name, prior in priors.items():
            slope, curve = (weights[name] - prior) / SPREAD**2, 1 / SPREAD**2
            for row in rows[name]:
                chance = 1 / (1 + math.exp(-scores[row]))
                slope += chance - examples[row].positive
                curve += chance * (1 - chance)
            weights[name] -= slope / curve
            for row in rows[name]:
                scores[row] -= slope / curve
    weights["bias"] += LEAN
    return {name: round(weight, 2) for name, weight in weights.items()}


def judged(examples, weights):
    """(is trouble, is flagged) for each example."""
    return [(each.positive, sum(weights.get(name, 0) for name in each.cues) > 0) for each in examples]


def cross_validated(examples, priors):
    """Each session judged by weights that were fitted without it, pooled over several ways to deal the folds."""
    sessions = sorted({example.session for example in examples})
    results = []
    for seed in range(SHUFFLES):
        random.Random(seed).shuffle(sessions)
        for fold in range(FOLDS):
            unseen = set(sessions[fold::FOLDS])
            weights = fit([example for example in examples if example.session not in unseen], priors)
            results += judged([example for example in examples if example.session in unseen], weights)
    return results


def figures(results):
    hit, missed, false = (results.count(pair) for pair in ((True, True), (True, False), (False, True)))
    precision, recall = hit / max(hit + false, 1), hit / max(hit + missed, 1)
    return f"P {precision:.2f}  R {recall:.2f}  F1 {2 * hit / max(2 * hit + missed + false, 1):.2f}"


def weights_module(fitted):
    lines = ['"""The weight of each cue, in log-odds. tests/bench/accuracy.py writes this file."""']
    for kind, weights in fitted.items():
        lines += ["", f"{kind.upper()} = {{", *(f'    "{name}": {weight},' for name, weight in weights.items()), "}"]
    return "\n".join(lines) + "\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("homes", metavar="HOME", nargs="+", type=lambda name: Path(name).resolve())
    parser.add_argument("--first-only", action="store_true", help="leave out the second set of labels")
    parser.add_argument("--write", action="store_true", help="replace analysis/cues/weights.py with the fitted weights")
    arguments = parser.parse_args()
    for home in arguments.homes:
        if not (home / "LABELS.tsv").is_file():
            parser.error(f"{home} has no LABELS.tsv")
    more = [] if arguments.first_only else read_labels(Path(__file__).with_name("reply_labels.tsv"))
    fitted = {}
    for kind, examples in read_examples(arguments.homes, more).items():
        fitted[kind] = fit(examples, PRIORS[kind])
        positives, sessions = sum(each.positive for each in examples), len({each.session for each in examples})
        print(f"{kind}: {positives} of {len(examples)} turns, in {sessions} sessions")
        print(f"  cross-validated  {figures(cross_validated(examples, PRIORS[kind]))}")
        print(f"  fitted on all    {figures(judged(examples, fitted[kind]))}")
        print(f"  shipped weights  {figures(judged(examples, getattr(shipped, kind.upper())))}")
    if arguments.write:
        Path(shipped.__file__).write_text(weights_module(fitted))


if __name__ == "__main__":
    main()
