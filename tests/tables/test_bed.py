"""PLINK's binary files, and the tables that are joined to them."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from salexp.errors import InputError, RunError
from salexp.tables import dataset
from salexp.tables.dataset import Coding
from salexp.tables.filters import Filters
from salexp.tables.loading import load_labelled
from tests.beds import MISSING, study, write_bed, write_raw

CALLS, LABELS = study()


@pytest.fixture
def bed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_bed("study", CALLS, LABELS)


def classes_of(data):
    return data.p.rows.tolist(), data.q.rows.tolist()


def labelled(rows):
    return tuple([row for row in rows if LABELS[row] == label] for label in (2, 1))


@settings(max_examples=15)
@given(
    rows=st.integers(30, 70),
    seed=st.integers(0, 999),
    missing=st.sampled_from(["ignore", "symbol"]),
    columns=st.sampled_from([(), ("SEX",), ("FID", "rs1")]),
    filters=st.sampled_from([Filters(), Filters(maf=0.1, max_missing=0.05)]),
)
def test_a_bed_is_coded_as_its_text_export_is(tmp_path_factory, rows, seed, missing, columns, filters):
    stem, (calls, labels) = tmp_path_factory.mktemp("bed") / "study", study(rows, 200, seed)
    calls[:, 5] = MISSING
    calls[labels == 2, 100:] = np.where(
        calls[labels == 2, 100:] == seed % 3, MISSING, calls[labels == 2, 100:]
    )
    labels[:3] = 0, -9, 0
    coding = Coding(missing=missing, given=columns, exclude=("rs7",))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dataset, "_CELLS_IN_A_SLICE", 1)
        binary, text = (
            load_labelled(write(stem, calls, labels), coding=coding, filters=filters)
            for write in (write_bed, write_raw)
        )
    assert (binary.names, binary.class_names, binary.given) == (text.names, text.class_names, text.given)
    for field in ("p", "q", "alphabets", "has_missing", "strata"):
        assert np.array_equal(getattr(binary, field), getattr(text, field)), field
    assert np.array_equal(binary.symbol_counts(), text.symbol_counts())
    # A text file's notes on missing values come before its filters.
    kind = "missing" if filters == Filters() else " by "
    assert [note for note in binary.notes if kind in note] == [note for note in text.notes if kind in note]
    calls_of = {"G/G": "0", "A/G": "1", "A/A": "2", "missing": "missing"}
    assert [tuple(map(calls_of.get, own)) for own in binary.symbols] == list(text.symbols)


def test_filters_keep_what_is_on_their_limits(bed):
    calls = np.zeros((20, 5), int)
    calls[:2, 0], calls[:1, 1], calls[:, 2], calls[:5, 3:] = 1, 1, [1] * 2 + [2] * 18, 1
    calls[-2:, 3], calls[-3:, 4] = MISSING, MISSING
    write_bed("study", calls, [1, 2] * 10)
    data = load_labelled(bed, filters=Filters(maf=0.05, max_missing=0.1))
    assert data.names == ("rs0", "rs2", "rs3")
    assert {"left out 1 of 5 columns by maf=0.05: rs1", "left out 1 of 5 columns by max_missing=0.1: rs4"} < {
        *data.notes
    }
    assert load_labelled(bed, filters=Filters(maf=0.5), coding=Coding(include=["rs1"])).names == ("rs1",)
    with pytest.raises(InputError, match="no column left"):
        load_labelled(bed, filters=Filters(maf=0.5))


def test_ids_that_repeat_or_are_absent_get_their_place(bed):
    ids, sites = (
        ["a", "b", "b", ".", ".", ".", "2:7"],
        [(1, 1), (1, 2), (1, 3), ("X", 5), (2, 7), (2, 7), (3, 1)],
    )
    write_bed("study", CALLS[:, :7], LABELS, ids, sites)
    names = ("a", "b@1:2", "b@1:3", "X:5", "2:7#5", "2:7#6", "2:7")
    assert load_labelled(bed).names == names
    data = load_labelled(bed, coding=Coding(exclude=["b", "2:7#5"]))
    assert data.names == ("a", "X:5", "2:7#6", "2:7")
    assert data.sites.describe(data.positions[1]) == {"id": ".", "chromosome": "X", "position": 5}


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("FID IID trait", "f{family} p{row} {label}"),
        ("", "f{family}\tp{row}\t{label}"),
        ("", "p{row} {label}"),
        ("#IID\tage\tstatus", "p{row}\t{row}\t{word}"),
        ("\ufeffill;Sample ID", "{bit};p{row}\r"),
        ("mouse,PHENOTYPE", " p{row} ,{bit}.0"),
    ],
)
def test_a_phenotype_file_is_joined_by_id_and_not_by_order(bed, header, line):
    write_bed("study", CALLS, np.linspace(0, 1, len(LABELS)))
    present = np.random.default_rng(0).permutation(len(LABELS))[:50].tolist()
    lines = [
        line.format(family=row // 6, row=row, label=label, bit=label - 1, word=["control", "case"][label - 1])
        for row, label in [(999, 1), *((row, LABELS[row]) for row in present)]
    ]
    Path("traits.txt").write_text("\n".join(filter(None, [header, *lines])), "utf-8")
    data = load_labelled(bed, pheno=Path("traits.txt"))
    assert classes_of(data) == labelled(sorted(present))
    assert any("50 of the .fam's 61 people, and 1 other" in note for note in data.notes)


def test_columns_that_differ_only_in_letter_case_stay_apart(bed):
    Path("traits").write_text("IID Y y\n" + "".join(f"p{row} {y} {3 - y}\n" for row, y in enumerate(LABELS)))
    upper, lower = (classes_of(load_labelled(bed, pheno=Path("traits"), label=label)) for label in "Yy")
    assert upper == lower[::-1] == labelled(range(len(LABELS)))


def test_covariates_make_strata_and_plinks_missing_codes_hold(bed):
    Path("traits").write_text(
        "IID y\n" + "".join(f"p{row} {y}\n" for row, y in enumerate([0, -9, *LABELS[2:]]))
    )
    sites = [-9 if row == 2 else row % 3 for row in range(len(LABELS))]
    Path("covar").write_text("IID site phenotype\n" + "".join(f"p{r} {s} 1\n" for r, s in enumerate(sites)))
    data = load_labelled(bed, pheno=Path("traits"), covar=Path("covar"), coding=Coding(given=["site"]))
    assert classes_of(data) == labelled(range(3, len(LABELS)))
    assert data.strata.tolist() == [row % 3 for rows in classes_of(data) for row in rows]
    assert classes_of(load_labelled(bed, covar=Path("covar"))) == labelled(range(len(LABELS)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("FID IID y\nf0 P0 1\nf0 P1 2\n", "do not match the .fam's: only 0 of its 2 rows.*f0 P0.*f0 p0"),
        ("IID y\np0 1\np1 2\np0 2\n", "rows that differ for the id p0"),
        ("IID a b\np0 1 1\np1 2 1\n", "say with label=.*a, b"),
        ("IID bmi\np0 21.5\np1 30\np2 25.1\n", "bmi of traits is quantitative"),
        ("FID IID\nf0 p0\nf0 p1\n", "no column beside its ids"),
    ],
)
def test_a_bad_phenotype_file_is_refused(bed, text, message):
    Path("traits").write_text(text)
    with pytest.raises(InputError, match=message):
        load_labelled(bed, pheno=Path("traits"))


def lines_to(end):
    return lambda content: b"".join(content.splitlines(keepends=True)[:end])


@pytest.mark.parametrize(
    ("suffix", "damage", "message"),
    [
        ("bed", lambda content: content[:-5], "study.bed is cut short"),
        ("bed", lambda content: content[:3], "study.bed is cut short"),
        (
            "bed",
            lambda content: b"chr1\t5\t9\n",
            "magic number is 6c 1b 01: it starts with the bytes 63 68 72",
        ),
        ("bed", lambda content: content[:2] + b"\0" + content[3:], "person by person"),
        ("bim", lines_to(-1), "study.bim should have 70 lines"),
        ("bim", lambda content: content + b"9 rs 0 1 A G\n", "study.bim should have 70 lines"),
        ("bim", lambda content: content[:-3], "line 70 has 5 fields"),
        ("bim", lambda content: b"CHR SNP CM BP A1 A2\n" + content, "the position of SNP is BP"),
        ("bim", lambda content: content.decode().encode("utf-16"), "not UTF-8"),
        ("fam", lines_to(-8), "study.fam should have 61 to 64 lines"),
        ("fam", lines_to(-1), "has 61 lines, but study.bed holds calls for more people"),
        ("fam", lambda content: content + b"f p 0 0 1 1\n", "has 63 lines, but .* fewer people"),
        ("fam", lambda content: b"", "study.fam is empty"),
        ("fam", lambda content: content.replace(b" 2\n", b" 0\n"), "only one class.*0 and -9 are missing"),
        ("fam", None, "cannot read study.fam"),
    ],
)
def test_a_damaged_trio_is_refused(bed, suffix, damage, message):
    write_bed("study", *study(rows=62))
    path = bed.with_suffix(f".{suffix}")
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(InputError, match=message):
        load_labelled(bed)


@pytest.mark.parametrize("name", ["study", "study.fam"])
def test_another_name_for_the_trio_points_to_the_bed(bed, name):
    with pytest.raises(InputError, match=r"by the name study\.bed"):
        load_labelled(name)


def test_a_bed_past_the_limit_or_one_that_changes_is_not_read(bed):
    with pytest.raises(InputError, match="limit is 1,000"):
        load_labelled(bed, most_calls=1000)
    data = load_labelled(bed)
    write_bed("study", *study(snps=71))
    with pytest.raises(RunError, match="changed while it was being read"):
        data.codes([0])


def renumbered(bed):
    """The study with the ids 1, 2, 3 and so on, which row numbers match too."""
    lines = [line.split() for line in Path("study.fam").read_text().splitlines()]
    Path("study.fam").write_text("".join(f"0 {i} {' '.join(own[2:])}\n" for i, own in enumerate(lines, 1)))
    return np.random.default_rng(0).permutation(len(lines)).tolist()


@pytest.mark.parametrize(
    ("header", "is_clear"),
    [
        (",participant", True),
        ("family_id,person", True),
        ("row,IID", True),
        ("row,animal", False),
        ("id,animal", False),
    ],
)
def test_row_numbers_are_never_taken_for_numeric_ids(bed, header, is_clear):
    lines = (f"{row},{person + 1},{LABELS[person]}\n" for row, person in enumerate(renumbered(bed), 1))
    Path("p.csv").write_text(f"{header},ill\n{''.join(lines)}")
    if is_clear:
        assert classes_of(load_labelled(bed, pheno=Path("p.csv"), label="ill")) == labelled(
            range(len(LABELS))
        )
    else:
        with pytest.raises(InputError, match="Name the column of the people's ids IID"):
            load_labelled(bed, pheno=Path("p.csv"), label="ill")


def test_row_numbers_alone_are_refused(bed):
    lines = (f"{row},P{person},{LABELS[person]}\n" for row, person in enumerate(renumbered(bed), 1))
    Path("p.csv").write_text(f",animal,ill\n{''.join(lines)}")
    with pytest.raises(InputError, match="in doubt"):
        load_labelled(bed, pheno=Path("p.csv"), label="ill")


def test_an_unknown_sex_is_missing(bed):
    write_raw("study", CALLS, LABELS)
    for path in (Path("study.fam"), Path("study.raw")):
        path.write_text(
            path.read_text().replace(" p0 0 0 1 ", " p0 0 0 0 ").replace(" p1 0 0 2 ", " p1 0 0 -9 ")
        )
    for name in ("study.bed", "study.raw"):
        data = load_labelled(name, coding=Coding(given=("SEX",)))
        assert (len(data.strata), data.strata.max()) == (len(LABELS) - 2, 1)


@pytest.mark.parametrize(
    ("males_ill", "columns", "kept"), [(0.8, (), False), (0.8, ("SEX",), True), (0.5, (), True)]
)
def test_x_is_left_out_just_where_it_would_stand_for_sex(tmp_path, males_ill, columns, kept):
    rng, is_male = np.random.default_rng(0), np.arange(400) % 2 == 0
    labels = 1 + (rng.random(400) < np.where(is_male, males_ill, 1 - males_ill))
    calls = rng.binomial(2, 0.5, (400, 4))
    calls[is_male, 2:] = 2 * rng.integers(0, 2, (200, 2))
    path = write_bed(tmp_path / "s", calls, labels, sites=[(1, 5), (2, 5), ("X", 5), (23, 9)])
    data = load_labelled(path, coding=Coding(given=columns))
    assert len(data.names) == (4 if kept else 2)
    assert any("given=SEX" in note for note in data.notes) != kept
