"""The files that Claude Code keeps beside a log."""


def meta_path(path: str) -> str:
    return path.removesuffix(".zst").removesuffix(".jsonl") + ".meta.json"
