"""`figures`: each claim, from its study to its table, figure and findings."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

lazy import pandas as pd
lazy from matplotlib.figure import Figure

from salexp._util.cores import JOBS
from salexp._util.files import write_atomically
from salexp._util.keys import Key, Settings, flatten, read
from salexp._util.parameters import File, Flag, Names, show
from salexp.api.run import plan, run_study
from salexp.claims.claims import CLAIMS, OTHER_NAMES, Claim, quickened
from salexp.claims.page import Line, Section, check_page, write_page
from salexp.claims.tables import TABLES
from salexp.claims.thresholds import check_thresholds, with_thresholds
from salexp.composing.hydra_keys import without_hydra_keys
from salexp.composing.settings import compose
from salexp.composing.verbs import RUN, SAVED_OPTIONS, STUDY, Request, Verb
from salexp.errors import InputError, unknown
from salexp.planning.groups import check_keys
from salexp.planning.parts import parts_of
from salexp.plots.drawing import render
from salexp.plots.view import View
from salexp.storage.spreadsheets import to_csv
lazy from salexp.claims.drawing import ClaimPart, draw_claim

_OWN_KEYS = {"only": Key(Names, CLAIMS), "quick": Key(Flag, False), "out": Key(File, Path("results"))}
VERB = Verb(keys=_OWN_KEYS | {"jobs": JOBS})
# These change no figure, and may hold a path or an address that the page must not.
_UNSHOWN = ("only", "out", "jobs", "backend", "hydra")


class Study(NamedTuple):
    name: str
    settings: Settings  # with a `claim`
    folders: tuple[Path, ...]  # where its configs and plug-ins are
    command: str  # that makes its figure, for the page


def figures(settings: Mapping[str, Any] | None = None, /, **keys: Any) -> pd.DataFrame:
    """Draw and check the paper's claims, as `salexp figures` does.

    Parameters
    ----------
    settings : mapping, optional
        Keys, dotted or nested.
    **keys
        More keys. Those of `salexp.run` override every study.

        only : str or list, default all
            Claims by name, or study files.
        quick : bool, default False
            Whether to use smaller sizes.
        out : path, default "results"
            The folder for README.md and figures/.

    Returns
    -------
    pandas.DataFrame
        One row a claim: its `name`, its `verdict`, whether each check came out `as_stated`, and its `figure`.

    Examples
    --------
    >>> import salexp
    >>> salexp.figures(only="theorem5").verdict.item()  # doctest: +SKIP
    'fails as printed, holds as corrected'
    """
    given = flatten(settings or {}) | flatten(keys)
    studies, out = studies_for(Request(overrides=given), [f"{key}={show(own)}" for key, own in given.items()])
    rows = [
        (section.name, section.verdict, not section.surprises, out / "figures" / f"{section.name}.png")
        for section in sections_of(studies, out)
    ]
    return pd.DataFrame(rows, columns=["name", "verdict", "as_stated", "figure"])


def studies_for(request: Request, typed: Sequence[str]) -> tuple[list[Study], Path]:
    """The studies that are asked for, and the folder for their page. `typed` holds each KEY=VALUE."""
    for key in request.overrides.keys() & {STUDY, *SAVED_OPTIONS}:
        raise InputError(f"{key}= does not apply to figures; only= picks the studies")
    overrides = without_hydra_keys(request.overrides)
    check_keys(
        {key: None for key in overrides if key not in request.added}, [*RUN.keys, *VERB.keys], RUN.groups
    )
    own = {key: overrides.pop(key) for key in _OWN_KEYS if key in overrides}
    options = read(compose(Request(overrides=own), VERB).settings, _OWN_KEYS)
    if not options["only"]:
        raise InputError(f"only= names no figure. Choices: {', '.join(CLAIMS)}")
    shown = [word for word in typed if not word.lstrip("+").startswith(("-", *_UNSHOWN))]
    studies = []
    for name in dict.fromkeys(OTHER_NAMES.get(name, name) for name in options["only"]):
        if name not in CLAIMS and not Path(name).expanduser().is_file():
            raise unknown("figure", name, CLAIMS)
        asked = replace(request, overrides=overrides | {STUDY: name})
        settings, folders, _ = compose(asked, RUN, quickened if options["quick"] else dict)
        line = shlex.join(["salexp", "figures", f"only={Path(name).name}", *shown])
        studies.append(Study(name=Path(name).stem, settings=settings, folders=folders, command=line))
    return studies, options["out"]


def sections_of(studies: Sequence[Study], out: Path) -> Iterator[Section]:
    """Draw and check each study's claim, write the page, and give each section as soon as it is done."""
    check_page(out)
    for experiment in [_Experiment(study) for study in studies]:
        tables = {part: experiment.table(part, out) for part in experiment.parts}
        # Nothing is written until all is known, so that a failure leaves the old files, which agree.
        section, files = experiment.section(tables), render(experiment.figure(tables))
        for suffix, content in (files | {"csv": _joined_csv(tables)}).items():
            write_atomically(out / "figures" / f"{section.name}.{suffix}", content)
        write_page(out, section)
        yield section


@dataclass
class _Experiment:
    """A study whose claim and cells have been checked."""

    study: Study

    def __post_init__(self) -> None:
        self.claim = Claim.of(self.study.settings)
        self.parts = {str(part): own for part, own in parts_of(self.study.settings).items()}
        self.cells = {part: plan(own, self.study.folders) for part, own in self.parts.items()}
        for panel in self.claim.panels.values():
            check_thresholds(panel.thresholds)

    def table(self, part: str, out: Path) -> pd.DataFrame:
        panel, cells = self.claim.panels[part], self.cells[part]
        if panel.kind != "error":
            return pd.DataFrame(TABLES[panel.kind](cells))
        settings = self.parts[part] | {"out": out / "runs" / self.study.name / part, "plot": False}
        rows = run_study(settings, self.study.folders, self.study.command).frame
        thresholds = self.claim.panels[self._host(part)].thresholds
        return with_thresholds(rows, cells, thresholds).drop(columns="cell")

    def section(self, tables: dict[str, pd.DataFrame]) -> Section:
        claim = self.claim
        findings = [check.on(tables[check.part], claim.false_alarm) for check in claim.checks]
        lines = [
            Line(
                says=self._lettered(check.part, check.says),
                numbers=finding.numbers,
                tolerance=check.tolerance,
                outcome=finding.outcome,
                expected=check.expect,
            )
            for check, finding in zip(claim.checks, findings, strict=True)
        ]
        return Section(
            name=self.study.name,
            title=claim.title,
            statement=claim.statement,
            reading=claim.reading,
            command=self.study.command,
            verdict=claim.verdict_of(findings),
            stated=claim.verdict,
            lines=lines,
        )

    def figure(self, tables: dict[str, pd.DataFrame]) -> Figure:
        parts = []
        for part in self._hosts:
            panel, view = self.claim.panels[part], View.of(self.parts[part])
            rows = pd.concat(
                [own for name, own in tables.items() if self._host(name) == part], ignore_index=True
            )
            heading = self._lettered(part, view.title or part)
            parts.append(
                ClaimPart(heading=heading, rows=rows, view=view, kind=panel.kind, thresholds=panel.thresholds)
            )
        return draw_claim(parts)

    def _host(self, part: str) -> str:
        """The part in whose panel this one is drawn."""
        return self.claim.panels[part].joins or part

    @property
    def _hosts(self) -> list[str]:
        return [part for part in self.parts if self._host(part) == part]

    def _lettered(self, part: str, text: str) -> str:
        if len(self._hosts) == 1:
            return text
        return f"({ascii_lowercase[self._hosts.index(self._host(part)) % 26]}) {text}"


def _joined_csv(tables: dict[str, pd.DataFrame]) -> bytes:

    # As objects, whole numbers stay whole beside another part's empty values.
    whole = pd.concat([rows.astype(object) for rows in tables.values()], keys=list(tables), names=["part"])
    return to_csv(whole.reset_index("part"))
