"""A leaderboard as AlpacaEval's files, and as a report."""

from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.paths import File
from workbench.formats import alpaca
from workbench.pairwise.leaderboard import Leaderboard
from workbench.reports.html import as_html
from workbench.reports.leaderboard import leaderboard_document

EXPORTS = ("annotations.json", "leaderboard.csv", "report.html")


def exported(board: Leaderboard, name: str, title: str = "Leaderboard") -> bytes:
    """AlpacaEval's annotations (.json) or leaderboard (.csv), or the report (.html), by the name's ending."""
    match Path(name).suffix.lower():
        case ".json" if board.sealed:
            raise WorkbenchError("Some matches are sealed in the test split. Unseal them, which is logged.")
        case ".json":
            return alpaca.annotations(board)
        case ".csv":
            return alpaca.leaderboard_csv(board)
        case ".html":
            return as_html(leaderboard_document(board, title)).encode()
    raise WorkbenchError(f"Cannot write {name}. End the name in .json, .csv or .html, or name a folder.")


def export_paths(out: File) -> list[Path]:
    path = Path(out)
    if path.is_dir() or not path.suffix:
        return [path / name for name in EXPORTS]
    return [path]


def write_leaderboard(board: Leaderboard, out: File, title: str = "Leaderboard") -> list[Path]:
    """Write one file or, into a folder, annotations.json, leaderboard.csv and report.html."""
    contents = {path: exported(board, path.name, title) for path in export_paths(out)}
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return list(contents)
