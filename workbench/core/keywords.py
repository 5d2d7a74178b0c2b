"""Options that many functions share are a TypedDict, taken as `**options: Unpack[...]`."""

import inspect
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import wraps
from typing import Any, ParamSpec, TypeVar, Unpack, cast, get_args, get_origin

from workbench.core.errors import WorkbenchError

P = ParamSpec("P")
T = TypeVar("T")


def only(kind: type[T], options: Mapping[str, object]) -> T:
    """Those of the options that are keys of this TypedDict."""
    return cast(T, {name: value for name, value in options.items() if name in kind.__annotations__})


def with_listed_options(function: Callable[P, T], module: str, name: str) -> Callable[P, T]:
    """The function for users: `help()` lists each of its options, and a misspelt one is a WorkbenchError.

    `module` and `name` say where the result will be found, which pickle needs to know.
    """
    signature = inspect.signature(function)
    parameters = [listed for parameter in signature.parameters.values() for listed in _spelt_out(parameter)]
    names = [parameter.name for parameter in parameters if parameter.name != "store"]

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        for given in kwargs:
            if given not in names:
                likely = get_close_matches(given, names, n=1)
                advice = f"Did you mean {likely[0]!r}?" if likely else f"It takes: {', '.join(names)}."
                raise WorkbenchError(f"{function.__name__} has no option named {given!r}. {advice}")
        return function(*args, **kwargs)

    checked.__module__, checked.__qualname__ = module, name
    vars(checked)["__signature__"] = signature.replace(parameters=parameters)
    return checked


def _spelt_out(parameter: inspect.Parameter) -> list[inspect.Parameter]:
    unpacking: Any = Unpack
    if get_origin(parameter.annotation) is not unpacking:
        return [parameter]
    (options,) = get_args(parameter.annotation)
    return [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=_LeftOut(), annotation=annotation)
        for name, annotation in options.__annotations__.items()
    ]


class _LeftOut:
    def __repr__(self) -> str:
        return "..."
