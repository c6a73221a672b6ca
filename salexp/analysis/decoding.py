"""Finding the columns that tell two classes apart in one data set."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from salexp.analysis.decoded import Contribution, Decoded, Label, Ranking
from salexp.analysis.limits import affordable_permutations, checked_seconds, handles_strata
from salexp.analysis.measures import (
    divergence,
    information,
    information_by_chance,
    is_mostly_bias,
    share_by_chance,
    share_of_entropy,
)
from salexp.analysis.parts import LONG_SECONDS, Runner
from salexp.analysis.ranking import charged_symbols
from salexp.decoders.base import ColumnwiseDecoder, Decoder, PythonDecoder
from salexp.decoders.exhaustive import DivergenceDecoder, ExhaustiveDecoder
from salexp.decoders.stepwise import FEWEST_ROWS_A_CELL, Stepwise
from salexp.tables.dataset import Dataset
from salexp.tables.names import counted
from salexp.tables.strata import cells_of, in_mixed_strata
lazy from salexp.analysis.every_set import EverySet
lazy from salexp.analysis.one_set import Columnwise, OneSet, Steps
lazy from salexp.analysis.permuting import permutation_test
lazy from salexp.analysis.scan import Scan, scan_of
lazy from salexp.analysis.searching import Found, Searcher
lazy from salexp.analysis.stand_ins import distinct, stand_ins
lazy from salexp.analysis.support import ALPHA, strongest_evidence, verdicts

TOP, SEED = 10, 0
RANK: Ranking = "tail"
LEAST_P = 1e-300
_COSTLY = 0.1  # seconds
_SECONDS_TO_PACK = 2e-9  # a cell
_SETS_IN_SCAN, _SETS_IN_LONG_SEARCH = 200, 1000


def decode_dataset(
    data: Dataset,
    k: int | None,
    decoder: Decoder,
    *,
    labels: Sequence[Label] | None = None,
    top: int = TOP,
    permutations: int | None = 0,
    rank: Ranking = RANK,
    seed: int = SEED,
    jobs: int = 1,
    runner: Runner | None = None,
    on_scan: Callable[[Scan], None] | None = None,
) -> Decoded:
    """Search `data`, whose columns all vary and are called `labels`.

    `k=None` leaves the size of the set to the decoder, and `permutations=None` runs a few seconds' worth.
    `runner` takes over long searches. `on_scan` asks for the evidence of every column, and is given it.
    """
    seconds = checked_seconds(data, k, decoder, is_resumable=runner is not None)
    notes, searched = list(data.notes), data
    if data.has_missing.any() and not handles_strata(decoder):
        searched = _filled(data, seed)
        notes.append(f"{decoder.name} needs whole rows, so it sees random values in place of missing ones")
    is_fair = rank == "tail" and isinstance(decoder, ExhaustiveDecoder)
    widths = charged_symbols(data, k) if k and is_fair else None
    searcher_of = partial(_searcher, searched, k, decoder, widths, seed, jobs)
    searcher = searcher_of(np.arange(len(data.names)))
    # A costly search keeps more sets than it lists, which may spare it a second one.
    is_costly = seconds + _SECONDS_TO_PACK * len(data.strata) * len(data.names) > _COSTLY
    kept = _deep(top, seconds) if is_costly else top
    ranked, ties = searcher.best(max(kept, _SETS_IN_SCAN) if on_scan else kept, seconds, runner)
    best, *others = ranked[:kept]
    near = {column: stand_ins(searcher.planes, column) for column in best.columns}

    alpha = decoder.alpha if isinstance(decoder, Stepwise) else ALPHA
    # As in the stepwise search, single columns have half of alpha, unless there can be nothing else.
    searches = 1 if k == 1 and len(best.columns) == 1 else 2
    p_bound = _p_value(strongest_evidence(data, best.columns, searches))

    each = seconds + 1e-4 + len(data.strata) * (3e-8 + 1e-10 * data.alphabets.sum())
    # Those that are run unasked take only a few seconds, and a plug-in may not be able to leave this process.
    permuter = runner if permutations and not isinstance(decoder, PythonDecoder) else None
    permutations, note = _permutations(data, decoder, permutations, each, p_bound)
    notes += filter(None, [note])
    p_value = None
    if permutations:
        p_value, permutations = permutation_test(searcher, best, permutations, each, permuter)

    judged = verdicts(data, best.columns, alpha, searches, searcher.together)
    supported = tuple(column for column in best.columns if judged[column].is_supported)
    score, share = _score(data, decoder, best), share_of_entropy(data, best.columns)
    # A finite score can lose to the infinite ones of shuffled labels.
    is_outdone = bool(supported) and p_value is not None and p_value > alpha
    is_unbounded = isinstance(decoder, DivergenceDecoder) and not (
        decoder.scores_information or decoder.smoothing
    )
    if is_unbounded and (math.isinf(score) or is_outdone):
        notes.append(
            f"{decoder.name}'s score can be infinite where a cell lacks one class, even for noise or "
            "shuffled labels, so its ranking and permutations say little; "
            "give decoder.smoothing=1, or use decoder=mld"
        )
    if isinstance(searcher, Steps):
        notes += filter(None, [_why_no_further(data, best.columns, share, searcher.is_full)])
    if on_scan:
        on_scan(scan_of(searched, searcher.planes, _leading_sets(searcher, ranked), alpha / searches))
    ranks_by_tail = searcher.ranks_by_tail
    del searcher  # its planes make room for those of a second search
    if others and is_fair and any(near.values()):
        others = _other_findings(data, [best, *others], near, searcher_of, top, seconds, runner)
    del others[top - 1 :]
    labels = data.names if labels is None else labels

    def named(columns: Sequence[int]) -> tuple[Label, ...]:
        return tuple(labels[column] for column in columns)

    def contribution(column: int) -> Contribution:
        return Contribution(
            column=labels[column],
            others=named(judged[column].others),
            adds=information(data, [column], judged[column].others),
            adds_by_chance=information_by_chance(data, [column], judged[column].others),
            p_value=_p_value(judged[column].evidence),
            stand_ins={labels[other]: r2 for other, r2 in near[column].items() if other not in best.columns},
        )

    contributions, chance = tuple(map(contribution, best.columns)), share_by_chance(data, best.columns)
    figures = [(share, chance), *((own.adds, own.adds_by_chance) for own in contributions)]
    if data.strata.any() and any(is_mostly_bias(*figure) for figure in figures):
        notes.append(
            "the strata leave few rows in each cell, which inflates the score, the share explained and what "
            "each column adds; they are not effect sizes, but the p-values hold"
        )
    return Decoded(
        subset=named(best.columns),
        supported=named(supported),
        contributions=contributions,
        score=score,
        share=share,
        share_by_chance=chance,
        ties=ties,
        runners_up=tuple((named(other.columns), _score(data, decoder, other)) for other in others),
        evidence=tuple(found.merit for found in (best, *others) if found.columns),
        p_value=p_value,
        p_bound=p_bound,
        permutations=permutations,
        ranked_by="tail" if ranks_by_tail else "score",
        notes=tuple(notes),
        columns=best.columns,
    )


def _searcher(
    data: Dataset,
    k: int | None,
    decoder: Decoder,
    widths: np.ndarray | None,
    seed: int,
    jobs: int,
    columns: np.ndarray,
) -> Searcher:
    """A searcher of those `columns`, which ranks sets as one of all the columns would."""
    if isinstance(decoder, ExhaustiveDecoder) and k:
        sets, widths = math.comb(len(data.names), k), None if widths is None else widths[columns]
        return EverySet(data.only(columns), k, decoder, widths, sets, seed, jobs)
    if isinstance(decoder, Stepwise):
        return Steps(data, k, decoder, seed, jobs)
    if isinstance(decoder, ColumnwiseDecoder) and (data.strata.any() or data.has_missing.any()):
        return Columnwise(data, k, decoder, seed, jobs)
    return OneSet(data, k, decoder, seed, jobs)


def _other_findings(
    data: Dataset,
    ranked: list[Found],
    near: dict[int, dict[int, float]],
    searcher_of: Callable[[np.ndarray], Searcher],
    top: int,
    seconds: float,
    runner: Runner | None,
) -> list[Found]:
    """The runners-up, each once for all its variants. If `ranked` has too few, search without stand-ins."""
    best, *others = islice(distinct(data, ranked), top)
    if len(others) == top - 1:
        return others
    copies = {other for own in near.values() for other in own}.difference(best.columns)
    kept = np.setdiff1d(np.arange(len(data.names)), list(copies))
    ranked, _ = searcher_of(kept).best(_deep(top, seconds), seconds, runner)
    renumbered = (replace(found, columns=tuple(kept[list(found.columns)].tolist())) for found in ranked)
    return list(islice(distinct(data, [best, *renumbered]), 1, top))


def _deep(top: int, seconds: float) -> int:
    """How many sets to search for, since most may be variants of one another.

    A long search keeps the most in any case, so that what it stores serves another `top` too.
    """
    return max(top, _SETS_IN_LONG_SEARCH if seconds >= LONG_SECONDS else min(20 * top, _SETS_IN_LONG_SEARCH))


def _leading_sets(searcher: Searcher, ranked: list[Found]) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Those of several columns that the search chose at one stroke, each with the other columns chosen."""
    best = ranked[0].columns
    if searcher.together is not None:
        pairs = (pair for pair in searcher.together if set(pair) <= set(best))
        return [(pair, tuple(column for column in best if column not in pair)) for pair in pairs]
    if isinstance(searcher.decoder, ExhaustiveDecoder) and len(best) > 1:
        return [(found.columns, ()) for found in ranked[:_SETS_IN_LONG_SEARCH]]
    return []


def _permutations(
    data: Dataset, decoder: Decoder, wanted: int | None, seconds: float, p_bound: float
) -> tuple[int, str | None]:
    """How many to run at most, and why not if some were wanted."""
    # Shuffling also evens out the missing values, which only a chi-square-like merit is blind to.
    is_pivotal = (
        decoder.scores_information if isinstance(decoder, ExhaustiveDecoder) else handles_strata(decoder)
    )
    if wanted != 0 and data.has_missing.any() and not is_pivotal:
        return 0, f"no permutations: with missing values they are not calibrated for {decoder.name}"
    if wanted is not None:
        return wanted, None
    if affordable := affordable_permutations(seconds, p_bound):
        return affordable, None
    return 0, "no permutations, as each repeats this long search; permutations=99 asks for some"


def _p_value(evidence: float) -> float:
    return max(math.exp(-max(evidence, 0)), LEAST_P)


def _score(data: Dataset, decoder: Decoder, found: Found) -> float:
    if found.score is not None:
        return found.score
    if isinstance(decoder, DivergenceDecoder) and not decoder.scores_information:
        return divergence(data, found.columns, decoder)
    return information(data, found.columns)


def _filled(data: Dataset, seed: int) -> Dataset:
    """Each missing value drawn from its column's other values, whatever the class."""
    codes, rng = np.vstack([data.p, data.q]), np.random.default_rng(seed)
    for column in np.flatnonzero(data.has_missing):
        is_missing = codes[:, column] == data.observed[column]
        codes[is_missing, column] = rng.choice(codes[~is_missing, column], np.count_nonzero(is_missing))
    p, q = np.split(codes, [len(data.p)])
    return replace(data, p=p, q=q, alphabets=data.observed, has_missing=np.zeros_like(data.has_missing))


def _why_no_further(data: Dataset, columns: Sequence[int], share: float, is_full: bool) -> str | None:
    """Why a stepwise search may have ended before the signal did."""
    if is_full:
        return (
            f"the search cannot condition on more than these {len(columns)} columns, so others may matter too"
        )
    is_complete = data.is_complete(columns)
    cells = cells_of(data.codes(columns)[is_complete])
    strata = cells_of(np.column_stack([cells, data.strata[is_complete]]))
    is_mixed = in_mixed_strata(strata, data.in_p[is_complete])
    left = int(np.count_nonzero(is_mixed))
    if share == 1 and not data.strata.any():
        return None
    rows = left if data.strata.any() else len(cells)
    alphabet, occupied = int(np.median(data.observed)), int(cells.max()) + 1
    if rows >= occupied * max(FEWEST_ROWS_A_CELL * alphabet, 2 * min(alphabet, 3) ** 2):
        return None
    return (
        f"the rows are too few to condition on more columns: {left} are left to compare, in "
        f"{counted(len(np.unique(strata[is_mixed])), 'cell')} with both classes; "
        "other columns and pairs may matter too"
    )
