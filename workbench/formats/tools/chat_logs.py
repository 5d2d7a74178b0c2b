"""Logs that keep a model API's request beside its response."""

from workbench.formats.json_values import first_of
from workbench.formats.messages import exchange
from workbench.formats.tools.flat import Record, flat_row


def wrote(record: Record) -> bool:
    request = first_of(record, "request.body", "request", "body")
    return isinstance(request, dict) and "response" in record and bool({"messages", "input"} & request.keys())


def flatten(record: Record) -> Record:
    if not wrote(record):
        return record
    request = first_of(record, "request.body", "request", "body")
    response = first_of(record, "response.body", "response")
    failed = isinstance(response, dict) and response.get("error")
    others = {name: value for name, value in record.items() if name not in ("request", "response", "body")}
    model = first_of(response, "model") or first_of(request, "model")
    turns = exchange(request, None if failed else response)
    return others | flat_row(record, turns, id=first_of(record, "id", "custom_id"), model=model)
