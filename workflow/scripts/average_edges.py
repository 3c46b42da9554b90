from pathlib import Path

from causal_core.files import write_table, written_whole
from causal_core.resampling.frequencies import Replicate, average_edges, why_skipped
from galcause.jobs import logged, read_json
from galcause.subsamples import Subsamples

with logged(snakemake) as job:
    subsamples = Subsamples.read(snakemake.input.subsamples)
    replicates = [Replicate(**one) for batch in snakemake.input.batches for one in read_json(batch)]
    skipped = Path(snakemake.output[0]).with_name("skipped.txt")
    if reason := why_skipped(replicates):
        job.say(f"skipped {snakemake.wildcards.method}: {reason}")
        with written_whole(skipped) as scratch:
            scratch.write_text(f"{reason}\n")
    else:
        skipped.unlink(missing_ok=True)
    edges = average_edges(
        replicates,
        subsamples.names,
        knowledge=subsamples.knowledge,
        threshold=snakemake.params.threshold,
    )
    write_table(edges, snakemake.output[0])
