"""What became of each file of a batch, as a sentence and as a table."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..files.atomic import check_apart, check_target, write_bytes
from ..files.spreadsheets import csv_bytes
from .batch import Outcome
from .workers import FileJob

NOT_STARTED = "not started"


def _table(jobs: Sequence[FileJob], outcomes: Sequence[Outcome]) -> Sequence[tuple[str, ...]]:
    ends = {each.job: (each.status, each.message) for each in outcomes if each.status != "note"}
    return [("source", "target", "status", "message")] + [
        (str(job.source), str(job.target), *ends.get(job, (NOT_STARTED, ""))) for job in jobs
    ]


def summary(jobs: Sequence[FileJob], outcomes: Sequence[Outcome]) -> str:
    """Counts a batch's files by their outcome, as in "19 done, 1 skipped."."""
    counts = Counter(row[2] for row in _table(jobs, outcomes))
    statuses = ("done", "skipped", "failed", NOT_STARTED)
    return ", ".join(f"{counts[each]} {each}" for each in statuses if counts[each]) + "."


def _rows(content: bytes) -> list[list[str]]:
    try:
        return [*csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))]
    except UnicodeError, csv.Error:
        return []


def _is_of_stopped_run(path: Path, jobs: Sequence[FileJob]) -> bool:
    """Whether a file is the report that these same jobs left when they were stopped."""
    earlier = _rows(path.read_bytes()) if path.is_file() else []
    names = {tuple(row[:2]) for row in _rows(csv_bytes(_table(jobs, [])))}
    return all(len(row) == 4 and tuple(row[:2]) in names for row in earlier) and any(
        row[2] == NOT_STARTED for row in earlier
    )


def check_report(jobs: Sequence[FileJob], path: Path, overwrite: bool) -> None:
    """Refuses a name that the report could not be saved under, before the work starts.

    A batch that resumes may replace its own report.
    """
    check_apart(path, (file for job in jobs for file in (*job.sources, *job.targets)))
    check_target(path, overwrite or _is_of_stopped_run(path, jobs))


def write_report(
    jobs: Sequence[FileJob], outcomes: Sequence[Outcome], path: Path, overwrite: bool = False
) -> None:
    """Saves a CSV table with the source, target and outcome of each job."""
    check_report(jobs, path, overwrite)
    write_bytes(csv_bytes(_table(jobs, outcomes)), path)
