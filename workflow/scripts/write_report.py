from pathlib import Path

from causal_core.report.page import write_report
from causal_core.report.paper import write_paper_files
from galcause.jobs import logged

with logged(snakemake) as job:
    folder = Path(snakemake.output.page).parent
    write_paper_files(folder, folder)
    write_report(folder, snakemake.output.page)
    job.say(f"open {snakemake.output.page}")
