"""Find the k columns that tell two classes apart in your own table.

Give data=FILE with label=COLUMN, or p=FILE q=FILE with one class in each: CSV or TSV, gzipped or not, or
PLINK's .raw. The decoder is mld unless given. The ranking and a picture of the best table go under `out`.
"""

import math
from pathlib import Path
from typing import Any

from salexp.analysis.decoding import Decoded, counts_of, decode_dataset
from salexp.api.decode import DECODE_KEYS, decoding_options
from salexp.cli.config import parse_for
from salexp.cli.output import print_json
from salexp.errors import InputError, notices
from salexp.models.model import MAX_TABLE_CELLS
from salexp.planning.schema import FORMAT, Key
from salexp.planning.settings import read
from salexp.storage.outputs import check_folder, write_rows
from salexp.tables.dataset import Coding, Dataset
from salexp.tables.loading import load_labelled, load_pair

GROUPS = ("decoder",)
_OWN_KEYS = {
    **{key: Key(Path | None) for key in ("data", "p", "q")},
    **{key: Key(str | None) for key in ("label", "positive")},
    "format": FORMAT,
    "plot": Key(bool, True),
    "out": Key(Path, Path("results/decode")),
}
KEYS = _OWN_KEYS | DECODE_KEYS


def main(arguments: list[str]) -> None:
    command = parse_for(arguments, KEYS, GROUPS)
    own, (coding, options) = (
        read(command.settings, _OWN_KEYS),
        decoding_options(command.settings, command.folders),
    )
    check_folder(own["out"])
    data = _load(own, coding)
    for note in data.notes:
        notices.info(note)
    best = decode_dataset(data, **options)
    if best.ranked_by == "tail":
        notices.info(
            "tables differ in size, so they are ranked by chi-square tail probability; undo with rank=score"
        )
    if not best.permutations and options["permutations"] is None:
        notices.info("no p-value, as each permutation repeats this long search; permutations=99 asks for one")
    ranking = [(best.subset, best.score), *best.runners_up]
    if own["format"] == "json":
        print_json(_content(best, data, options["decoder"].name))
    else:
        _print_text(best, data, options["decoder"].name)
    header = ["rank", "score", *(f"column_{i + 1}" for i in range(len(best.subset)))]
    write_rows(
        own["out"] / "ranking.csv", [header, *([i, score, *s] for i, (s, score) in enumerate(ranking, 1))]
    )
    if own["plot"] and math.prod(data.alphabets[list(best.columns)].tolist()) <= MAX_TABLE_CELLS:
        _draw(best, data, own["out"] / "table")


def _load(own: dict[str, Any], coding: Coding) -> Dataset:
    if own["data"] and not (own["p"] or own["q"]):
        return load_labelled(own["data"], label=own["label"], positive=own["positive"], coding=coding)
    if own["p"] and own["q"] and not (own["data"] or own["label"] or own["positive"]):
        return load_pair(own["p"], own["q"], coding=coding)
    raise InputError("give either data=FILE with label=COLUMN, or p=FILE and q=FILE")


def _content(best: Decoded, data: Dataset, decoder: str) -> dict[str, Any]:
    found = {key: value for key, value in vars(best).items() if key != "columns"}
    found["runners_up"] = [{"subset": subset, "score": score} for subset, score in best.runners_up]
    sizes = {"n_p": len(data.p), "n_q": len(data.q), "d": len(data.names), "k": len(best.subset)}
    return {**found, "decoder": decoder, "classes": data.classes, **sizes}


def _print_text(best: Decoded, data: Dataset, decoder: str) -> None:
    print(f"best set  {', '.join(best.subset)}")
    print(f"score     {best.score:.10g} nats ({decoder})")
    if best.ties:
        print(
            f"ties      {best.ties}{' (unique)' if best.ties == 1 else ' sets share first place; seed picks'}"
        )
    if best.permutations:
        whose = "the best of all sets" if best.ties else f"the set that {decoder} picks"
        print(f"p-value   {best.p_value:.3g} for {whose}, from {best.permutations} permutations")
    print(f"rows      {len(data.p)} of {data.classes[0]} (P) and {len(data.q)} of {data.classes[1]} (Q)")
    print(f"columns   {len(data.names)} candidates")
    if best.runners_up:
        print("\nrunners-up")
    for rank, (subset, score) in enumerate(best.runners_up, 2):
        print(f"{rank:>4}  {score:<12.6g}  {', '.join(subset)}")


def _draw(best: Decoded, data: Dataset, stem: Path) -> None:
    from salexp.api.plot import save_figure
    from salexp.plots.contingency import contingency_figure

    symbols = [data.symbols[column] for column in best.columns]
    title = f"Best set: score {best.score:.4g} nats"
    save_figure(
        contingency_figure(counts_of(data, best.columns), best.subset, symbols, data.classes, title), stem
    )
    notices.info(f"the picture of the best table is {stem}.png")
