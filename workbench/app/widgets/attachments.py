"""A trace's attachments as HTML. Only an inline raster image is drawn; nothing is ever fetched."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from html import escape
from io import BytesIO
from math import sqrt

from PIL import Image, ImageOps

from workbench.core.traces import Attachment

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")  # not SVG, which can hold scripts and addresses
_MOST_PIXELS_READ = 50_000_000
_MOST_PIXELS_SENT = 2_500_000
_MOST_BYTES_SENT_WHOLE = 300_000
_LONGEST_NAME = 200


def attachments_html(attachments: Iterable[Attachment], *, raw: bool = False) -> str:
    html = "".join(_attachment_html(attached, raw=raw) for attached in attachments)
    return html and f'<div class="attachments">{html}</div>'


def _attachment_html(attached: Attachment, *, raw: bool) -> str:
    name = attached.name or attached.media_type
    if not attached.source.startswith("data:"):
        return _chip(name, f"not fetched from {attached.source[:_LONGEST_NAME]}")
    if raw:
        return _chip(name, "attached")
    return _image_html(name, attached.source) or _chip(name, "attached, and cannot be shown here")


def _chip(name: str, remark: str) -> str:
    return f'<span class="chip"><b>{escape(name[:_LONGEST_NAME])}</b> {escape(remark)}</span>'


def _image_html(name: str, data_url: str) -> str | None:
    """Make a new data URL from the bytes, so that the type which the trace claims counts for nothing."""
    try:
        content = b64decode(data_url.partition(";base64,")[2])
        image = Image.open(BytesIO(content), formats=_FORMATS)
        pixels, media_type = image.width * image.height, image.get_format_mimetype()
        if pixels > _MOST_PIXELS_READ:
            return None
        if pixels > _MOST_PIXELS_SENT or len(content) > _MOST_BYTES_SENT_WHOLE:
            content, media_type = _reduced(image), "image/webp"
    except (ValueError, OSError, SyntaxError, Image.DecompressionBombError):  # Pillow's, for broken files
        return None
    source = f"data:{media_type};base64,{b64encode(content).decode()}"
    return f'<img src="{source}" alt="{escape(name)}" height="{image.height}" tabindex="0" decoding="async">'


def _reduced(image: Image.Image) -> bytes:
    """Limit the area and not the sides, so that a screenshot of a long page stays readable."""
    scale = sqrt(_MOST_PIXELS_SENT / (image.width * image.height))
    image.thumbnail((image.width * scale, image.height * scale))
    out = BytesIO()
    ImageOps.exif_transpose(image).save(out, "WEBP", method=0)
    return out.getvalue()
