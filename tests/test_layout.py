"""The rules of the source tree."""

import ast
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAYERS = ["parsers", "analysis", "history", "widgets", "app"]
SOURCES = [path.relative_to(ROOT) for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]


def imports_of(path):
    for node in ast.walk(ast.parse((ROOT / path).read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            within = path.parts[: len(path.parts) - node.level] if node.level else ()
            yield (*within, *(node.module or "").split("."))[0]


def test_imports_point_only_to_lower_layers():
    upward = [
        (str(path), name)
        for path in SOURCES
        for name in imports_of(path)
        if name in LAYERS[LAYERS.index(path.parts[0]) + 1 :]
    ]
    assert upward == []


def test_only_the_widgets_and_the_explorer_import_textual():
    users = {
        path.parts[:2] if path.parts[0] == "app" else path.parts[:1]
        for path in SOURCES
        if "textual" in imports_of(path)
    }
    assert users == {("widgets",), ("app", "explorer")}


def test_no_command_loads_textual():
    code = (
        "import sys; from sondage.app.cli import run_command; run_command(['--help']); print('textual' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.endswith("False\n")


def test_the_index_version_covers_every_module_that_the_writer_loads():
    code = """if True:
        import sys
        from sondage.history.indexing import refresh, writer
        from sondage.history.base.index_version import writer_sources
        covered = set(map(str, writer_sources()))
        loaded = [each for name, each in sys.modules.items() if name.startswith("sondage.")]
        print([each.__name__ for each in loaded if not hasattr(each, "__path__") and each.__file__ not in covered])
    """
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
