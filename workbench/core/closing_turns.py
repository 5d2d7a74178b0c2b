"""Tells a user's last word, such as "thanks", from a request that the product left unanswered."""

import re

_REQUEST = re.compile(r"\A\s*(please|(can|could|would|will) you)\b|[?？؟]\s*\Z", re.IGNORECASE)


def awaits_reply(text: str) -> bool:
    """Tell whether a text plainly asks for something. Judging an earlier answer would hide the silence."""
    return bool(_REQUEST.search(text))
