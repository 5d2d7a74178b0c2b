"""The model that writes rules for a judge in tuning, and what it is asked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from workbench.core.users import User
from workbench.core.verdicts import Verdict
from workbench.judges.kinds import judge_for
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Endpoint, Request
from workbench.prompts.revision import Disagreement, Revised, rules_prompt
from workbench.workflows.judges.tuning.options import TuneOptions
from workbench.workflows.runs.drafting import drafter

_CASES_OF_A_KIND = 4


@dataclass(frozen=True, slots=True)
class Writer:
    endpoint: Endpoint
    is_named: bool  # by the user, and not just the judge's own model
    most_rules: int
    longest_prompt: int  # characters

    def request(self, spec: JudgeSpec, cases: Sequence[Disagreement], attempt: int = 0) -> Request:
        """Ask for rules. Another `attempt` gets a reply of its own."""
        judge = Revised(dict(spec), judge_for(spec).shown_names or ())
        by_label = ([case for case in cases if case.label is label] for label in Verdict)
        few = [case for of_label in by_label for case in of_label[:_CASES_OF_A_KIND]]
        prompt = rules_prompt(judge, few, self.longest_prompt, self.most_rules)
        return Request("", prompt.text, repeat=attempt, about=prompt.about)


def writer_for(user: User, spec: JudgeSpec, options: TuneOptions) -> Writer | None:
    """The model that is named, or else the judge's own. Small local models read and write only a little."""
    is_named, is_small = options.writer is not None, spec.provider == "hf"
    if is_small and not is_named:
        return None
    endpoint = drafter(user, spec, options.writer, options.writer_base_url, options.writer_key_env)
    writer = Writer(endpoint, is_named, most_rules=3 if is_small else 6, longest_prompt=60_000)
    if endpoint.model.startswith("hf:"):
        return replace(writer, endpoint=replace(endpoint, max_tokens=160), longest_prompt=4000)
    return writer
