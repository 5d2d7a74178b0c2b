"""Anthropic's Messages API."""

import re
from typing import Any
from urllib.parse import quote

import anthropic

from workbench.core.verdicts import Cause
from workbench.models.calls import Endpoint, Reply, Request
from workbench.models.providers.access import Access
from workbench.models.providers.errors import ProviderError, raise_error_inside
from workbench.models.providers.sdk import Connection, Json, client_options, without

_CAUSE_BY_STOP_REASON = {
    "max_tokens": Cause.TRUNCATED,
    "model_context_window_exceeded": Cause.TOO_LONG,
    "pause_turn": Cause.TRUNCATED,
    "refusal": Cause.REFUSED,
    "schema_enforcement_failed": Cause.UNPARSED,
}
_NO_SCHEMA = re.compile(r"output.config(?!.effort)|output.format|schema|structured")


class Messages:
    def __init__(self, endpoint: Endpoint, access: Access) -> None:
        client = anthropic.AsyncAnthropic(**client_options(anthropic, access), open_telemetry=False)
        headers = {"Authorization": None, "X-Api-Key": access.key}
        self.connection = Connection(anthropic, client, access, headers)
        self._endpoint = endpoint
        self._url = f"{access.url.rstrip('/').removesuffix('/v1')}/v1"

    def settings(self, request: Request) -> Json:
        settings: Json = {"max_tokens": self._endpoint.max_tokens}
        if self._endpoint.temperature is not None:
            settings["temperature"] = self._endpoint.temperature
        if self._endpoint.reasoning_effort:
            settings["reasoning_effort"] = self._endpoint.reasoning_effort
        if request.schema:
            settings["output_config"] = "json_schema"
        return settings

    def drop_rejected_setting(self, settings: Json, error: ProviderError) -> Json:
        if "temperature" in settings and error.rejects_temperature:
            return without(settings, "temperature")
        if _NO_SCHEMA.search(error.complaint):
            return without(settings, "output_config")
        return settings

    async def call(self, request: Request, settings: Json) -> Reply:
        data = await self.connection.post(f"{self._url}/messages", self._body(request, settings))
        raise_error_inside(data)
        text = "".join(block["text"] for block in data["content"] if block["type"] == "text")
        cause = _CAUSE_BY_STOP_REASON.get(data.get("stop_reason"))
        if not text:
            cause = cause or Cause.UNPARSED
        usage = data.get("usage") or {}
        uncached, cache_read, cache_write, output = (
            int(usage.get(f"{kind}_tokens") or 0)
            for kind in ("input", "cache_read_input", "cache_creation_input", "output")
        )
        return Reply(
            text,
            str(data.get("model") or self._endpoint.model_id),
            cause,
            input_tokens=uncached + cache_read + cache_write,
            output_tokens=output,
            cached_tokens=cache_read,
            cache_write_tokens=cache_write,
        )

    async def shutdown_date(self) -> Any:
        model = await self.connection.get(f"{self._url}/models/{quote(self._endpoint.model_id, safe='')}")
        return model.get("retires_at")

    def _body(self, request: Request, settings: Json) -> Json:
        content: Any = request.prompt
        if request.prefix.strip() and request.text.strip():  # the API refuses a blank block
            prefix = {"type": "text", "text": request.prefix, "cache_control": {"type": "ephemeral"}}
            content = [prefix, {"type": "text", "text": request.text}]
        body = {
            "model": self._endpoint.model_id,
            "messages": [{"role": "user", "content": content}],
            **settings,
        }
        if "output_config" in settings:
            body["output_config"] = {"format": {"type": "json_schema", "schema": dict(request.schema or {})}}
        effort = body.pop("reasoning_effort", None)
        if effort == "none":
            body["thinking"] = {"type": "disabled"}
        elif effort:
            body.setdefault("output_config", {})["effort"] = effort
        return body
