"""Judges that ask a short Yes/No question and read its probabilities. A small local model starts so."""

from collections.abc import Collection

from workbench.judges.spec import JudgeSpec
from workbench.prompts.parts import parts_in, with_parts
from workbench.prompts.phrasings import QUESTIONS, Question

FIRST_QUESTION = next(question for question in QUESTIONS if not question.needs)


def asking(spec: JudgeSpec, question: Question, parts: Collection[str]) -> JudgeSpec:
    """The judge with this question as its prompt, showing these parts of a trace."""
    return spec.changed(
        answers="probability",
        template=with_parts(question.template(spec.scope, is_plain=spec.provider == "hf"), parts),
        pass_label=question.pass_label,
        fail_label=question.fail_label,
    )


def asks_short_question(spec: JudgeSpec) -> bool:
    """Whether it asks one of them, unedited but for its parts, and reads the reply as that one needs."""
    if spec.answers != "probability":
        return False
    parts = parts_in(spec.template)
    return any(asking(spec, question, parts) == spec for question in QUESTIONS)
