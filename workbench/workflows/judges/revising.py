"""Has a model draft a judge's next template from its dev disagreements."""

from dataclasses import dataclass
from typing import Unpack

from workbench.core.errors import WorkbenchError
from workbench.judges.kinds import judge_for
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Endpoint, Request
from workbench.models.options import RunKeywords, RunOptions
from workbench.prompts.revision import Disagreement, Revised, read_revision, template_prompt
from workbench.store.db.database import Store
from workbench.workflows.judges.dev_figures import disagreements
from workbench.workflows.judges.editing import draft_judge
from workbench.workflows.judges.versions import next_version
from workbench.workflows.runs.drafting import ask_for_draft, drafter, no_draft
from workbench.workflows.runs.judging import Progress
from workbench.workflows.runs.plain_requests import quote
from workbench.workflows.runs.run import RunPlan

CASES_OF_A_KIND = 10
_LONGEST_PROMPT = 200_000  # characters: about 50,000 tokens


@dataclass(frozen=True, slots=True)
class Suggestion:
    current: str
    template: str
    explanation: str
    cases: int
    problem: str  # why the draft cannot be saved as it is; empty if it can
    cost: float | None


def suggest_revision(
    store: Store,
    judge: str,
    *,
    model: str | None = None,
    base_url: str | None = None,
    key_env: str | None = None,
    attempt: int = 1,
    progress: Progress | None = None,
    **options: Unpack[RunKeywords],
) -> Suggestion:
    """Ask a model, by default the judge's own, for a better template. It sees dev only, and nothing is saved.

    Accept the draft with `add_judge(judge, template=...)`. Another `attempt` asks afresh.
    """
    spec, endpoint, request = _question(store, judge, model, base_url, key_env, attempt)
    reply = ask_for_draft(store, endpoint, request, "template", RunOptions(**options), progress)
    revision = read_revision(reply.text)
    if revision is None:
        raise no_draft("template")
    explanation, template = revision
    problem = _problem(store, judge, template)
    return Suggestion(spec.template, template, explanation, len(request.about), problem, reply.cost)


def quote_revision(
    store: Store,
    judge: str,
    *,
    model: str | None = None,
    base_url: str | None = None,
    key_env: str | None = None,
    attempt: int = 1,
    **options: Unpack[RunKeywords],
) -> RunPlan:
    """Say what `suggest_revision` would pay for."""
    spec, endpoint, request = _question(store, judge, model, base_url, key_env, attempt)
    # The draft is about as long as the template, and comes with an explanation.
    return quote(store, endpoint, [request], RunOptions(**options), reply_bytes=len(spec.template) + 1000)


def _question(
    store: Store, judge: str, model: str | None, base_url: str | None, key_env: str | None, attempt: int
) -> tuple[JudgeSpec, Endpoint, Request]:
    revised = judge_for(next_version(store, judge).spec)
    spec, shown_names = revised.spec, revised.shown_names
    if shown_names is None:
        raise WorkbenchError(f"{judge!r} is a {revised.kind} judge, which has no prompt to revise.")
    endpoint = drafter(store.user, spec, model, base_url, key_env)
    cases = [
        Disagreement(case.trace, case.label, case.reason, case.outcome.critique, case.marked_step)
        for kind in ("missed", "false_alarm")
        for case in disagreements(store, judge, only=kind, limit=CASES_OF_A_KIND)
        if case.outcome
    ]
    if not cases:
        raise WorkbenchError(f"{judge!r} has no disagreements on dev to learn from. Has it been run on dev?")
    prompt = template_prompt(Revised(dict(spec), shown_names), cases, _LONGEST_PROMPT)
    return spec, endpoint, Request("", prompt.text, repeat=attempt - 1, about=prompt.about)


def _problem(store: Store, judge: str, template: str) -> str:
    try:
        draft_judge(store, judge, None, None, {"template": template})
    except WorkbenchError as error:
        return str(error)
    return ""
