from pathlib import Path

from causal_core.report.comparison import write_comparison
from galcause.jobs import logged

with logged(snakemake) as job:
    folders = [Path(page).parent for page in snakemake.input]
    write_comparison({folder.name: folder for folder in folders}, snakemake.output[0])
    job.say(f"open {snakemake.output[0]}")
