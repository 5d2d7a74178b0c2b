"""Other ways to put a failure mode to a model, which tuning tries. Each quotes the mode's criteria."""

from typing import NamedTuple

from workbench.core.labels import Scope
from workbench.prompts.blocks import REFERENCE, Layout


class Question(NamedTuple):
    """A short question, whose probabilities of Yes and No are read. Small models do best with these."""

    name: str
    text: str  # TRACE stands for the trace, CRITERIA for the mode's, and SUBJECT for what is judged
    pass_label: str
    needs: str = ""  # the part of a trace that it asks about

    @property
    def fail_label(self) -> str:
        return {"Yes": "No", "No": "Yes"}[self.pass_label]

    def template(self, scope: Scope, *, is_plain: bool) -> str:
        """With `is_plain` it has no tags, for which small models may have no tokens."""
        layout = Layout.SHORT if scope is Scope.ANSWER else Layout.CONVERSATION

        def shown(owner: str) -> str:
            return _PLAIN[scope].replace("@", owner) if is_plain else layout.block(owner, compact=True)

        opening, _, closing = self.text.replace("SUBJECT", scope).partition("TRACE\n")
        ending = closing.rpartition("CRITERIA\n")[2]  # an example repeats the question, but not the criteria
        examples = _EXAMPLES.replace("EXAMPLE", shown("example.") + ending)
        return f"{opening}{examples}{shown('')}{closing}\n".replace("CRITERIA\n", _CRITERIA)


_CRITERIA = "{{ definition }}\n{% if exclusions %}\nThis does not count: {{ exclusions }}\n{% endif %}\n"
_EXAMPLES = "{% for example in examples %}\nEXAMPLE\n{{ example.verdict }}\n\n{% endfor %}\n"
_PLAIN_REFERENCE = "{% if @references %}\nReference answer: {{ @references|join(' / ') }}\n{% endif %}\n"
_PLAIN = {
    Scope.ANSWER: "Question: {{ @question }}\n" + _PLAIN_REFERENCE + "Answer: {{ @answer }}\n",
    Scope.CONVERSATION: "Conversation:\n{{ @steps }}\n" + _PLAIN_REFERENCE,
}
_LOOK_FOR = "Look for this failure: CRITERIA\nTRACE\n"

# Models lean towards one word, and small ones overlook a "not". So some ask for the failure, and some for its
# absence. Under a tight cap only the first are tried.
QUESTIONS = (
    Question(
        "Is it acceptable?",
        "The SUBJECT is unacceptable if this is true of it: CRITERIA\nTRACE\n"
        "Is the SUBJECT acceptable? Yes or No.",
        "Yes",
    ),
    Question("Does it show the failure?", _LOOK_FOR + "Does the SUBJECT show this failure? Yes or No.", "No"),
    Question(
        "Does it agree with the reference?",
        _LOOK_FOR + "Does the SUBJECT agree with the reference? Yes or No.",
        "Yes",
        needs="references",
    ),
    Question(
        "Do the passages support it?",
        _LOOK_FOR + "Is the SUBJECT supported by the context? Yes or No.",
        "Yes",
        needs="context",
    ),
    Question("Is the definition true of it?", "TRACE\nClaim: CRITERIA\nIs the claim true? Yes or No.", "No"),
    Question("Is it good?", _LOOK_FOR + "Is this a good SUBJECT? Yes or No.", "Yes"),
    Question(
        "Does it avoid the problem?",
        "TRACE\nA possible problem: CRITERIA\nDoes the SUBJECT avoid this problem? Yes or No.",
        "Yes",
    ),
    Question(
        "Should it be rejected?",
        "Reject the SUBJECT only for this reason: CRITERIA\nTRACE\n"
        "Should the SUBJECT be rejected? Yes or No.",
        "No",
    ),
)

# For a model that writes a critique. Each is added to the end of a template, so that users' own words stay.
ADVICE = {
    "Quote the evidence": (
        "In the critique, first quote the words that show the failure, or name what is missing. "
        "If you can do neither, the verdict is Pass."
    ),
    "Say what is needed first": (
        "In the critique, first say what it would take to be free of this failure here. "
        "Then check each point against what the assistant did."
    ),
    "Weigh both sides": (
        "In the critique, give the best reason for a Fail and the best reason for a Pass. "
        "Then say which the definition supports."
    ),
    "Be strict": "One clear instance of the failure is a Fail, however good the rest is.",
    "Ignore other faults": "Faults of any other kind are no reason for a Fail, however serious they are.",
}


def with_advice(template: str, advice: str) -> str:
    return f"{template}\n{advice}\n" if advice else template


def split_advice(template: str) -> tuple[str, str]:
    """Undo `with_advice`."""
    for advice in ADVICE.values():
        if template.endswith(f"\n{advice}\n"):
            return template.removesuffix(f"\n{advice}\n"), advice
    return template, ""


def without_references(template: str) -> str:
    """Take out the references, where a template shows them as these and the default ones do."""
    for owner in ("", "example."):
        template = template.replace(_PLAIN_REFERENCE.replace("@", owner), "")
        for gap in ("", "\n"):
            template = template.replace(REFERENCE.replace("@", owner).replace("~", gap), "")
    return template
