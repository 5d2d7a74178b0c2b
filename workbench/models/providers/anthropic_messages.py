"""Anthropic's Messages API."""

import re
from typing import Any

import anthropic

from workbench.core.verdicts import Cause
from workbench.models.calls import Endpoint, Reply, Request
from workbench.models.providers.access import Access
from workbench.models.providers.hosted import Json, client_options, post

_ENDINGS = {
    "max_tokens": Cause.TRUNCATED,
    "model_context_window_exceeded": Cause.TRUNCATED,
    "pause_turn": Cause.TRUNCATED,
    "refusal": Cause.REFUSED,
    "schema_enforcement_failed": Cause.UNPARSED,
}


class Messages:
    status_error: type[Any] = anthropic.APIStatusError
    connection_error: type[Exception] = anthropic.APIConnectionError

    def __init__(self, endpoint: Endpoint, access: Access) -> None:
        self.client = anthropic.AsyncAnthropic(**client_options(anthropic, access), open_telemetry=False)
        self._model = endpoint.model_id
        self._url = f"{access.url.rstrip('/').removesuffix('/v1')}/v1/messages"
        self._headers: Json = dict.fromkeys((*access.withheld, "Authorization"), anthropic.omit)
        self._headers["X-Api-Key"] = access.key or anthropic.omit
        self._always: Json = {"max_tokens": endpoint.max_tokens}
        if endpoint.temperature is not None:
            self._always["temperature"] = endpoint.temperature
        if endpoint.reasoning_effort == "none":
            self._always["thinking"] = {"type": "disabled"}
        elif endpoint.reasoning_effort:
            self._always["effort"] = endpoint.reasoning_effort
        self._structured = True

    def settings(self, request: Request) -> Json:
        structured = {"output_config": "json_schema"} if request.schema and self._structured else {}
        return self._always | structured

    def drop_rejected_setting(self, settings: Json, complaint: str) -> None:
        if "temperature" in complaint:
            self._always.pop("temperature", None)
        elif "output_config" in settings and re.search("output.(config|format)|schema|structured", complaint):
            self._structured = False

    async def call(self, request: Request, settings: Json) -> Reply:
        content: Any = request.prompt
        if request.prefix.strip() and request.text.strip():  # the API refuses a blank block
            shared = {"type": "text", "text": request.prefix, "cache_control": {"type": "ephemeral"}}
            content = [shared, {"type": "text", "text": request.text}]
        body = {"model": self._model, "messages": [{"role": "user", "content": content}], **settings}
        if "output_config" in settings:
            body["output_config"] = {"format": {"type": "json_schema", "schema": dict(request.schema or {})}}
        if "effort" in settings:
            body.setdefault("output_config", {})["effort"] = body.pop("effort")
        data = await post(self.client, self._url, body, self._headers)
        text = "".join(block["text"] for block in data["content"] if block["type"] == "text")
        usage = data.get("usage") or {}
        fresh, read, written, output = (
            int(usage.get(f"{kind}_tokens") or 0)
            for kind in ("input", "cache_read_input", "cache_creation_input", "output")
        )
        return Reply(
            text,
            str(data.get("model") or self._model),
            _ENDINGS.get(data.get("stop_reason")) or (None if text else Cause.UNPARSED),
            input_tokens=fresh + read + written,
            output_tokens=output,
            cached_tokens=read,
            cache_write_tokens=written,
        )
