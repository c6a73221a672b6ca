"""What `decode` writes under `out`: the ranking, and pictures of the best table and of the whole scan."""

import math
from pathlib import Path
from typing import Any

import numpy as np
lazy from matplotlib.figure import Figure

from salexp.analysis.decoded import Decoded
from salexp.analysis.measures import counts_of
from salexp.errors import notices
from salexp.models.model import MAX_TABLE_CELLS
from salexp.storage.folder import remove_outputs, write_output
from salexp.storage.spreadsheets import rows_to_csv
from salexp.tables.dataset import Dataset
from salexp.tables.names import listed
lazy from salexp.analysis.scan import Scan
lazy from salexp.plots.contingency import contingency_figure
lazy from salexp.plots.drawing import render
lazy from salexp.plots.scan import Panel, scan_figure

_SITE_FIELDS = ("id", "chromosome", "position")


def write_outputs(out: Path, best: Decoded, data: Dataset, scan: Scan | None, plot: bool) -> None:
    """Pictures of an earlier ranking go."""
    write_output(out / "ranking.csv", rows_to_csv(ranking_rows(best, data)))
    remove_outputs(out, "table.png", "table.pdf", "scan.png", "scan.pdf")
    shown = best.supported or best.subset
    columns = [column for column, label in zip(best.columns, best.subset, strict=True) if label in shown]
    if plot and columns and math.prod(data.observed[columns].tolist()) <= MAX_TABLE_CELLS:
        _write_figure(_table_figure(data, columns, bool(best.supported)), out, "table", "the best table")
    if plot and scan:
        _write_figure(
            _scan_figure(data, columns if best.supported else [], scan), out, "scan", "the whole scan"
        )


def snps_of(best: Decoded, data: Dataset) -> dict[str, dict[str, str | int]]:
    """For a .bed: the id, chromosome and position of each SNP that the result names."""
    if not (sites := data.sites):
        return {}
    others = [*(own.stand_ins for own in best.contributions), *(subset for subset, _ in best.runners_up)]
    names = dict.fromkeys([*best.subset, *(name for own in others for name in own)])
    lines = {name: line for name, line in zip(data.names, data.positions, strict=True) if name in names}
    return {name: sites.describe(lines[name]) for name in names}


def ranking_rows(best: Decoded, data: Dataset) -> list[list[Any]]:
    """The best sets, under a header."""
    places, snps = range(1, len(best.subset) + 1), snps_of(best, data)
    fields = _SITE_FIELDS if snps else ()
    header = ["rank", "score", *(f"column_{place}" for place in places), "evidence"]
    header += [f"{field}_{place}" for place in places for field in fields]
    ranking = zip([(best.subset, best.score), *best.runners_up], best.evidence, strict=False)
    rows = [
        [rank, score, *subset, evidence, *(snps[name][field] for name in subset for field in fields)]
        for rank, ((subset, score), evidence) in enumerate(ranking, 1)
    ]
    return [header, *rows]


def _write_figure(figure: Figure, out: Path, name: str, what: str) -> None:
    for suffix, content in render(figure).items():
        write_output(out / f"{name}.{suffix}", content)
    notices.info(f"the picture of {what} is {out / name}.png")


def _table_figure(data: Dataset, columns: list[int], is_supported: bool) -> Figure:
    """Of the supported columns or, failing any, of the best set."""
    names = [data.names[column] for column in columns]
    symbols = [data.symbols[column][: data.observed[column]] for column in columns]
    title = (
        f"Found: {listed(names)}" if is_supported else "The best set, which shows no more than noise would"
    )
    remark = f"The counts are summed over {listed(data.given)}, though the test is not." if data.given else ""
    return contingency_figure(counts_of(data, columns), names, symbols, data.class_names, title, remark)


def _scan_figure(data: Dataset, columns: list[int], scan: Scan) -> Figure:
    noun, d = "SNP" if data.sites else "column", len(data.names)
    panels = [Panel(f"Each of the {d:,} {noun}s alone", scan.alone, scan.level(1))]
    if scan.sets:
        size, evidence = len(next(iter(scan.sets))), np.full(d, np.nan)
        for members, value in scan.sets.items():
            evidence[list(members)] = np.fmax(evidence[list(members)], value)
        kind, sets = "pair" if size == 2 else "set", math.comb(d, size)
        title = (
            f"Each {noun}'s best {kind} among the leading {len(scan.sets):,} of {sets:,}. The others "
            f"are not drawn. A strong {noun} lifts any partner, so a high dot is not itself a finding."
        )
        panels.append(Panel(title, evidence, scan.level(size)))
    positions, chromosomes = np.array(data.positions), None
    if data.sites:
        positions, chromosomes = (
            data.sites.positions[positions],
            [data.sites.chromosomes[at] for at in data.positions],
        )
    found = {column: data.names[column] for column in columns}
    title = f"Found: {listed(found.values())}" if found else f"No {noun} adds more than noise would"
    remark = f"Each p-value is for {data.class_names[0]} against {data.class_names[1]}"
    remark += f", given {listed(data.given)}." if data.given else "."
    return scan_figure(panels, positions, chromosomes, found, title, remark)
