"""A judge version as text, to read or to set beside another."""

from difflib import unified_diff
from textwrap import indent

from workbench.judges.spec import RULE_LISTS, JudgeSpec, Member

_BLOCKS = ("definition", "exclusions", *RULE_LISTS, "examples", "template", "source")

_RULE_TITLES = {
    "keywords": "Fails on the keywords",
    "patterns": "Fails on the patterns",
    "tools_called": "Fails on a call of",
    "tools_not_called": "Fails without a call of",
    "call_patterns": "Fails on a call that matches",
    "tool_errors": "Fails on an error from",
    "exceptions": "Except",
}


def logic_in_words(spec: JudgeSpec) -> str:
    """What decides its verdicts, without its examples or where its model is served."""
    if not spec.members:
        return spec.template or spec.source or rules_in_words(spec)
    return "\n\n".join(_member_in_words(member, logic_in_words(member.spec)) for member in spec.members)


def rules_in_words(spec: JudgeSpec) -> str:
    lines = [f"Fails with more than {spec.max_steps:,} steps"] if spec.max_steps else []
    for name in RULE_LISTS:
        rules = getattr(spec, name)
        if rules:
            lines += [f"{_RULE_TITLES[name]}:", *(f"  {rule}" for rule in rules)]
    return "\n".join(lines)


def described(spec: JudgeSpec) -> str:
    """Every setting that is not at its default."""
    given = spec.model_dump(mode="json", exclude_defaults=True)
    if spec.answers != "verdict":
        given["threshold"] = spec.threshold
    if spec.endpoint and spec.source:
        given["weights"] = given.pop("source")
    given["examples"] = [f"{each.trace_id}, {each.verdict.value}. {each.reason}" for each in spec.examples]
    given.pop("members", None)
    given |= given.pop("bands", {})
    lines = [f"{_title(name)}: {value}" for name, value in given.items() if name not in _BLOCKS]
    for name in filter(given.get, _BLOCKS):
        text = given[name] if isinstance(given[name], str) else "\n".join(given[name])
        lines += ["", f"{_title(name)}:", text.rstrip()]
    for member in spec.members:
        lines += ["", _member_in_words(member, described(member.spec))]
    return "\n".join(lines)


def what_changed(old: JudgeSpec, new: JudgeSpec) -> str:
    """Such as "template, examples"."""
    changed = ", ".join(name.replace("_", " ") for name, value in new if getattr(old, name) != value)
    return changed.replace("source", "weights") if old.endpoint and new.endpoint else changed


def line_diff(old: str, new: str) -> str:
    return "\n".join(list(unified_diff(old.splitlines(), new.splitlines(), lineterm=""))[2:])


def _member_in_words(member: Member, details: str) -> str:
    weights = [f"Weight of its {term.signal}: {term.weight}" for term in member.terms]
    head = f"Member {member.judge!r}, version {member.version} ({member.spec.model})"
    return "\n".join([head, indent("\n".join([*weights, details]), "  ")]).rstrip()


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize().replace("url", "URL")
