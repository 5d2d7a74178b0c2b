"""Finds a Python judge's function. Its stored source tells versions apart, and is never run."""

import inspect
import pkgutil
import re
import textwrap
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.hashing import digest
from workbench.core.traces import Trace

JudgeFunction = Callable[[Trace], Any]
PairFunction = Callable[[Trace, Trace], Any]

# A notebook's functions cannot be imported, so those handed to this process are kept, by name and source.
_handed_over: dict[tuple[str, str], JudgeFunction] = {}


def hand_over(function: JudgeFunction) -> tuple[str, str]:
    """Make a function available to runs in this process. Returns its model id and its source."""
    if not isinstance(inspect.unwrap(function), FunctionType) or inspect.iscoroutinefunction(function):
        raise WorkbenchError("A Python judge is a plain function of one trace. Wrap this one in a def.")
    identity = f"python:{function.__module__}.{function.__qualname__}", _source(function, set())
    _handed_over[identity] = function
    return identity


def imported(model: str) -> JudgeFunction:
    """The function that `python:package.module.function` names."""
    name = model.removeprefix("python:")
    try:
        function: JudgeFunction = pkgutil.resolve_name(name)
    except Exception as error:
        raise WorkbenchError(
            f"Cannot import the Python judge {name} here ({type(error).__name__}: {error}). Put it on "
            "PYTHONPATH, or pass the function to Project.add_judge and run it in that same process."
        ) from None
    return function


def handed_over(model: str, source: str) -> Callable[..., Any]:
    """The function of a version, imported if need be. Refuses code that has changed since."""
    if (model, source) not in _handed_over and hand_over(imported(model)) != (model, source):
        raise WorkbenchError(f"The code of {model} has changed since this version. Add the judge again.")
    return _handed_over[model, source]


def _source(function: Any, seen: set[Any]) -> str:
    """Its text, then the constants that it reads and the functions of its module that it calls."""
    function = inspect.unwrap(function)
    seen.add(function)
    try:
        parts = [textwrap.dedent(inspect.getsource(function))]
    except OSError:  # typed at the prompt
        parts = []
    if not parts or function.__name__ == "<lambda>":  # a lambda's source is the whole of its line
        parts.append(f"# {digest(_compiled(function.__code__))}\n")
    used = {
        name: function.__globals__[name] for name in _names(function.__code__) & set(function.__globals__)
    }
    used |= inspect.getclosurevars(function).nonlocals
    used |= {"defaults": function.__defaults__, "keyword defaults": function.__kwdefaults__}
    for name, value in sorted(used.items()):
        if isinstance(value, FunctionType):
            if value.__module__ == function.__module__ and value not in seen:
                parts.append(_source(value, seen))
        elif value is not None and (shown := _constant(value)):
            parts.append(f"# {name}: {digest(shown, size=8)}\n")  # hashed, as it may be a key
    return "".join(parts)


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(each) for each in code.co_consts if isinstance(each, CodeType)))


def _compiled(code: CodeType) -> str:
    return f"{code.co_code.hex()} {code.co_names} {_constant(code.co_consts)}"


def _constant(value: object) -> str:
    """The same text in every process, and none for objects that are not plain data."""
    match value:
        case str() | bytes() | int() | float() | None:
            return repr(value)
        case re.Pattern():
            return repr((value.pattern, value.flags))
        case CodeType():
            return _compiled(value)
        case dict():
            return _constant(list(value.items()))
        case set() | frozenset():
            return f"{{{', '.join(sorted(map(_constant, value)))}}}"
        case list() | tuple():
            return f"[{', '.join(map(_constant, value))}]"
    return ""
