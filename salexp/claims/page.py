"""The page of claims. Each section is kept as JSON beside its figure, so one can be redone alone."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import quote

from salexp._util.files import write_atomically
from salexp.claims.claims import CLAIMS
from salexp.errors import InputError, notices

MARK = "<!-- Written by `salexp figures`; edit the studies, not this page. -->"
INTRODUCTION = """# The paper's claims, drawn and checked

Two classes, P and Q, each give n rows of d columns. They differ only through a *salient* set S of k columns.
A *decoder* sees the rows and must name S exactly. How many rows does it need? Tan, Johnson and Willsky answer
in "Necessary and Sufficient Conditions for High-Dimensional Salient Feature Subset Recovery" (ISIT 2010).

The claims have the paper's names and forms, in our words. Their proofs, and Figure 1, are in its supplement.
A check tests a claim on the models shown: a failure is a counterexample, and a pass is evidence, not proof.

| term | meaning |
|---|---|
| `esd` | the paper's exhaustive search for the set with the largest empirical KL divergence |
| `esd_sym` | the same, with the divergence taken both ways |
| `mld` | exhaustive search by maximum likelihood |
| `bayes` | knows P and Q but not where S lies; with iid noise, no decoder errs less |
| `marginal` | takes the k columns that score best one at a time |
| `stepwise` | is not told k: adds columns or pairs while they pass a test |
| A | the number of symbols that a column can take |
| C, B | the exponent in error ≈ e^(−nC), found numerically; the least C over the sizes studied |
| JS | the Jensen-Shannon divergence of P and Q. All information is in nats. |
| the transition | the n at which the error turns from 1 to 0 as d grows; the paper does not give it |
| vacuous, bites | an upper bound of 1 or a lower bound of 0 is vacuous; any other bites |
| exact | computed by enumeration, with no sampling |
| tolerance | a bound's slack, as a fraction of it; for a falling error, the value that it must end below |
"""


@dataclass(frozen=True)
class Line:
    """One check, as a row of its section's table."""

    says: str  # what is checked, in words
    numbers: str  # what was found
    tolerance: float
    outcome: str  # "holds", "fails" or "vacuous"
    expected: str  # the outcome that the study states


@dataclass(frozen=True)
class Section:
    """One claim's part of the page. Its fields are the keys of the JSON file."""

    name: str  # of the study, and the stem of its files
    title: str
    statement: str  # the claim itself
    reading: str  # what to see in the figure
    command: str  # that redoes it
    verdict: str  # the one that the checks support
    stated: str  # the one that the study states
    lines: list[Line]

    @property
    def surprises(self) -> list[str]:
        """Whatever came out other than the study states."""
        found = [(f"{line.says} [{line.numbers}]", line.outcome, line.expected) for line in self.lines]
        found.append(("the verdict", self.verdict, self.stated))
        return [
            f"{what}: {outcome}; stated: {stated}" for what, outcome, stated in found if outcome != stated
        ]

    @property
    def summary(self) -> str:
        return f"NOT AS STATED ({self.stated})" if self.surprises else self.verdict

    def markdown(self) -> str:
        stem = f"figures/{quote(self.name)}"
        rows = [[line.says, line.numbers, f"{line.tolerance:g}", _outcome(line)] for line in self.lines]
        paragraphs = [
            f'<a id="{quote(self.name)}"></a>\n## {self.title}',
            f"**Claim.** {self.statement}",
            f"**Verdict: {self.summary}.** {self.reading}",
            f'<img src="{stem}.png" width="440" alt="{self.title}">',
            _table(["check", "numbers", "tolerance", "outcome"], rows),
            f"`{self.command}` · [PDF]({stem}.pdf) · [CSV]({stem}.csv)",
        ]
        return "\n\n".join(paragraphs)


def check_page(out: Path) -> None:
    """Refuse to overwrite a README that is someone's own."""
    page = out / "README.md"
    if out.exists() and not out.is_dir():
        raise InputError(f"out={out} is not a folder")
    if page.is_file() and not page.read_bytes().startswith(MARK.encode()):
        raise InputError(f"{page} was not written by `salexp figures`; use another out, or move it")


def write_page(out: Path, fresh: Section) -> Path:
    """Keep `fresh`, and write the page from every section kept under `out`."""
    content = json.dumps(asdict(fresh), indent=1, ensure_ascii=False)
    write_atomically(out / "figures" / f"{fresh.name}.json", f"{content}\n".encode())
    sections = [section for path in sorted((out / "figures").glob("*.json")) if (section := _read(path))]
    sections.sort(key=lambda section: [*CLAIMS, section.name].index(section.name))
    contents = _table(["claim", "verdict"], [[f"[{s.title}](#{quote(s.name)})", s.summary] for s in sections])
    text = "\n\n".join([MARK, INTRODUCTION.strip(), contents, *(section.markdown() for section in sections)])
    return write_atomically(out / "README.md", f"{text}\n".encode())


def _read(path: Path) -> Section | None:
    try:
        content = json.loads(path.read_bytes())
        return Section(**content | {"lines": [Line(**line) for line in content["lines"]]})
    except ValueError, TypeError, KeyError:
        notices.warning(f"{path} is no section of the page, so it is left out")
        return None


def _outcome(line: Line) -> str:
    return line.outcome if line.outcome == line.expected else f"**{line.outcome}; stated: {line.expected}**"


def _table(header: list[str], rows: list[list[str]]) -> str:
    """Markdown. The last column is ours and may be bold; the others are taken literally."""
    escaped = ([text.replace("|", r"\|").replace("*", r"\*") for text in row[:-1]] + row[-1:] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *escaped))
