"""What every command shares: `--project`, `--json`, progress on stderr, and the exit codes."""

import inspect
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from workbench.cli.run_options import RUN_OPTIONS
from workbench.core.errors import IncompleteRunError, WorkbenchError
from workbench.core.keywords import only
from workbench.core.plain import jsonable
from workbench.models.options import RunKeywords, RunOptions

if TYPE_CHECKING:
    from workbench.reports.document import Section
    from workbench.workflows.runs.run import RunPlan

ProjectOption = Annotated[
    str | None,
    typer.Option(
        "--project",
        metavar="DIR",
        help="The project's folder or Postgres URL. Default: WORKBENCH_PROJECT, else ./workbench-project.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
_SHARED = [
    inspect.Parameter("project", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=ProjectOption),
    inspect.Parameter("as_json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=JsonOption),
]
# Users' text may hold escape sequences, which a terminal would obey.
_CONTROLS = dict.fromkeys((*range(9), *range(11, 32), *range(127, 160)), "�") | {13: ""}


@dataclass(frozen=True)
class Output:
    data: Any  # printed with --json; must become one object
    text: str  # printed otherwise, as it is
    ok: bool = True  # False where a gate failed or a run is incomplete


def command(app: typer.Typer, name: str) -> Callable[[Callable[..., Output]], None]:
    """Register a function of the Store and the command's own parameters.

    One that ends in `**run_options` takes --concurrency, --max-cost and the rest, to pass on to its workflow.
    Such functions import their workflow inside, so that `--help` stays quick.
    """

    def register(function: Callable[..., Output]) -> None:
        store, *own = inspect.signature(function).parameters.values()
        calls_a_model = bool(own) and own[-1].name == "run_options"
        if calls_a_model:
            own[-1:] = RUN_OPTIONS

        def run(context: typer.Context, *, project: str | None, as_json: bool, **arguments: Any) -> None:
            from workbench.store.db.database import Store

            with user_errors(as_json=as_json):
                if calls_a_model:
                    RunOptions(**only(RunKeywords, arguments))
                output = function(Store(project or context.find_root().params.get("project")), **arguments)
            typer.echo(json.dumps(jsonable(output.data), allow_nan=False) if as_json else _shown(output.text))
            raise typer.Exit(0 if output.ok else 1)

        context = store.replace(name="context", annotation=typer.Context)
        run.__signature__ = inspect.Signature([context, *own, *_SHARED])  # type: ignore[attr-defined]
        run.__annotations__ = {
            parameter.name: parameter.annotation for parameter in [context, *own, *_SHARED]
        }
        app.command(name, help=function.__doc__)(run)

    return register


@contextmanager
def user_errors(*, as_json: bool = False) -> Iterator[None]:
    try:
        yield
    except (WorkbenchError, OSError) as error:
        message = (
            f"{error.filename}: {error.strerror}."
            if isinstance(error, OSError) and error.filename
            else str(error)
        )
        typer.echo(_shown(f"Error: {message}"), err=True)
        if as_json:
            typer.echo(json.dumps({"error": message}))
        raise typer.Exit(1 if isinstance(error, IncompleteRunError) else 2) from None


def in_sections(data: Any, sections: "Iterable[Section]", problem: str | None = None) -> Output:
    """With a `problem`, the work is incomplete."""
    from workbench.reports.text import sections_text

    return Output(data, "\n\n".join(filter(None, [sections_text(sections), problem])), ok=not problem)


def quoted(plan: "RunPlan") -> Output:
    """What a dry run prints."""
    from workbench.reports.runs import calls_sentence

    return Output(plan, calls_sentence(plan.calls, plan.cost))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    from workbench.reports.document import Table
    from workbench.reports.text import as_text

    return as_text([Table(header, [list(map(str, row)) for row in rows])])


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """Yields `report(done, total, note="")`; the total may be None."""
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[note]}", markup=False))
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=None, note="")
        yield lambda done, total, note="": bar.update(task, completed=done, total=total, note=note)


def _shown(text: str) -> str:
    return text.translate(_CONTROLS)
