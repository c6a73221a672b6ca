"""`decode` on a .bed: its answers, its long searches and its picture of the scan."""

import logging
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from salexp.analysis import limits, searching
from salexp.analysis.decoding import decode_dataset
from salexp.analysis.one_set import OneSet
from salexp.analysis.packing import packed
from salexp.analysis.scan import scan_of
from salexp.analysis.support import evidence_of
from salexp.decoders.mld import Mld
from salexp.execution import runner
from salexp.execution.searches import PartsRun, SearchJob
from salexp.kernels.packed import pack
from salexp.tables import dataset
from salexp.tables.dataset import Coding
from salexp.tables.loading import load_labelled
from tests.beds import MISSING, study, write_bed, write_raw

DECODE = "decode data=study.bed plot=false jobs=1"


def with_pair(seed=0, missing=0.02):
    """Cases are heterozygous at just one of rs10 and rs250, mostly. rs11 is a copy of rs10."""
    calls, _ = study(200, 330, seed, missing)
    rng = np.random.default_rng(seed)
    calls[:, [10, 250]] = rng.binomial(2, 0.5, (200, 2))
    calls[:, 11] = calls[:, 10]
    return calls, 1 + ((calls[:, 10] == 1) ^ (calls[:, 250] == 1) ^ (rng.random(200) < 0.1))


@pytest.fixture
def parts_run(monkeypatch, shell):
    """Makes every search a long one, in many runs, and lists those that are made."""
    write_bed("study", *with_pair())
    monkeypatch.setattr(searching, "LONG_SECONDS", 0)
    monkeypatch.setattr(runner, "TASK_SECONDS", 1e-7)
    made, perform = [], PartsRun.perform
    monkeypatch.setattr(PartsRun, "perform", lambda run, halt: made.append(run) or perform(run, halt))
    return made


def test_every_snp_has_the_score_of_a_g_test(shell):
    calls, labels = study(150, 90)
    write_bed("study", calls, labels)
    shell(f"{DECODE} k=1 rank=score top=100 permutations=0 out=out")
    ranking = pd.read_csv("out/ranking.csv")
    assert len(ranking) == sum(len(set(own) - {MISSING}) > 1 for own in calls.T)
    for row in ranking.itertuples():
        snp = int(row.id_1[2:])
        is_called = calls[:, snp] != MISSING
        table = pd.crosstab(calls[is_called, snp], labels[is_called])
        g = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
        assert 2 * is_called.sum() * row.score == pytest.approx(g, abs=1e-9)
        assert (row.chromosome_1, row.position_1) == (1 + snp // 40, 100 * snp + 100)


@pytest.mark.parametrize("keys", ["k=2", "given=SEX"])
def test_a_bed_gives_the_result_of_its_text_export(shell, monkeypatch, keys):
    monkeypatch.setattr(dataset, "_CELLS_IN_A_SLICE", 1)
    binary, text = (
        shell.json(f"decode data={write('study', *with_pair())} plot=false jobs=1 permutations=3 {keys}")
        for write in (write_bed, write_raw)
    )
    assert binary["supported"] in (["rs10", "rs250"], ["rs11", "rs250"])
    assert binary.pop("snps")["rs250"] == {"id": "rs250", "chromosome": "7", "position": 25100}
    assert binary | {"notes": None} == text | {"notes": None}


def test_the_mice_give_their_known_answers(public_data):
    data = load_labelled(public_data / "mouse.bed").varying()
    assert (len(data.p), len(data.q), len(data.names)) == (705, 705, 10300 - 1018)
    for subset, score in ((("rs3665150",), 0.0550620782), (("rs3665150", "rs13482968"), 0.1097065163)):
        best = decode_dataset(data, len(subset), Mld(), top=1)
        assert (best.subset, best.score) == (subset, pytest.approx(score, abs=1e-10))


def test_a_permuted_sample_is_that_of_the_permuted_rows(shell):
    data = load_labelled(write_bed("study", *with_pair()), coding=Coding(given=["FID"])).varying()
    searcher = OneSet(data, 1, Mld(), seed=0, jobs=1)
    ((sample, rows),) = searcher.permuted(range(1), np.zeros(1, np.uint8))
    codes = data.codes(range(len(data.names)))[rows]
    expected, _ = pack(*np.split(codes, [len(data.p)]), data.observed + 1, strata=data.strata)
    widths = np.repeat(np.diff(sample.first_column), np.diff(sample.first_plane))
    is_used = np.arange(64) < widths[:, None, None]  # the other lanes hold anything
    got, wanted = (own.planes.reshape(-1, sample.words, 64)[1:] * is_used for own in (sample, expected))
    assert (rows != np.arange(len(rows))).any() and np.array_equal(got, wanted)


@pytest.mark.parametrize("keys", ["k=2 permutations=4", "k=3 permutations=0 maf=0.4", "permutations=0"])
def test_an_interrupted_search_resumes_to_the_same_result(shell, monkeypatch, parts_run, keys):
    with monkeypatch.context() as patch:
        patch.setattr(searching, "LONG_SECONDS", math.inf)
        whole = shell.json(f"{DECODE} {keys} out=whole")
    assert not parts_run and not Path("whole/searches").exists()
    shell(f"{DECODE} {keys} out=counted")
    starts, take = [run.first for run in parts_run].count(0), SearchJob.take

    def interrupt(job, report):
        take(job, report)
        if job.tally.trials >= 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(SearchJob, "take", interrupt)
        shell(f"{DECODE} {keys} out=out", status=130)
    assert shell.json(f"{DECODE} {keys} out=out") == whole
    # No search started from its first part more often than in a command that is left alone.
    assert [run.first for run in parts_run].count(0) == 2 * starts > 0
    parts_run.clear()
    assert shell.json(f"{DECODE} {keys} out=out") == whole and not parts_run


def test_other_data_or_options_never_resume_a_stored_search(shell, parts_run, caplog):
    caplog.set_level(logging.INFO, "salexp")
    line = f"{DECODE} k=2 permutations=0 top=1 out=out"
    shell(line)
    assert "pairs: expect about 1 second on 1 worker. Progress is saved under out" in caplog.text
    calls, labels = with_pair()
    calls[0, 250] = (calls[0, 250] + 1) % 3
    changes = ["seed=1", "rank=score", "given=SEX", "missing=symbol", "decoder=esd", "positive=1", "maf=0.1"]
    for change in [*changes, (calls, labels), (calls, labels[::-1])]:
        parts_run.clear()
        if isinstance(change, tuple):
            write_bed("study", *change)
        shell(line, *[change] * isinstance(change, str))
        assert parts_run[0].first == 0, change

    for path in Path("out/searches").iterdir():
        path.write_text(path.read_text().replace('"ties": ', '"ties": 1'))
    assert shell.json(line) == shell.json(line, "out=fresh") and "was damaged" in caplog.text


def test_runs_and_merges_ignore_stored_searches(shell, parts_run, caplog):
    shell(f"{DECODE} k=2 permutations=0 out=out")
    assert "has no store" in shell("merge from=out out=merged", status=2)
    table = shell.table("n=5 decoder=mld bounds=false jobs=1")
    shell("merge from=out out=merged plot=false")
    assert pd.read_csv("merged/results.csv").cell.tolist() == table.cell.tolist()
    assert "damaged" not in caplog.text and Path("out/ranking.csv").is_file()


def test_a_search_on_dask_gives_the_same_result(shell, monkeypatch):
    write_bed("study", *with_pair())
    line = f"{DECODE} k=2 permutations=2"
    local = shell.json(line)
    monkeypatch.setattr(searching, "LONG_SECONDS", 0)
    assert shell.json(line, "backend=dask") == local and list(Path("results/decode/searches").iterdir())


def test_only_a_search_that_can_resume_passes_the_limit_of_a_run(shell):
    data = load_labelled(write_bed("study", *study(20, 330))).varying()
    k = next(k for k in range(9) if math.comb(len(data.names), k) > 1e11)
    assert math.comb(len(data.names), k) < 1e13 < math.comb(len(data.names), k + 2)
    assert limits.checked_seconds(data, k, Mld(), is_resumable=True) > 3600
    with pytest.raises(ValueError, match=r"limit of 1e\+11"):
        limits.checked_seconds(data, k, Mld())
    assert "limit of 1e+13" in shell(f"{DECODE} k={k + 2}", status=2)


@pytest.mark.parametrize("given", [(), ("SEX",), ("FID",)])
def test_the_scan_has_each_columns_own_test(shell, given):
    data = load_labelled(write_bed("study", *study(120, 70)), coding=Coding(given=given)).varying()
    scan = scan_of(data, packed(data), [], 0.05)
    expected = [evidence_of(data, [column], [], data.in_p) for column in range(len(data.names))]
    assert scan.alone == pytest.approx(expected, abs=1e-9) and max(expected) > 1
    assert scan.level(1) == pytest.approx(-math.log(0.05 / len(data.names)))


def test_names_stay_text_and_a_users_picture_is_kept(shell):
    calls, labels = with_pair()
    ids = ["=1+1", r"$\frac$", *(f"rs{snp}" for snp in range(2, 20))]
    sites = [("=X" if snp < 10 else r"$\oops$", 0) for snp in range(20)]
    write_bed("study", calls[:, [10, 250, *range(20, 38)]], labels, ids, sites)
    Path("out").mkdir()
    Path("out/scan.png").write_text("mine")
    shell("decode data=study.bed k=2 permutations=0 jobs=1 out=out")
    first = pd.read_csv("out/ranking.csv").iloc[0]
    assert first[["column_1", "id_1", "chromosome_1", "id_2"]].tolist() == ["'=1+1", "'=1+1", "'=X", ids[1]]
    assert Path("out/scan.png").read_bytes().startswith(b"\x89PNG")
    shell(f"{DECODE} k=1 permutations=0 out=out")
    assert sorted(path.name for path in Path("out").iterdir()) == ["ranking.csv", "scan.1.png"]


def test_a_pilot_may_be_a_bed(shell):
    calls, labels = with_pair()
    keys = "family=fitted k=2 n=40 decoder=mld bounds=false jobs=1 stop.max_trials=20 family.maf=0.4"
    binary, text = (
        shell.table(f"{keys} family.data={write('study', calls, labels)}") for write in (write_bed, write_raw)
    )
    assert binary.cell.tolist() == text.cell.tolist() and 2 < binary.d[0] < 330
