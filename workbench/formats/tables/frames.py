"""A pandas DataFrame as a file, so that it is read as any other."""

from typing import Any

import orjson

from workbench.core.errors import WorkbenchError

_OPTIONS = orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS


def frame_as_jsonl(frame: Any) -> bytes:
    """Write the frame as JSON Lines. A named index becomes a column."""
    if not hasattr(frame, "select_dtypes"):
        raise WorkbenchError(f"Import a path or a pandas DataFrame, not a {type(frame).__name__}.")
    frame = frame.reset_index([name for name in frame.index.names if name and name not in frame.columns])
    if frame.columns.has_duplicates:
        raise WorkbenchError("Two columns of the DataFrame have one name. Rename one of them.")
    # Through text, or a 32-bit 0.7 would fall just under a threshold of 0.7.
    short = frame.select_dtypes(["float16", "float32"]).columns
    frame = frame.astype(dict.fromkeys(short, str)).astype(dict.fromkeys(short, float))
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    try:
        return b"".join(orjson.dumps(row, _json_value, _OPTIONS) for row in rows)
    except orjson.JSONEncodeError as error:
        raise WorkbenchError(f"The DataFrame has a cell that cannot be read: {error}.") from None


def _json_value(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if hasattr(value, "tolist"):
        return value.tolist()
    return str(value)
