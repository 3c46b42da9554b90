# Dask's jobs take turns, so that the config's workers are all the workers there are.
if plan.dask:
    workflow.register_resource("dask_clusters", 1)


rule discover_edges:
    input:
        population=rules.plan_subsamples.output.population,
        subsamples=rules.plan_subsamples.output.subsamples,
    output:
        f"{WORK}/{{method}}/{{start}}-{{stop}}.json",
    log:
        f"{LOGS}/discover_edges.{{method}}.{{start}}-{{stop}}.log",
    benchmark:
        f"{BENCHMARKS}/discover_edges.{{method}}.{{start}}-{{stop}}.tsv"
    localrule: plan.dask not in (None, "local")
    conda:
        plan.environment
    threads: lambda w: plan.search_threads(w, workflow.resource_settings.cores)
    resources:
        **plan.queue(searching=True),
        mem_mb=search_memory,
        runtime=search_minutes,
        dask_clusters=1,
    params:
        search=plan.search,
        # Taking `threads` keeps the way of running from triggering a rerun.
        execution=lambda w, threads: plan.execution | plan.queue(searching=True),
    script:
        "../scripts/discover_edges.py"


rule discover:
    input:
        rules.subsample.input,
        plan.of_each(*expand("work/{m}/{b}.json", m=plan.methods, b=plan.batches)),
