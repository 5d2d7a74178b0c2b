"""What every kind of judge does, whether it gives a verdict, a preference or a score."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Scope
from workbench.core.steps import steps_of
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Verdict
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Endpoint, Reply, Request
from workbench.models.prices import CRITIQUE_BYTES
from workbench.pairwise.matches import Preference
from workbench.prompts.renderer import PromptTooLongError, Renderer
from workbench.scoring.scale import Score

ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")
TwoAnswers = tuple[Trace, Trace]  # in the order in which they are shown
NO_ANSWER = NoVerdict(Cause.NO_ANSWER, "The trace ends without an answer.")
NOTHING_TO_JUDGE = {
    Scope.ANSWER: NO_ANSWER,
    Scope.CONVERSATION: NoVerdict(Cause.NO_ANSWER, "The assistant takes no step in this trace."),
}
_HAS_ATTACHMENT = NoVerdict(
    Cause.ATTACHMENT, "The trace holds an image or another attachment, and models are sent only text."
)


class Call(NamedTuple):
    endpoint: Endpoint
    request: Request


class LikelyCall(NamedTuple):
    call: Call
    chance: float


class PromptTexts(NamedTuple):
    """The fixed text that a model will see, whichever item it judges."""

    instructions: str = ""
    examples: Sequence[str] = ()
    criteria: Sequence[str] = ()  # which the experts see too


class Judge(ABC, Generic[ItemT, ResultT]):
    """A judge makes no call itself. It says which calls an item needs, and reads their replies."""

    kind: ClassVar[str]  # for messages
    settings: ClassVar[frozenset[str]] = frozenset()  # the fields of the spec that users may set
    can_run = True  # False where its results were given elsewhere
    is_instant = False  # thousands of items take less time than starting a process
    runs_code = False  # so that only the owner may add it
    has_prompt = False
    reply_bytes = CRITIQUE_BYTES  # a guess at a reply's length, for quotes
    members: Sequence["PassFailJudge"] = ()  # of a panel or a cascade

    def __init__(self, spec: JudgeSpec) -> None:
        self.spec = spec

    @property
    def endpoints(self) -> Sequence[Endpoint]:
        """The models that it may call."""
        return ()

    @property
    def plain_judges(self) -> Sequence["Judge[Any, Any]"]:
        """Itself or, for a panel or a cascade, the judges that do the work."""
        return [plain for member in self.members for plain in member.plain_judges] or [self]

    @property
    def quote_note(self) -> str:
        """What to know when reading a quote for it."""
        return " ".join(filter(None, (member.quote_note for member in self.members)))

    def calls(self, item: ItemT, replies: Sequence[Reply]) -> Sequence[Call]:
        """The calls that the item still needs after these replies. With none, it is ready to `read`."""
        return ()

    def later_calls(self, item: ItemT, replies: Sequence[Reply]) -> Sequence[LikelyCall]:
        """For quotes: the calls that may follow, once those that it needs now are answered."""
        return ()

    def replies_to_retry(self, item: ItemT, replies: Sequence[Reply]) -> Sequence[Reply]:
        """Those that are to blame, where the result is no verdict."""
        return replies

    @abstractmethod
    def read(self, item: ItemT, replies: Sequence[Reply]) -> ResultT:
        """The result, from the replies in the order of their calls."""

    def prompt_texts(self) -> PromptTexts:
        return PromptTexts()

    def check(self) -> None:
        """Refuse now whatever would go wrong during a run."""
        return

    @abstractmethod
    def traces_in(self, item: ItemT) -> Sequence[Trace]: ...

    @abstractmethod
    def no_verdict_in(self, result: ResultT) -> NoVerdict | None: ...


class PassFailJudge(Judge[Trace, Outcome]):
    @property
    @abstractmethod
    def summary(self) -> str:
        """What it does, in a sentence."""

    @property
    def model_name(self) -> str:
        """The model behind its verdicts, if there is one."""
        return ""

    @property
    def member_shares(self) -> Sequence[float]:
        """The share of traces that each member is asked about."""
        return [1.0] * len(self.members)

    @property
    def shown_names(self) -> frozenset[str] | None:
        """The variables that its template uses. None where it has no template that users edit."""
        return None

    def traces_in(self, item: Trace) -> Sequence[Trace]:
        return (item,)

    def no_verdict_in(self, result: Outcome) -> NoVerdict | None:
        return _if_no_verdict(result.verdict)


class PairJudge(Judge[TwoAnswers, Preference]):
    needs_references = False

    def traces_in(self, item: TwoAnswers) -> Sequence[Trace]:
        return item

    def no_verdict_in(self, result: Preference) -> NoVerdict | None:
        return _if_no_verdict(result.first)


class ScoringJudge(Judge[Trace, Score]):
    def traces_in(self, item: Trace) -> Sequence[Trace]:
        return (item,)

    def no_verdict_in(self, result: Score) -> NoVerdict | None:
        return _if_no_verdict(result.value)


class AsksOneModel(Judge[ItemT, ResultT]):
    """A judge that puts each item to the model of its spec, in one prompt."""

    kind = "model"
    has_prompt = True

    @cached_property
    def endpoints(self) -> Sequence[Endpoint]:
        assert self.spec.endpoint
        return (self.spec.endpoint,)

    @property
    @abstractmethod
    def renderer(self) -> Renderer: ...

    @abstractmethod
    def request_for(self, item: ItemT) -> Request | NoVerdict: ...

    @abstractmethod
    def read_reply(self, reply: Reply) -> ResultT: ...

    @abstractmethod
    def unasked(self, reason: NoVerdict) -> ResultT:
        """The result for an item that cannot be put to the model."""

    def calls(self, item: ItemT, replies: Sequence[Reply]) -> Sequence[Call]:
        if replies:
            return ()
        request = self._request_or_reason(item)
        return (Call(self.endpoints[0], request),) if isinstance(request, Request) else ()

    def read(self, item: ItemT, replies: Sequence[Reply]) -> ResultT:
        if replies:
            return self.read_reply(replies[0])
        reason = self._request_or_reason(item)
        assert isinstance(reason, NoVerdict)
        return self.unasked(reason)

    def _request_or_reason(self, item: ItemT) -> Request | NoVerdict:
        if any(trace.attachments for trace in self.traces_in(item)):
            return _HAS_ATTACHMENT
        try:
            return self.request_for(item)
        except PromptTooLongError as error:
            return NoVerdict(Cause.TOO_LONG, str(error))
        except WorkbenchError as error:
            return NoVerdict(Cause.ERROR, str(error))


def with_step(outcome: Outcome, step: int | None, trace: Trace) -> Outcome:
    """Add the first wrong step to a Fail. A step that the trace lacks is left out, and the verdict stands."""
    if step and outcome.verdict is Verdict.FAIL and 1 <= step <= len(steps_of(trace)):
        return replace(outcome, step=step)
    return outcome


def _if_no_verdict(value: object) -> NoVerdict | None:
    return value if isinstance(value, NoVerdict) else None
