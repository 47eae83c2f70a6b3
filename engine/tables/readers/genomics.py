"""GenePattern's GCT, and the columns that PLINK puts before its genotypes."""

from dataclasses import replace

import numpy as np

from jumpforest.engine.errors import DataError
from jumpforest.engine.tables.readers.columns import Grid, Places
from jumpforest.engine.tables.readers.delimited import parse_delimited
from jumpforest.engine.tables.readers.numerals import POINT
from jumpforest.engine.tables.readers.transposing import transpose

_PLINK_COLUMNS = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]


def _quoted_as_csv(cell: str) -> str:
    """GCT has no quoting, but R and Excel add it round whole cells."""
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        cell = cell[1:-1].replace('""', '"')
    return '"' + cell.replace('"', '""') + '"' if '"' in cell else cell


def read_gct(text: str) -> Grid:
    """Genes in rows, under a version and a line of counts. Version 1.3 annotates the samples."""
    _, sizes, *rows = text.split("\n")
    n_genes, n_samples, *more = map(int, sizes.replace('"', "").split())
    n_about_genes, n_about_samples = more or (1, 0)
    rows = ["\t".join(map(_quoted_as_csv, r.split("\t"))) if '"' in r else r for r in rows]
    grid = parse_delimited("\n".join(["", "", *rows]), [], "\t", POINT)
    columns = [column for column in grid.columns if column.name or not column.is_empty]
    found = len(grid.places.numbers) - n_about_samples, len(columns) - 1 - n_about_genes
    if found != (n_genes, n_samples):
        raise DataError(
            f"Line 2 of the GCT file states {n_genes:,} genes and {n_samples:,} samples, but the "
            f"file has {found[0]:,} and {found[1]:,}. It may be cut short."
        )
    turned = transpose(replace(grid, columns=[columns[0], *columns[1 + n_about_genes :]]))
    return replace(
        turned,
        places=Places(np.arange(1, n_samples + 1), "sample"),
        annotations=frozenset(range(1, 1 + n_about_samples)),
        is_transposed=True,
    )


def with_plink_codes(grid: Grid) -> Grid:
    """The table of a PLINK .raw file with its codes understood. Any other table is unchanged."""
    if [column.name.lstrip("#") for column in grid.columns[:6]] != _PLINK_COLUMNS:
        return grid
    family, person, father, mother, sex, phenotype, *genotypes = grid.columns
    values = phenotype.numbers
    is_case_control = np.isin(values[~np.isnan(values)], (-9, 0, 1, 2)).all() and 2 in values
    is_missing = np.isin(values, (-9, 0) if is_case_control else -9)
    columns = [
        *(replace(column, declared="identifier") for column in (family, person)),
        father,
        mother,
        replace(sex, numbers=np.where(sex.numbers == 0, np.nan, sex.numbers)),
        replace(phenotype, numbers=np.where(is_missing, np.nan, values)),
    ]
    codes = "−9 or 0" if is_case_control else "−9"
    note = f"Read as a PLINK file: a PHENOTYPE of {codes} is missing, and so is a SEX of 0."
    return replace(
        grid, columns=columns + genotypes, notes=(*grid.notes, note), annotations=frozenset({2, 3})
    )
