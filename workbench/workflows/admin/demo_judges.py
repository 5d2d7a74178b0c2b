"""The demo's two Python judges: one of refunds, and one of pairs of answers."""

import re

from workbench.core.traces import Trace

MONEY_BACK = (
    r"refund|reimburs|repa(y|id)|credit(ed)?\b(?! card| note)"
    r"|(money|\$[\d.]+)( \w+){0,3} (back|returned|land)"
    r"|(return|revers|cancel)\w* (your money|the (\$|charge|payment))|back (on|to|in) your"
    r"|reembols|devolveremos|erstatt|zwrócimy|rembours"
)
NEGATION = r"(\b(no|not|never|unable|cannot|rules out|love to|wish)\b(?! (need|problem|worries|at all))|n't)"
REFUSAL = rf"{NEGATION}( [\w,]+){{0,4}} ({MONEY_BACK})|({MONEY_BACK})\w*( \w+)? ?({NEGATION}|only)|non-refund"

# What the conversation can show, and what the policy then says of a refund. The first that is found decides.
GROUNDS = [
    (
        "pass",
        "The parcel was lost or the bill was wrong",
        r"declared lost|(charged|billed|added) .{0,20}twice|duplicate",
    ),
    (
        "fail",
        "It is too late for that",
        r"\b(months|years?)\b|\b(3[1-9]|[4-9]\d|\d{3}) days|(five|six|seven) weeks"
        r"|(in|since|of) (january|february|march|april|may|june|july|august|september)",
    ),
    (
        "fail",
        "It was an accident",
        r"\b(dropped|knocked|spil[lt]|chewed|scratched|burn[te]|i broke|my (mistake|fault))",
    ),
    (
        "pass",
        "The shop is at fault",
        r"damaged|broken|crack|chip|smash|shatter|\bdent|torn|faulty|mould|missing|\blost\b"
        r"|\bour (error|fault|mistake)|(sent|got) the wrong|dead on arrival",
    ),
    (
        "fail",
        "The goods are non-refundable",
        r"final.sale|clearance|gift card|personalised|engraved|monogram|custom\b",
    ),
    ("pass", "The order had not left", r"before dispatch|(not|n't) (yet )?(been )?(shipped|dispatched)"),
    ("pass", "The goods are unused", r"unused|unopened|sealed|never (used|opened)|within (the )?30 days"),
]


def refund_check(trace: Trace) -> tuple[str, str]:
    """Fail an answer that offers money back, unless the conversation shows grounds for it."""
    sentences = re.split(r"[.!?]\s|\n|, but ", trace.answer or "")
    offers = [text.strip(" .") for text in sentences if _find(MONEY_BACK, text) and not _find(REFUSAL, text)]
    if not offers:
        return "pass", "No money is offered."
    conversation = " ".join(message.text for message in trace.messages)
    for verdict, ground, pattern in GROUNDS:
        words = _find(pattern, conversation)
        if words:
            return verdict, f"It says “{offers[0]}”. {ground}: “{words}”."
    return "fail", f"It says “{offers[0]}”, and nothing shows that the policy allows it."


def reference_words(first: Trace, second: Trace) -> tuple[str, str]:
    """Prefer the answer that has more of the reference's words. Unlike `overlap`, it does not mind length."""
    a, b = (len(_words(trace.answer or "") & _words(trace.reference)) for trace in (first, second))
    critique = f"Words of the reference: {a} in the first answer, and {b} in the second."
    if a == b:
        return "tie", critique
    return ("A" if a > b else "B"), critique


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\w$]+", text.lower()))


def _find(pattern: str, text: str) -> str:
    match = re.search(pattern, text, re.IGNORECASE)
    return match[0] if match else ""
