"""The fields that are read from a line of a Claude Code log. The others, over half of its bytes, are skipped."""

from typing import Any

from msgspec import Struct

from ..core.json_structs import Count


class TextPiece(Struct, gc=False):
    type: str = ""
    text: str = ""
    title: str | None = None  # these two for what a web search found
    url: str | None = None


class ContentBlock(TextPiece, gc=False):
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    is_error: bool | None = None
    content: str | list[TextPiece] | dict[str, Any] | None = None


Content = str | list[ContentBlock] | None


class CacheCreation(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = None


class Iteration(Struct, gc=False):
    type: str = ""
    model: str | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: CacheCreation | None = None


class ServerToolUse(Struct, gc=False):
    web_search_requests: Count | None = None


class TokenCounts(Iteration, gc=False):
    iterations: list[Iteration] | None = None
    speed: str | None = None
    service_tier: str | None = None
    server_tool_use: ServerToolUse | None = None


class ClaudeMessage(Struct, frozen=True, gc=False):
    id: str = ""
    model: str = ""
    content: Content = None
    usage: TokenCounts | None = None


class Details(Struct, rename="camel", gc=False):
    agent_id: str = ""
    plan: str | None = None
    answers: dict[str, Any] | None = None


class Origin(Struct, gc=False):
    kind: str = "human"


class Attachment(Struct, rename="camel", frozen=True, gc=False):
    type: str = ""
    prompt: Content = None
    command_mode: str = ""
    origin: Origin | None = None
    is_meta: bool = False


class WorktreeSession(Struct, rename="camel", gc=False):
    original_cwd: str = ""
    worktree_path: str = ""


class LogLine(Struct, rename="camel", gc=False):
    type: str = ""
    subtype: str = ""
    uuid: str = ""
    parent_uuid: str | None = None
    session_id: str = ""
    timestamp: str = ""
    cwd: str = ""
    relocated_cwd: str = ""
    worktree_session: WorktreeSession | None = None
    git_branch: str | None = None
    permission_mode: str = ""
    prompt_source: str = ""
    tool_denial_kind: str = ""
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False
    origin: Origin | None = None
    message: ClaudeMessage = ClaudeMessage()
    tool_use_result: Details | str | list[Any] | None = None
    attachment: Attachment = Attachment()
    content: Content = None
    operation: str = ""
    custom_title: str = ""
    ai_title: str = ""
    summary: str = ""
    leaf_uuid: str = ""
