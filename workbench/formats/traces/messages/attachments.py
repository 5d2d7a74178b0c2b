"""Images, sounds and files in a message. Every API nests the same few fields in its own way."""

import mimetypes
import re
from base64 import b64encode
from typing import Any

from workbench.core.traces import Attachment
from workbench.formats.tables.column_names import snake_case
from workbench.formats.tables.json_values import as_list, as_text, first_of

# Langfuse stores media apart, and leaves a token where it was.
MEDIA_TOKEN_START = "@@@langfuseMedia:"
_MEDIA_TOKEN = re.compile(MEDIA_TOKEN_START + r"type=([^|@]*)\|[^@]*@@@")
_NAMES = {
    "image": "image image_url input_image output_image image_file image_data computer_screenshot",
    "audio": "audio audio_url input_audio output_audio",
    "video": "video video_url",
    "file": "file input_file document document_url inline_data file_data file_url blob uri media binary",
}
_KIND_OF = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_TYPE_OF_SUFFIX = mimetypes.MimeTypes().types_map[True] | {".webp": "image/webp"}  # the same on any machine
_DATA_KEYS = ("data", "base64", "bytes", "file_data", "content", "image", "audio", "video", "document")
_ADDRESS_KEYS = ("url", "uri", "image_url", "file_url", "file_uri", "document_url", "file_id", "path", "id")
_ADDRESS = re.compile(r"data:|@@@|[\w+-]+://|[^\n]{1,1000}\.\w{2,5}\Z")  # base64 has no colon or dot


def attachment_in(part: dict[str, Any]) -> Attachment | None:
    """Read a part of a message that is an image, a sound or a file. Return None for any other part."""
    kind = _kind(part)
    if kind:
        return _attachment(kind, _fields(part))
    return None


def listed_attachments(message: dict[str, Any]) -> list[Attachment]:
    """Read what a message keeps beside its content, as Ollama's `images` and OpenAI's spoken reply."""
    attachments = []
    for key, kind in (("images", "image"), ("audio", "audio"), ("experimental_attachments", "file")):
        for item in as_list(message.get(key)):
            attachments.append(_attachment(kind, _fields(item if isinstance(item, dict) else {"data": item})))
    return attachments


def without_media_tokens(text: str) -> tuple[str, list[Attachment]]:
    if MEDIA_TOKEN_START not in text:
        return text, []
    attachments = [Attachment(0, token[1] or "file", token[0]) for token in _MEDIA_TOKEN.finditer(text)]
    return _MEDIA_TOKEN.sub("", text).strip(), attachments


def is_inline(attachment: Attachment) -> bool:
    return attachment.source.startswith(("data:", MEDIA_TOKEN_START))


def placeholder(attachments: list[Attachment]) -> str:
    """Return the text of a turn that has only these attachments, such as "[image]"."""
    kinds = (attached.media_type.partition("/")[0] for attached in attachments)
    return " ".join(f"[{kind if kind in _NAMES else 'file'}]" for kind in kinds)


def _kind(part: dict[str, Any]) -> str | None:
    """A part says what it is by its type or, in Gemini's and Bedrock's APIs, by the key that holds it."""
    stated = part.get("type") or part.get("kind") or part.get("block_type")
    if stated:
        return _KIND_OF.get(snake_case(as_text(stated)[:50]))
    holders = (snake_case(key) for key, value in part.items() if isinstance(value, dict))
    return next((_KIND_OF[key] for key in holders if key in _KIND_OF), None)


def _fields(part: dict[str, Any]) -> dict[str, str]:
    """Gather a part's texts by snake-case name, however deep they lie. The innermost wins."""
    fields = {snake_case(key): value for key, value in part.items() if value and isinstance(value, str)}
    for key, value in part.items():
        if isinstance(value, dict) and key != "cache_control":
            fields |= _fields(value)
    return fields


def _attachment(kind: str, fields: dict[str, str]) -> Attachment:
    name = as_text(first_of(fields, "filename", "display_name", "name", "title"))
    data = as_text(first_of(fields, *_DATA_KEYS))
    source = data or as_text(first_of(fields, *_ADDRESS_KEYS))
    media_type = _media_type(fields, source, name) or fields.get("modality", kind)
    if data and fields.get("type") == "text":  # Anthropic's plain-text document
        source = f"data:text/plain;base64,{b64encode(data.encode(errors='replace')).decode()}"
    elif data and not _ADDRESS.match(data):
        source = f"data:{_full_type(media_type)};base64,{data}"
    return Attachment(0, media_type, source, name)


def _media_type(fields: dict[str, str], source: str, name: str) -> str | None:
    in_source = re.match(rf"(?:data:|{MEDIA_TOKEN_START}type=)([\w.+-]+/[\w.+-]+)", source)
    if in_source:
        return in_source[1]
    stated = first_of(fields, "media_type", "mime_type", "content_type", "image_mimetype")
    return stated or _TYPE_OF_SUFFIX.get("." + fields.get("format", name).rpartition(".")[2].lower())


def _full_type(media_type: str) -> str:
    if "/" in media_type:
        return media_type
    if media_type == "image":  # a browser tells an image's real format from its bytes
        return "image/png"
    return "application/octet-stream"
