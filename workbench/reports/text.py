"""Report blocks as text for a terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as Grid

from workbench.reports.document import Block, Caution, Intervals, Link, Section, Table, as_table, drawn


def as_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, drawn(blocks)))


def _block(block: Block) -> str:
    match block:
        case Intervals():
            return _block(as_table(block))
        case Table(header, rows):
            grid = Grid(
                *header, box=box.SIMPLE_HEAD, show_header=bool(header), show_edge=False, pad_edge=False
            )
            for row in rows:
                grid.add_row(*row)
            console = Console(markup=False, emoji=False, color_system=None, width=140)
            with console.capture() as captured:
                console.print(grid)
            return "\n".join(line.rstrip() for line in captured.get().splitlines())
        case Link(text, url):
            return f"{text}: {url}"
        case Caution(text):
            return f"Caution: {text}"
    return block.text


def sections_text(sections: Iterable[Section]) -> str:
    return "\n\n".join(f"{part.title}\n{'=' * len(part.title)}\n{as_text(part.blocks)}" for part in sections)
