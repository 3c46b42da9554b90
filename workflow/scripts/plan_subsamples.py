import pandas as pd
from causal_core.files import read_table
from causal_core.graph.knowledge import Knowledge
from causal_core.resampling.draws import Draws, population_of
from galcause.checks import set_aside
from galcause.jobs import logged, read_json
from galcause.subsamples import Subsamples, write_population

with logged(snakemake):
    params = snakemake.params
    population, _ = population_of(pd.read_parquet(snakemake.input.variables))
    names = list(population)
    stated = read_json(snakemake.input.tiers) if params.knowledge == "preset" else params.knowledge
    knowledge = Knowledge.of(stated)
    knowledge.check_names([*names, *set_aside(read_table(snakemake.input.dropped))])
    draws = Draws.of(len(population), size=params.rows, scheme=params.scheme, seed=params.seed)
    sha256 = write_population(population, snakemake.output.population)
    subsamples = Subsamples(names, draws, knowledge.restricted_to(names), sha256)
    subsamples.write(snakemake.output.subsamples)
