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
_FILE = "\0file"  # where a row keeps the file that it is from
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
    rows = chain(rows, *(_rows_of_companion(source, file) for file in source.companions))
    for members in grouped(source, rows, lambda row: as_text(row.get("custom_id"))):
        number, first = members[0]
        custom_id = quoted(first.get("custom_id"))
        holder = replace(source, path=first.get(_FILE, source.path), in_folder=True)
        rows_with_id = [{key: cell for key, cell in row.items() if key != _FILE} for _, row in members]
        requests = list(filter(is_request, rows_with_id))
        replies = list(filter(_succeeded, rows_with_id))  # a failed request may have been sent again
        if not requests:
            cause = f"the result {custom_id} has no request. Import every file of the batch."
            holder.reject(number, cause, rows_with_id[0])
        elif _differ(requests) or _differ(replies):
            cause = f"the custom_id {custom_id} has several requests or results. Import one batch at a time."
            raise holder.error(cause, number)
        elif replies:
            yield (
                number,
                requests[0] | {"response": first_of(replies[0], "response.body", "response", "result")},
            )
        else:
            holder.note("The request failed or has no result, so the trace has no answer", number)
            yield number, requests[0] | {"response": None}


def _rows_of_companion(source: Source, file: Path) -> Iterator[Row]:
    for number, row in rows_of(replace(source, path=file, size_read=0, on_progress=lambda _: None)):
        yield number, row | {_FILE: file}


def _differ(rows: list[Record]) -> bool:
    return any(row != rows[0] for row in rows)


def _succeeded(row: Record) -> bool:
    if pick(row, "result.type") == "succeeded":
        return True
    has_error = row.get("error") or first_of(row, "response.body.error")
    return bool(row.get("response")) and not has_error and pick(row, "response.status_code") in (None, 200)


def flatten(record: Record) -> Record:
    request = first_of(record, "body", "params")
    return chat_logs.flat_call(record, request, record["response"], id=record.get("custom_id"))
