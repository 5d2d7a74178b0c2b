"""The parts of a trace beside its question and answer, and how a template comes to show them."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from workbench.core.errors import WorkbenchError

PARTS = {
    "system": "System prompt",
    "history": "Earlier turns",
    "context": "Retrieved passages",
    "tools": "Tool calls",
    "closing": "Closing turns",
}
_NAMES_THAT_SHOW = {
    "system": "system|lead_up|steps",
    "history": "history|lead_up|steps",
    "context": "context",
    "tools": "tools|lead_up|steps",
    "closing": "closing|steps",
}


class Defaults(NamedTuple):
    """Default templates, each under the way of replying that it asks for, such as "verdict"."""

    whole: Mapping[str, str]  # these show every part
    short: Mapping[str, str]  # these show only the parts that are added to them

    def includes(self, template: str) -> bool:
        """Whether the template is one of these, unedited but for its parts."""
        parts = parts_in(template)
        return template in (
            *self.whole.values(),
            *(with_parts(short, parts) for short in self.short.values()),
        )

    def template_for(self, reply: str, template: str = "", parts: Collection[str] | None = None) -> str:
        """The template with these parts, or else its own. A default gives way to the one for this `reply`."""
        if not template.strip():
            template = self.whole[reply]
        if not self.includes(template):
            return template if parts is None else with_parts(template, parts)
        if parts is None:
            parts = parts_in(template)
        if set(parts) == set(PARTS):
            return self.whole[reply]
        return with_parts(self.short[reply], parts)


def parts_in(template: str) -> list[str]:
    """Which of PARTS the template names."""
    return [
        part
        for part, names in _NAMES_THAT_SHOW.items()
        if re.search(rf"\{{[{{%][^{{}}]*(?<![\w.])(?:{names})\b", template)
    ]


def with_parts(template: str, parts: Collection[str]) -> str:
    """The template showing these PARTS ahead of the question, in the examples too.

    Parts that were added this way and are no longer wanted go. What the user wrote stays.
    """
    unknown = set(parts).difference(PARTS)
    if unknown:
        raise WorkbenchError(f"{min(unknown)!r} is not a part of a trace. Choose from: {', '.join(PARTS)}.")
    for owner in ("", "example."):
        for part in PARTS:
            template = template.replace(_block(owner, part), "")
    missing = [part for part in PARTS if part in parts and part not in parts_in(template)]
    for owner in ("", "example."):
        opening = rf"^(?:<\w+>\n)?.*\{{\{{-?\s*{re.escape(owner)}(?:question|answer|steps)\b"
        place = re.search(opening, template, re.MULTILINE)
        if place:
            blocks = "".join(_block(owner, part) for part in missing)
            template = template[: place.start()] + blocks + template[place.start() :]
    return template


def _block(owner: str, part: str) -> str:
    return f"{{% if {owner}{part} %}}\n<{part}>\n{{{{ {owner}{part} }}}}\n</{part}>\n{{% endif %}}\n"
