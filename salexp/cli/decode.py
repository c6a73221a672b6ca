"""Find the columns that tell two classes apart in your own table.

Give data=FILE with label=COLUMN, or p=FILE q=FILE with one class in each: CSV or TSV, gzipped or not, Excel,
Parquet, or PLINK's .raw. Or give data=FILE.bed, with pheno= and covar= for files to join by id. Without k, a
stepwise search finds how many columns there are; with k, the decoder is mld unless given. given= names
columns to condition on. The ranking, the pictures and the progress of a long search go under `out`.
"""

from collections.abc import Sequence
from typing import Any

from salexp.analysis.decoded import Decoded
from salexp.analysis.measures import is_mostly_bias
from salexp.api import decode_files
from salexp.api.decode_files import DecodedFiles
from salexp.api.decode_outputs import ranking_rows, snps_of
from salexp.cli.arguments import settings_for
from salexp.cli.output import print_json, print_table, taken_format, with_format
from salexp.storage.spreadsheets import rows_to_csv
from salexp.tables.names import counted, listed

VERB = with_format(decode_files.VERB)


def main(arguments: list[str]) -> None:
    settings, folders, _ = settings_for(VERB, arguments)
    form = taken_format(settings)
    found = decode_files.decode_files(settings, folders)
    if form == "json":
        print_json(_content(found))
    elif form == "csv":
        print(rows_to_csv(ranking_rows(found.best, found.data)).decode(), end="")
    elif form == "latex":
        header, *rows = ranking_rows(found.best, found.data)
        notes = [f"{heading}: {text}" for heading, text in _summary(found)]
        print_table([dict(zip(header, row, strict=True)) for row in rows], header, form, notes)
    else:
        for heading, text in _summary(found):
            print(f"{heading:<10}{text}")
        _print_columns(found)
        _print_conditions(found.best)
        _print_runners_up(found)


def _content(found: DecodedFiles) -> dict[str, Any]:
    best, data = found.best, found.data
    content = {key: value for key, value in vars(best).items() if key != "columns"}
    content["contributions"] = [vars(own) for own in best.contributions]
    content["runners_up"] = [{"subset": subset, "score": score} for subset, score in best.runners_up]
    sizes = {"n_p": len(data.p), "n_q": len(data.q), "d": len(data.names), "k": len(best.subset)}
    setting = {"decoder": found.decoder.name, "classes": data.classes, "given": data.given}
    return {**content, **setting, **sizes, **({"snps": snps_of(best, data)} if data.sites else {})}


def _summary(found: DecodedFiles) -> list[tuple[str, str]]:
    best, data = found.best, found.data
    lines = [("found", ", ".join(best.supported) or "nothing: no column adds more than noise would")]
    if unsupported := [name for name in best.subset if name not in best.supported]:
        verb = "adds" if len(unsupported) == 1 else "add"
        lines.append(
            ("best set", f"{', '.join(best.subset)} ({listed(unsupported)} {verb} no more than noise would)")
        )
    if best.subset:
        lines += _sizes(found)
        lines.append(("p-value", _p_value_text(found)))
    if best.ties and best.ties > 1:
        lines.append(("ties", f"{best.ties} sets share first place; seed picks"))
    rows = f"{len(data.p)} of {data.class_names[0]} and {len(data.q)} of {data.class_names[1]}"
    if (complete := int(data.is_complete(best.columns).sum())) < len(data.strata):
        rows += f"; {complete} are complete for the set"
    lines += [("rows", rows), ("columns", counted(len(data.names), "candidate"))]
    if data.given:
        lines.append(
            ("given", f"{', '.join(data.given)}, with {counted(data.strata.max() + 1, 'group')} of rows")
        )
    return lines


def _sizes(found: DecodedFiles) -> list[tuple[str, str]]:
    best = found.best
    score = f"{best.score:.10g} nats ({found.decoder.name})"
    shares = f"{best.share:.1%} of the label's entropy ({best.share_by_chance:.1%} with shuffled labels)"
    if is_mostly_bias(best.share, best.share_by_chance):
        score += "; mostly bias, so not an effect size"
        shares = (
            "cannot be told: the cells hold so few rows that shuffled labels explain "
            f"{best.share_by_chance:.1%} of the label's entropy"
        )
    return [("score", score), ("explains", shares)]


def _p_value_text(found: DecodedFiles) -> str:
    """There are two tests, which can disagree, so each p-value comes with the name of its own."""
    best = found.best
    bound = f"p ≤ {best.p_bound:.2g} by the columns' chi-square test, Bonferroni-adjusted for the search"
    if best.p_value is None:
        return bound
    shuffles = f"{counted(best.permutations, 'permutation')} of the labels"
    own = f"{found.decoder.name}'s best result"
    if best.p_value > 1 / (best.permutations + 1):
        return f"p = {best.p_value:.3g} by comparing {own} with its best in each of {shuffles}"
    if best.p_bound >= best.p_value:
        return f"p ≤ {best.p_value:.3g}, as none of {shuffles} matched {own}"
    return f"{bound}; none of {shuffles} matched {own}"


def _print_columns(found: DecodedFiles) -> None:
    rows = [["column", "adds (nats)", "shuffled", "adjusted p", "supported", "stand-ins (r²)"]]
    if snps := snps_of(found.best, found.data):
        rows[0][1:1] = ["chromosome", "position"]
    for own in found.best.contributions:
        stand_ins = listed((f"{name} ({r2:.2f})" for name, r2 in own.stand_ins.items()), 3)
        supported = "yes" if own.column in found.best.supported else "no"
        adds = "mostly bias" if is_mostly_bias(own.adds, own.adds_by_chance) else f"{own.adds:.4g}"
        figures = [adds, f"{own.adds_by_chance:.4g}", f"{own.p_value:.2g}"]
        place = [str(snps[own.column][key]) for key in ("chromosome", "position")] if snps else []
        rows.append([own.column, *place, *figures, supported, stand_ins or "none"])
    _print_table(rows)


def _print_conditions(best: Decoded) -> None:
    """A column that fails is set aside before the next is tested, which changes what that one adds."""
    for own in best.contributions:
        if absent := [name for name in best.subset if name not in (own.column, *own.others)]:
            print(f"{own.column} is tested without {listed(absent)}, which failed before it")


def _print_runners_up(found: DecodedFiles) -> None:
    best = found.best
    rows = [["runners-up", "score", "evidence", "set"]]
    for rank, (subset, score) in enumerate(best.runners_up, 1):
        rows.append([str(rank + 1), f"{score:.6g}", f"{best.evidence[rank]:.6g}", ", ".join(subset)])
    if best.ranked_by == "score":
        rows = [[rank, score, subset] for rank, score, _, subset in rows]
    elif best.runners_up:
        rows.insert(1, ["best", f"{best.score:.6g}", f"{best.evidence[0]:.6g}", ", ".join(best.subset)])
    if best.ranked_by == "tail" and is_mostly_bias(best.share, best.share_by_chance):
        rows = [[rank, evidence, subset] for rank, _, evidence, subset in rows]
    _print_table(rows)


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    """Aligned to the left, as most of it is names; nothing if there is only a header."""
    if len(rows) > 1:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        print("", *("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows), sep="\n")
