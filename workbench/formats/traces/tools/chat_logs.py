"""Logs that keep a model API's request beside its response."""

from typing import Any

from workbench.formats.tables.json_values import as_dict, first_of
from workbench.formats.traces.messages import exchange
from workbench.formats.traces.tools.flat import Record, flat_row

_HALVES = (("request", "response"), ("body", "response"), ("params", "result"), ("input", "output"))
_REPLY_KEYS = ("choices", "role", "content", "stop_reason")


def _halves(record: Record) -> tuple[Record, Any, tuple[str, ...]] | None:
    """Find the request, the response, and the keys that hold them."""
    for asked, returned in _HALVES:
        if asked in record and returned in record:
            request = as_dict(first_of(record, f"{asked}.body", asked))
            if "messages" in request or ("input" in request and asked != "input"):
                return request, first_of(record, f"{returned}.body", returned), (asked, returned)
    if "messages" in record and (first_of(record, "choices.0.message") or record.get("role") == "assistant"):
        reply = {key: record[key] for key in _REPLY_KEYS if key in record}
        request = {"system": record.get("system"), "messages": record["messages"]}
        return request, reply, (*request, *reply)
    return None


def recognises(record: Record) -> bool:
    return _halves(record) is not None


def flatten(record: Record) -> Record:
    halves = _halves(record)
    if not halves:
        return record
    request, response, taken = halves
    others = {name: value for name, value in record.items() if name not in taken}
    return others | flat_call(record, request, response, id=first_of(record, "id", "custom_id"))


def flat_call(record: Record, request: Any, response: Any, id: Any) -> Record:
    model = first_of(response, "model", "message.model") or first_of(request, "model")
    if first_of(response, "error"):
        response = None
    return flat_row(record, exchange(request, response, ("request", "response")), id=id, model=model)
