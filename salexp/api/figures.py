"""One claim, from its study to its table, figure and findings."""

from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import TYPE_CHECKING

from salexp._util.files import write_atomically
from salexp.api.plot import check_view, save_figure
from salexp.api.run import run_study
from salexp.claims.claims import Claim
from salexp.claims.page import Line, Section
from salexp.claims.tables import TABLES
from salexp.claims.thresholds import check_thresholds, with_thresholds
from salexp.estimators.cell import Cell
from salexp.planning.schema import CELL_KEYS, GROUPS, RUN_KEYS
from salexp.planning.settings import Settings, check_keys
from salexp.planning.sweep import cells_of, parts_of
from salexp.plots.view import View
from salexp.storage.table import to_csv

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Experiment:
    name: str
    claim: Claim
    parts: dict[str, Settings]
    cells: dict[str, list[Cell]]
    folders: tuple[Path, ...]

    @classmethod
    def of(cls, name: str, settings: Settings, folders: tuple[Path, ...] = ()) -> "Experiment":
        """Refuse what can be refused before any trial."""
        claim, cells = Claim.of(settings), {}
        parts = {str(part): own for part, own in parts_of(settings).items()}
        for part, own in parts.items():
            check_keys(own, [*CELL_KEYS, *RUN_KEYS], GROUPS)
            check_thresholds(claim.panels[part].thresholds)
            cells[part] = cells_of(own, folders)
            check_view(own, folders)
        return cls(name, claim, parts, cells, folders)

    def reproduce(self, out: Path, command: str) -> Section:
        """Write the table and the figure under ``<out>/figures``, and return what was found."""
        import pandas as pd

        tables = {part: self.table(part, out / "runs" / self.name / part) for part in self.parts}
        stem = out / "figures" / self.name
        save_figure(self.figure(tables), stem)
        # As objects, whole numbers stay whole beside another part's empty values.
        whole = pd.concat(
            [rows.astype(object) for rows in tables.values()], keys=list(tables), names=["part"]
        )
        write_atomically(stem.with_name(f"{self.name}.csv"), to_csv(whole.reset_index("part")).encode())
        return self.section(tables, command)

    def table(self, part: str, out: Path | None) -> "pd.DataFrame":
        import pandas as pd

        panel, cells = self.claim.panels[part], self.cells[part]
        if panel.kind != "error":
            return pd.DataFrame(TABLES[panel.kind](cells))
        rows = run_study(self.parts[part] | {"out": out, "plot": False}, self.folders)
        return with_thresholds(rows, cells, panel.thresholds).drop(columns="cell")

    def section(self, tables: dict[str, "pd.DataFrame"], command: str) -> Section:
        claim = self.claim
        findings = [check.on(tables[check.part], claim.false_alarm) for check in claim.checks]
        lines = [
            Line(
                f"{self._letter(check.part)}{check.says}",
                finding.numbers,
                check.tolerance,
                finding.outcome,
                check.expect,
            )
            for check, finding in zip(claim.checks, findings, strict=True)
        ]
        words = claim.title, claim.statement, claim.reading
        return Section(self.name, *words, command, claim.verdict_of(findings), claim.verdict, lines)

    def figure(self, tables: dict[str, "pd.DataFrame"]) -> "Figure":
        from salexp.claims.drawing import ClaimPart, draw_claim

        parts = []
        for part, rows in tables.items():
            panel, view = self.claim.panels[part], View.of(self.parts[part])
            heading = f"{self._letter(part)}{view.title or part}"
            parts.append(
                ClaimPart(heading=heading, rows=rows, view=view, kind=panel.kind, thresholds=panel.thresholds)
            )
        return draw_claim(parts)

    def _letter(self, part: str) -> str:
        return f"({ascii_lowercase[list(self.parts).index(part) % 26]}) " * (len(self.parts) > 1)
