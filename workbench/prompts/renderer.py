"""The one renderer of judge prompts: a single sandboxed pass, compiled once."""

import json
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from itertools import takewhile
from typing import Any

from jinja2 import ChainableUndefined, Template, TemplateError, TemplateSyntaxError, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from workbench.core.errors import WorkbenchError
from workbench.core.steps import Step
from workbench.core.traces import Message
from workbench.prompts import sandbox
from workbench.prompts.delimiters import escaper
from workbench.prompts.steps import STEP_TAGS, step_text
from workbench.prompts.view import LISTS, STEP_LISTS, TRACE_FIELDS

MAX_TEMPLATE_LENGTH = 100_000
MAX_PROMPT_LENGTH = 10_000_000


class PromptTooLongError(WorkbenchError):
    def __init__(self) -> None:
        super().__init__(f"The prompt would be longer than {MAX_PROMPT_LENGTH:,} characters.")


class Renderer:
    """A checked template. The prompt for one item is `prefix + render(values)`.

    `constants` are the same for every item, such as the definition and the examples. `fields` are the names
    that `render` is given, and the template must print each of the `required` ones.
    """

    def __init__(
        self,
        template: str,
        constants: Mapping[str, Any] | None = None,
        *,
        fields: Collection[str] = TRACE_FIELDS,
        required: Collection[str] = ("answer",),
        lists: sandbox.Lists = LISTS,
    ) -> None:
        self._constants = dict(constants or {})
        list_fields = tuple((name, tuple(of_item)) for name, of_item in lists.items())
        compiled = _compile(template, tuple(self._constants), tuple(fields), tuple(required), list_fields)
        self.names, self._tail = compiled.names, compiled.tail
        self.prefix = self._fill(compiled.head, {})

    def render(self, values: Mapping[str, Any]) -> str:
        """The prompt after its prefix."""
        return self._fill(self._tail, values)

    def _fill(self, template: Template, values: Mapping[str, Any]) -> str:
        pieces, length = [], 0
        context = template.new_context({**self._constants, **values}, shared=True)
        try:
            for piece in template.root_render_func(context):
                length += len(piece)
                if length > MAX_PROMPT_LENGTH:
                    break
                pieces.append(piece)
            else:
                return "".join(pieces)
        except (TemplateError, TypeError, ValueError) as error:
            raise WorkbenchError(f"The template cannot be filled in: {error}.") from None
        raise PromptTooLongError


class _CompiledTemplate:
    """What depends on the template and the names that it may use, but on none of their values."""

    def __init__(
        self,
        template: str,
        constants: Collection[str],
        fields: Collection[str],
        required: Collection[str],
        lists: Iterable[tuple[str, Collection[str]]],
    ) -> None:
        if len(template) > MAX_TEMPLATE_LENGTH:
            raise WorkbenchError(f"A template takes at most {MAX_TEMPLATE_LENGTH:,} characters.")
        self._escape = escaper(template)
        self._escape_in_step = escaper(template + STEP_TAGS)
        jinja = _Environment(
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=ChainableUndefined,  # names are checked here; metadata may lack a key
            finalize=self._printed_form,
        )
        try:
            tree = jinja.parse(template)
            sandbox.check(tree, [*fields, *constants], dict(lists))
            self.names = frozenset(_names(tree))
            if any(name.startswith(STEP_LISTS) for name in self.names.intersection(fields)):
                self._escape = self._escape_in_step  # nor may a passage beside the steps pose as one
            self._require(tree, required)
            self.head, self.tail = (_compiled(jinja, steps) for steps in _split(tree, fields))
        except TemplateSyntaxError as error:
            raise WorkbenchError(
                f"Line {error.lineno} of the template: {error.message} "
                "To show braces as text, put them between {% raw %} and {% endraw %}."
            ) from None
        except WorkbenchError:
            raise
        except (RecursionError, SyntaxError, ValueError):
            raise WorkbenchError("The template is too deeply nested or too intricate. Simplify it.") from None

    def _printed_form(self, value: Any) -> str:
        if isinstance(value, Step):
            return step_text(value, self._escape_in_step)
        if isinstance(value, tuple) and value and isinstance(value[0], Step):
            return "\n".join(map(self._printed_form, value))
        return self._escape(_as_text(value))

    @staticmethod
    def _require(tree: nodes.Template, required: Collection[str]) -> None:
        printed = _printed(tree)
        if "steps" in printed:
            printed.add("answer")  # it is one of them
        for name in required:
            if name not in printed:
                raise WorkbenchError(
                    f"The judge must always see the {name}. "
                    f"Put {{{{ {name} }}}} in the template, outside any if or for."
                )


_compile = lru_cache(maxsize=128)(_CompiledTemplate)  # pages and tuning build the same judges again and again


class _Environment(ImmutableSandboxedEnvironment):
    """Reads keys and named tuples' fields only, so that `metadata.items` is a column and not a method."""

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, Message | Step):
            obj = obj._asdict()
        if isinstance(obj, Mapping):
            return obj.get(attribute, self.undefined(name=attribute))
        value = super().getattr(obj, attribute)
        return self.undefined(name=attribute) if callable(value) else value

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(argument, str):
            return self.getattr(obj, argument)
        return super().getitem(obj, argument)


def _names(node: nodes.Node) -> set[str]:
    return {part.name for part in (node, *node.find_all(nodes.Name)) if isinstance(part, nodes.Name)}


def _printed(node: nodes.Node | None) -> set[str]:
    """The names whose text reaches the prompt through this node, whichever way its conditions go."""
    match node:
        case nodes.Template(body=children) | nodes.Output(nodes=children):
            return {name for child in children for name in _printed(child)}
        case nodes.If():
            branches = [node.body, *(other.body for other in node.elif_), node.else_]
            printed = [_printed(nodes.Template(branch)) for branch in branches]
            return set.intersection(*printed) | (printed[0] & _printed(node.test))
        case nodes.Name(name=name) | nodes.For(iter=nodes.Name(name=name), test=None):
            return {name}
        case nodes.Filter(name=name) if name not in ("length", "first", "last"):
            return _printed(node.node)
        case nodes.Getitem(arg=nodes.Slice()):
            return _printed(node.node)
        case nodes.CondExpr(expr1=left, expr2=right) | nodes.Or(left=left, right=right):
            return _printed(left) | _printed(right)
    return set()


def _split(tree: nodes.Template, fields: Collection[str]) -> tuple[list[nodes.Node], list[nodes.Node]]:
    """The template up to its first use of a field, and from there on."""
    steps: list[nodes.Node] = []
    for node in tree.body:
        if isinstance(node, nodes.Output):
            steps += [nodes.Output([child]) for child in node.nodes]
        else:
            steps.append(node)
    head = list(takewhile(lambda step: _names(step).isdisjoint(fields), steps))
    return head, steps[len(head) :]


def _compiled(jinja: _Environment, steps: list[nodes.Node]) -> Template:
    tree = nodes.Template(steps)
    tree.set_lineno(1).set_environment(jinja)
    return jinja.from_string(tree)


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Message):
        return f"{value.role.replace('_', ' ').capitalize()}: {value.text}"
    if isinstance(value, tuple):
        return "\n\n".join(map(_as_text, value))
    if isinstance(value, Mapping | list):
        return json.dumps(value, ensure_ascii=False, sort_keys=True, default=dict)
    return "" if value is None else str(value)
