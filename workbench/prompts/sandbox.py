"""The part of Jinja that a template may use.

Jinja's own sandbox keeps a template away from Python, but lets it loop for ever or build a gigabyte of
text. So only values, conditions and loops over lists are allowed, which is checked before compiling.
"""

from collections.abc import Collection, Mapping

from jinja2 import nodes

from workbench.core.errors import WorkbenchError

# The names that hold lists, each with the fields of its items.
Lists = Mapping[str, Collection[str]]

FILTERS = ("capitalize", "default", "first", "join", "last", "length", "lower", "title", "trim", "upper")
_TESTS = ("defined", "undefined", "none")
_FIELDS = {"metadata": ("*",)}  # "*" stands for any field
_LOOP_FIELDS = ("index", "index0", "first", "last", "length")
_PLAIN = (
    nodes.Template,
    nodes.Output,
    nodes.TemplateData,
    nodes.Const,
    nodes.If,
    nodes.CondExpr,
    nodes.Compare,
    nodes.Operand,
    nodes.And,
    nodes.Or,
    nodes.Not,
    nodes.Neg,
    nodes.Getitem,
    nodes.Slice,
)
_LONGEST_SEPARATOR = 20
MAX_NODES = 1000


def check(tree: nodes.Template, names: Collection[str], lists: Lists) -> None:
    """Refuse unknown names, and anything whose cost could outgrow the text that it is given."""
    if sum(1 for _ in tree.find_all(nodes.Node)) > MAX_NODES:
        raise WorkbenchError("The template has too many values, conditions and loops. Simplify it.")
    _check(tree, {name: _FIELDS.get(name, ()) for name in names}, lists, item=None)


def _check(node: nodes.Node, scope: Mapping[str, Collection[str]], lists: Lists, item: str | None) -> None:
    """`scope` gives each name's fields, and `item` is the variable of the innermost loop."""
    children = list(node.iter_child_nodes())
    match node:
        case nodes.Name(name=name):
            if name not in scope:
                raise _refusal(node, f"{name!r} is not a name it can use. Use {_listed(scope)}.")
        case (
            nodes.Getattr(node=owner, attr=field)
            | nodes.Getitem(node=owner, arg=nodes.Const(value=str(field)))
        ):
            _check(owner, scope, lists, item)
            fields = _fields(owner, scope, lists)
            if "*" not in fields and field not in fields:
                hint = f" Use {_listed(fields)}." if fields else ""
                raise _refusal(node, f"there is no field {field!r} here.{hint}")
            children = []
        case nodes.For(target=nodes.Name(name=variable), recursive=False):
            _check(node.iter, scope, lists, item)
            if not _is_list(node.iter, scope, lists) or "*" in _fields(node.iter, scope, lists):
                raise _refusal(node, f"a loop goes over one of {_listed(set(lists) & set(scope))}.")
            if item and not _is_field_of(node.iter, item):
                raise _refusal(node, f"a loop inside a loop can only go over a field of {item!r}.")
            if variable in scope or variable in lists:
                raise _refusal(node, f"the name {variable!r} is taken. Call the loop's item something else.")
            for otherwise in node.else_:
                _check(otherwise, scope, lists, item)
            scope = {**scope, variable: lists[_name(node.iter)], "loop": _LOOP_FIELDS}
            children, item = [*node.body, *filter(None, [node.test])], variable
        case nodes.Filter(name=name):
            if name not in FILTERS:
                raise _refusal(node, f"{name!r} is not a filter it can use. Use {_listed(FILTERS)}.")
            operand, *children = children
            _check(operand, scope, lists, item)
            if name == "join" and not (_is_list(operand, scope, lists) and all(map(_is_separator, children))):
                raise _refusal(node, "join takes a list and a short separator, as in references|join('; ').")
        case nodes.Test(name=name) if name in _TESTS:
            pass
        case nodes.List() if all(isinstance(child, nodes.Const) for child in children):
            pass
        case _ if not isinstance(node, _PLAIN):
            raise _refusal(node, "only {{ values }}, {% if %} and {% for %} are allowed.")
    for child in children:
        _check(child, scope, lists, item)


def _name(node: nodes.Node) -> str:
    """The last name in `history`, `example.history` or `history[-2:]`."""
    match node:
        case nodes.Name(name=name) | nodes.Getattr(attr=name):
            return name
        case nodes.Getitem(arg=nodes.Slice()):
            return _name(node.node)
    return ""


def _fields(node: nodes.Node, scope: Mapping[str, Collection[str]], lists: Lists) -> Collection[str]:
    match node:
        case nodes.Name(name=name):
            return scope[name]
        case nodes.Getattr(attr="metadata"):
            return ("*",)
        case nodes.Getattr() | nodes.Getitem() if "*" in _fields(node.node, scope, lists):
            return ("*",)  # anything may be inside metadata
        case nodes.Getitem(node=whole) | nodes.Filter(node=nodes.Node() as whole, name="first" | "last"):
            return lists.get(_name(whole), ())
    return ()


def _is_list(node: nodes.Node, scope: Mapping[str, Collection[str]], lists: Lists) -> bool:
    return not any(node.find_all((nodes.Filter, nodes.CondExpr, nodes.BinExpr))) and (
        _name(node) in lists or "*" in _fields(node, scope, lists)
    )


def _is_field_of(node: nodes.Node, item: str) -> bool:
    return isinstance(node, nodes.Getattr) and isinstance(node.node, nodes.Name) and node.node.name == item


def _is_separator(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Const) and len(str(node.value)) <= _LONGEST_SEPARATOR


def _listed(names: Collection[str]) -> str:
    return ", ".join(sorted(names))


def _refusal(node: nodes.Node, problem: str) -> WorkbenchError:
    return WorkbenchError(f"Line {node.lineno} of the template: {problem}")
