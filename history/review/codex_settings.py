"""What Codex is told in place of the user's configuration, which would bring its MCP servers and notifications."""

import json
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..base.errors import SondageError

# As settings, since --disable rejects a name that the installed release does not know.
_FEATURES_OFF = """shell_tool unified_exec hooks apps plugins multi_agent memories view_image image_generation
    browser_use computer_use"""
# Without these the text would go to OpenAI, whichever provider the user has chosen.
_KEPT = ("model", "model_provider", "openai_base_url", "chatgpt_base_url", "cli_auth_credentials_store")
_SECRET = ("experimental_bearer_token", "http_headers")  # other users can read a command line


def codex_settings() -> tuple[list[str], str | None]:
    """Values for `-c`, and the provider that they choose if it is not Codex's own."""
    config = _configuration()
    config |= config.get("profiles", {}).get(config.get("profile"), {})
    kept = {name: config[name] for name in _KEPT if name in config}
    provider = kept.get("model_provider")
    if table := config.get("model_providers", {}).get(provider):
        kept["model_providers"] = {provider: {name: value for name, value in table.items() if name not in _SECRET}}
    off = {"features": dict.fromkeys(_FEATURES_OFF.split(), False), "web_search": "disabled", "notify": []}
    return list(_dotted(kept | off)), provider


def _configuration() -> dict[str, Any]:
    path = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise SondageError(f"Cannot tell from {path} where Codex would send the text: {error}") from error


def _dotted(table: dict[str, Any], above: str = "") -> Iterator[str]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{above}{name}.")
        else:
            yield f"{above}{name}={json.dumps(value, ensure_ascii=False, default=str)}"
