"""PLINK's binary trio: the people of a .fam, the SNPs of a .bim, and the calls of a .bed, left on disk."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
lazy from bed_reader import open_bed

from salexp.errors import InputError, RunError
from salexp.tables.names import counted

MAGIC = b"\x6c\x1b\x01"
MAX_CALLS = 2 * 10**10
FAM_COLUMNS = ("FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE")
_BIM_COLUMNS = ("chromosome", "id", "centimorgans", "position", "allele 1", "allele 2")
_BYTES_INSPECTED, _CHARACTERS_AT_ONCE = 1 << 20, 1 << 14
_TELLING_CALLS = 20  # so many in a typical row show that one without any is only padding


@dataclass(frozen=True, eq=False, kw_only=True)
class Sites:
    """The SNPs of a .bim, in its order."""

    names: list[str]  # the ids, with a place added to those that repeat or are absent
    ids: list[str]
    chromosomes: list[str]
    positions: np.ndarray  # in base pairs
    alleles: list[str]  # the counted one and the other, with a space between

    def describe(self, snp: int) -> dict[str, str | int]:
        return {
            "id": self.ids[snp],
            "chromosome": self.chromosomes[snp],
            "position": int(self.positions[snp]),
        }

    def genotype(self, snp: int, call: int) -> str:
        counted_allele, other = self.alleles[snp].split(" ")
        return "/".join([*[counted_allele] * call, *[other] * (2 - call)])


@dataclass(frozen=True, kw_only=True)
class BedFile:
    """A .bed whose size fits that many people and SNPs."""

    path: Path
    people: int
    snps: int
    version: tuple[int, int]  # its size and time when it was checked

    @property
    def width(self) -> int:
        """The bytes of one SNP."""
        return -(-self.people // 4)

    def read(self, rows: np.ndarray, snps: np.ndarray) -> np.ndarray:
        """The copies of allele 1, as uint8 ``[row, SNP]``; a missing call is over 127."""
        self._check_unchanged()
        return self._reader.read((rows, snps), dtype="int8", order="C").view(np.uint8)

    def bits(self, snps: slice) -> np.ndarray:
        """Those SNPs as they are stored, as uint64 ``[SNP, word]``.

        A person has two bits: 00 for two copies of allele 1, 10 for one, 11 for none, and 01 if missing.
        """
        self._check_unchanged()
        count = len(range(self.snps)[snps])
        stored = np.fromfile(
            self.path, np.uint8, count * self.width, offset=len(MAGIC) + snps.start * self.width
        )
        return np.pad(stored.reshape(count, self.width), [(0, 0), (0, -self.width % 8)]).view("<u8")

    @cached_property
    def _reader(self) -> open_bed:
        return open_bed(self.path, iid_count=self.people, sid_count=self.snps, num_threads=1)

    def _check_unchanged(self) -> None:
        if _version(self.path) != self.version:
            raise RunError(f"{self.path} changed while it was being read; run the command again")


def is_bed(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".bed"


def check_is_no_part_of_trio(path: str | os.PathLike[str]) -> None:
    """PLINK is given the name that its three files share, and so its users may give that, or any of them."""
    if Path(path).suffix.lower() in (".ped", ".pgen", ".vcf") or os.fspath(path).lower().endswith(".vcf.gz"):
        raise InputError(f"{path} is not read; convert it with PLINK's --make-bed, and give the .bed")
    stem = os.fspath(path).removesuffix(".bim").removesuffix(".fam")
    if (stem != os.fspath(path) or not Path(path).exists()) and Path(f"{stem}.bed").is_file():
        raise InputError(f"{path} is no table; give PLINK's three files by the name {stem}.bed")


def beside(bed: Path, suffix: str) -> Path:
    """The .fam or the .bim, in the letter case of the .bed's own ending."""
    return bed.with_suffix(suffix.upper() if bed.suffix.isupper() else suffix)


def open_trio(path: Path, most_calls: int = MAX_CALLS) -> tuple[BedFile, list[list[str]], Sites]:
    """The .bed, the fields of each line of its .fam, and its SNPs, once all three are seen to agree."""
    with _reading(path), path.open("rb") as file:
        head, version = file.read(_BYTES_INSPECTED), _version(path)
    _check_magic(path, head)
    if 4 * version[0] > 1.01 * most_calls:
        raise InputError(
            f"{path} has about {4 * version[0]:.2g} calls, and the limit is {most_calls:,}; "
            "make a smaller file with PLINK, as with --chr, --extract or --thin"
        )
    people = [
        fields for block in _blocks(beside(path, ".fam"), FAM_COLUMNS, may_be_longer=True) for fields in block
    ]
    sites = _read_bim(beside(path, ".bim"))
    bed = BedFile(path=path.absolute(), people=len(people), snps=len(sites.ids), version=version)
    _check_size(path, bed)
    _check_padding(path, bed, head[len(MAGIC) :])
    return bed, people, sites


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


@contextmanager
def _reading(path: Path, why: str = "") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}{why}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text") from None


def _blocks(path: Path, columns: tuple[str, ...], may_be_longer: bool) -> Iterator[list[list[str]]]:
    """The fields of the lines that are not blank, many at a time."""
    width, first = 0, 1
    with (
        _reading(path, ". A .bed needs the .bim and the .fam of its name"),
        path.open(encoding="utf-8-sig") as file,
    ):
        while lines := file.readlines(_CHARACTERS_AT_ONCE):
            if "\0" in lines[0]:
                raise InputError(f"{path}: this is not UTF-8 text")
            if block := list(filter(None, map(str.split, lines))):
                width = width or (max(len(block[0]), len(columns)) if may_be_longer else len(columns))
                if set(map(len, block)) != {width}:
                    sizes = enumerate(map(len, map(str.split, lines)), first)
                    line, size = next((line, size) for line, size in sizes if size not in (0, width))
                    raise InputError(
                        f"{path}: line {line} has {counted(size, 'field')}, and not {width}. Each line "
                        f"must give {', '.join(columns)}, between spaces or tabs"
                    )
                yield block
            first += len(lines)
    if not width:
        raise InputError(f"{path} is empty")


def _read_bim(path: Path) -> Sites:
    ids: list[str] = []
    chromosomes: list[str] = []
    positions: list[int] = []
    alleles: list[str] = []
    for block in _blocks(path, _BIM_COLUMNS, may_be_longer=False):
        own_chromosomes, own_ids, _, own_positions, *both = zip(*block, strict=True)
        ids += own_ids
        chromosomes += map(sys.intern, own_chromosomes)
        alleles += map(sys.intern, map(" ".join, zip(*both, strict=True)))
        try:
            positions += map(int, map(float, own_positions))  # R writes 100000 as 1e+05
        except ValueError, OverflowError:
            snp = len(positions)
            raise InputError(
                f"{path}: the position of {ids[snp]} is {own_positions[snp - len(ids)]}, which is no number. "
                f"Each line must give {', '.join(_BIM_COLUMNS)}, and there is no header"
            ) from None
    names = _unique_names(ids, chromosomes, positions)
    return Sites(
        names=names, ids=ids, chromosomes=chromosomes, positions=np.array(positions, float), alleles=alleles
    )


def _unique_names(ids: list[str], chromosomes: list[str], positions: list[int]) -> list[str]:
    """``1:500`` for the id ``.``, ``rs7@1:500`` for one that repeats, and failing those the SNP's number."""
    if len({*ids, "."}) > len(ids):
        return ids
    counts = Counter(ids)
    names = [
        f"{chromosome}:{position}"
        if own == "."
        else f"{own}@{chromosome}:{position}"
        if counts[own] > 1
        else own
        for own, chromosome, position in zip(ids, chromosomes, positions, strict=True)
    ]
    while len(counts := Counter(names)) < len(names):
        names = [
            f"{name}#{number}" if counts[name] > 1 and name != own else name
            for number, (name, own) in enumerate(zip(names, ids, strict=True), 1)
        ]
    return names


def _check_magic(path: Path, head: bytes) -> None:
    if head.startswith(b"\x6c\x1b\x00"):
        raise InputError(f"{path} is in PLINK's old order, person by person; rewrite it with --make-bed")
    if not head.startswith(MAGIC):
        found = f"starts with the bytes {head[:3].hex(' ')}" if head else "is empty"
        raise InputError(
            f"{path} is not PLINK's binary .bed, whose magic number is {MAGIC.hex(' ')}: it {found}"
        )


def _check_size(path: Path, bed: BedFile) -> None:
    width, size = bed.width, bed.version[0] - len(MAGIC)
    if size == width * bed.snps:
        return
    bim, fam = beside(path, ".bim").name, beside(path, ".fam").name
    causes = [f"{path.name} is cut short"] if size < width * bed.snps else []
    if size and size % width == 0:
        causes.append(f"{bim} should have {counted(size // width, 'line')}")
    if size and size % bed.snps == 0:
        most = 4 * size // bed.snps
        causes.append(f"{fam} should have {most - 3} to {most} lines")
    raise InputError(
        f"{path} has {size + len(MAGIC):,} bytes, but the {counted(bed.people, 'line')} of {fam} and the "
        f"{bed.snps} of {bim} need {width * bed.snps + len(MAGIC):,}: "
        f"{', or '.join(causes) or 'the three files do not belong together'}"
    )


def _check_padding(path: Path, bed: BedFile, head: bytes) -> None:
    """A byte holds four people, so the size hides a .fam that is wrong by up to three lines.

    Each SNP's last byte shows it: the places past the last person all hold the same bits, which are 00.
    """
    width = bed.width
    table = np.frombuffer(head, np.uint8, len(head) // width * width).reshape(-1, width)
    bits = (table[:, :, None] >> np.arange(0, 8, 2, dtype=np.uint8) & 3).reshape(len(table), 4 * width)
    wrong = f"{beside(path, '.fam')} has {counted(bed.people, 'line')}, but {path.name} holds calls for"
    if (bits[:, bed.people :] != bits[:1, bed.people :]).any():
        raise InputError(
            f"{wrong} more people; a lost line would give each later row the wrong label. "
            "If none is lost, rewrite the files with PLINK's --make-bed"
        )
    filled = np.count_nonzero(bits[:, : bed.people], axis=0)
    if bed.people % 4 != 1 and not filled[-1] and np.quantile(filled[:-1], 0.25) >= _TELLING_CALLS:
        raise InputError(f"{wrong} fewer people; a header or an extra line would give rows the wrong labels")
