import shutil
from pathlib import Path

from causal_core.files import written_whole
from galcause.jobs import logged

with logged(snakemake):
    for output in map(Path, snakemake.output):
        with written_whole(output) as scratch:
            shutil.copyfile(Path(snakemake.input[0], output.name), scratch)
