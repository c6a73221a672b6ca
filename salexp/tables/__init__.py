"""Users' files and frames in, coded columns out.

`loading` and `in_memory` have the entry points, and `dataset` their options and their result.
In between, a `table.Table` is

1. made by `arrays` from `frames` and `times`,
   or by `files` from `layout` (separator and header), `parsing` and `rows`;
2. given its numbers by `values` and `decimals`;
3. split into P and Q by `labels`;
4. coded by `coding`, which asks `columns` what kind each column is, and `strata` for the `given=` ones.

`containers` reads Parquet and Excel, `exports` rounds PLINK's dosages, and `filters` drops rare SNPs.
A .bed is too large for a table: `genotypes` codes that of its `people`, and leaves its `calls` on disk.
"""
