"""The batch files of OpenAI's and Anthropic's APIs, whose requests and results are joined by `custom_id`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.formats.tables.json_values import as_text, first_of, pick
from workbench.formats.tables.rows import rows_of
from workbench.formats.tables.sources import BadRowError, Row, Source, quoted, suffix_of
from workbench.formats.traces.tools import chat_logs
from workbench.formats.traces.tools.flat import Record
from workbench.formats.traces.tools.grouping import grouped

WITHOUT_REQUESTS = (
    "holds a batch's results without their questions. Import it together with its file of requests."
)
_REQUEST_KEYS = {"body", "params"}
_RESULT_KEYS = {"response", "result", "error"}


def is_request(record: Record) -> bool:
    return "custom_id" in record and bool(record.keys() & _REQUEST_KEYS) and not record.keys() & _RESULT_KEYS


def is_result(record: Record) -> bool:
    has_request = record.keys() & {*_REQUEST_KEYS, "request"}
    return "custom_id" in record and bool(record.keys() & _RESULT_KEYS) and not has_request


def files_of_batch(files: list[Path]) -> list[Path]:
    """List the files of requests and then those of results, if there are both. They are read as one."""
    first_rows = {
        file: _first_row(file) for file in files if len(files) > 1 and suffix_of(file) in (".jsonl", ".json")
    }
    requests = [file for file, row in first_rows.items() if is_request(row)]
    results = [file for file, row in first_rows.items() if is_result(row)]
    if requests and results:
        return requests + results
    return []


def _first_row(file: Path) -> Record:
    with suppress(WorkbenchError, BadRowError):  # it is reported when the file is read
        for _, row in rows_of(Source(file)):
            return row
    return {}


def records(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    """Yield each request with its result. A request with none is a trace with no answer."""
    if not source.companions:
        raise source.error(
            "holds a batch's requests without their answers. Import it together with its file of results."
        )
    others = (
        rows_of(replace(source, path=file, size_read=0, on_progress=lambda _: None))
        for file in source.companions
    )
    for members in grouped(
        source, chain(rows, chain.from_iterable(others)), lambda row: as_text(row.get("custom_id"))
    ):
        (number, request), custom_id = members[0], quoted(members[0][1].get("custom_id"))
        requests = [row for _, row in members if is_request(row)]
        replies = [row for _, row in members if _succeeded(row)]  # a failed request may have been sent again
        if not requests:
            source.reject(
                number, f"the result {custom_id} has no request. Import every file of the batch.", request
            )
        elif any(other != request for other in requests) or any(other != replies[0] for other in replies):
            raise source.error(
                f"the custom_id {custom_id} has several requests or results. Import one batch at a time."
            )
        elif replies:
            yield (
                number,
                request | {key: replies[0][key] for key in ("response", "result") if key in replies[0]},
            )
        else:
            source.note("The request failed or has no result, so the trace has no answer", number)
            yield number, request | {"response": None}


def _succeeded(row: Record) -> bool:
    if pick(row, "result.type") == "succeeded":
        return True
    has_error = row.get("error") or first_of(row, "response.body.error")
    return bool(row.get("response")) and not has_error and pick(row, "response.status_code") in (None, 200)


def flatten(record: Record) -> Record:
    request = first_of(record, "body", "params")
    response = first_of(record, "response.body", "response", "result")
    return chat_logs.flat_call(record, request, response, id=record.get("custom_id"))
