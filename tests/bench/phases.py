"""Measures how well phases follow the conversation.

    cd tests && python -m bench.phases HOME...

phase_labels.tsv, beside this file, holds model-labelled exchanges, by session and the line of their prompt.
"""

import argparse
import csv
from collections import defaultdict
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from sondage.analysis.session.phases import find_phases, phase_at
from sondage.parsers.core.format import Home, LogFinder
from sondage.parsers.registry import FORMATS
from support.parsing import entries_of, read_whole


class Judged(NamedTuple):
    labelled: bool  # as brainstorm
    found: bool
    after_edit: bool


def read_labels():
    labels = defaultdict(dict)
    with Path(__file__).with_name("phase_labels.tsv").open(newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            labels[row["session"]][int(row["line"])] = row["label"]
    return labels


def judge(log, labels):
    entries = entries_of(read_whole(log)[1])
    phases, has_edited, rows = find_phases(entries), False, []
    for number, entry in enumerate(entries, 1):
        if entry.role in ("prompt", "arguments") and entry.line in labels:
            found = phase_at(phases, number).name
            rows.append(Judged(labels[entry.line] == "brainstorm", found == "brainstorm", has_edited))
        has_edited |= entry.tool_kind == "edit" and entry.status == "ok"
    assert len(rows) == len(labels), f"{log.path} lacks a labelled prompt"
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("homes", nargs="+", type=Path)
    homes = parser.parse_args().homes
    logs = {Path(log.path).stem: log for home in homes for log in FORMATS["claude"].find(Home(home, {}), LogFinder())}
    sessions = [judge(logs[session], labels) for session, labels in read_labels().items()]
    rows = [row for session in sessions for row in session]
    print(f"agreement: {sum(row.labelled == row.found for row in rows)} of {len(rows)}")
    for name, part in (("in all", rows), ("after the first edit", [row for row in rows if row.after_edit])):
        right = sum(row.labelled and row.found for row in part)
        labelled, found = sum(row.labelled for row in part), sum(row.found for row in part)
        print(f"brainstorm {name}: recall {right} of {labelled}, precision {right} of {found}")
    for side in ("found", "labelled"):
        runs = [[len(list(run)) for _, run in groupby(getattr(row, side) for row in each)] for each in sessions]
        single, inner = sum(run.count(1) for run in runs), sum(run[1:-1].count(1) for run in runs)
        print(f"one-exchange phases {side}: {single} of {sum(map(len, runs))}, {inner} of them between two others")


if __name__ == "__main__":
    main()
