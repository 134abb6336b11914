"""import braintrust."""

import os
from pathlib import Path

import click
import msgspec

from ....analysis.text.formatting import count_of
from ....history.base.errors import BadInput
from ....history.sources.braintrust_import import import_braintrust_file, import_braintrust_project
from ...context.run import Run
from ..shared.options import command, group

_EXAMPLE = "sondage import braintrust export.json\nsondage import braintrust --project claude-code"

import_group = group("import", "Bring in sessions that are kept elsewhere.", _EXAMPLE)


@command("braintrust", _EXAMPLE)
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--project", metavar="NAME", help="Fetch this project's logs, with the key in BRAINTRUST_API_KEY.")
def braintrust(run: Run, file: Path | None, project: str | None) -> None:
    """Import Braintrust traces from an export, a folder of its parts, or a project."""
    imports = run.homes.dirs.imports
    if file and project is None:
        report = import_braintrust_file(file, imports)
    elif project and not file:
        key, url = os.environ.get("BRAINTRUST_API_KEY", ""), os.environ.get("BRAINTRUST_API_URL")
        report = import_braintrust_project(project, imports, key, url, run.warn)
    else:
        raise BadInput("Give either a FILE or --project NAME.")
    for warning in report.warnings:
        run.warn(warning)
    if run.json:
        return run.out.json(msgspec.structs.asdict(report))
    others = f"{report.updated_spans:,} updated, {report.unchanged_spans:,} already there"
    run.out.line(f"{count_of(report.traces, 'trace')}: {count_of(report.new_spans, 'new span')}, {others}.")
    run.out.line(("`sondage list --global --agent braintrust` lists those with no log on this machine.", "dim"))


import_group.add_command(braintrust)
