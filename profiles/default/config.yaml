# Snakemake lays this file over any other profile, so it holds no executor and no resources.
rerun-incomplete: true
# The jobs are alike, so a solver would only add to the wait between them.
scheduler: greedy
