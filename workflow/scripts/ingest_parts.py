from pathlib import Path

from causal_core.catalogs.ingest import ingest_part
from causal_core.catalogs.sources import list_parts
from causal_core.catalogs.spec import CatalogSpec
from galcause.jobs import logged, write_json
from galcause.provenance import CHECKSUMS, checksums

with logged(snakemake) as job:
    spec, folder = CatalogSpec.of(snakemake.params.entry), Path(snakemake.output[0])
    inputs = set(map(Path, snakemake.input))
    parts = [part for part in list_parts(spec.path) if inputs & {Path(spec.path), *part.files}]
    sums = {}
    for number, part in enumerate(job.progress(parts, len(parts), "parts read")):
        ingest_part(part, spec, folder / f"{number:06}.parquet")
        sums |= checksums(part.files)
    write_json(sums, folder / CHECKSUMS)
