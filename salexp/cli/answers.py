"""Printing and saving the answers of `theory` and `samplesize`."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from salexp.api.answers import in_order, write_answers
from salexp.cli.output import print_json_answers, print_table
from salexp.errors import notices
from salexp.storage.spreadsheets import answers_to_csv


def print_answers(
    answers: list[dict[str, Any]], names: Sequence[str], notes: Sequence[str], form: str
) -> None:
    if form == "json":
        print_json_answers(answers)
    elif form == "csv":
        print(answers_to_csv(in_order(answers)).decode(), end="")
    else:
        print_table(answers, names, form, notes)


def numbered_notes(notes: Sequence[Sequence[str]]) -> list[str]:
    """Each note once, with the lines that it is about unless that is all of them."""
    lines: dict[str, list[int]] = {}
    for line, own in enumerate(notes, 1):
        for note in own:
            lines.setdefault(note, []).append(line)
    return [note if len(own) == len(notes) else f"{_lines_text(own)}: {note}" for note, own in lines.items()]


def _lines_text(lines: list[int]) -> str:
    runs = [[line for _, line in run] for _, run in groupby(enumerate(lines), lambda pair: pair[1] - pair[0])]
    spans = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"{'lines' if len(lines) > 1 else 'line'} {', '.join(spans)}"


def save_unasked(answers: list[dict[str, Any]], path: Path) -> None:
    """Write to the default folder. Nobody asked for it, so a read-only place is no error."""
    try:
        write_answers(answers, path)
    except OSError as error:
        notices.warning(f"{path} was not written: {error.strerror}")
