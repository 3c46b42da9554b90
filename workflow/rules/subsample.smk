rule plan_subsamples:
    """Fix the rows of every replicate, whatever their number."""
    input:
        variables=rules.publish_table.output.variables,
        dropped=rules.publish_table.output.dropped,
        tiers=rules.publish_table.output.tiers,
    output:
        population=f"{WORK}/population.npy",
        subsamples=f"{WORK}/subsamples.json",
    log:
        f"{LOGS}/plan_subsamples.log",
    benchmark:
        f"{BENCHMARKS}/plan_subsamples.tsv"
    conda:
        plan.environment
    resources:
        **plan.queue(),
        mem_mb=by_input(1000, 8000),
        runtime=by_input(10, 10),
    params:
        seed=plan.config["seed"],
        rows=plan.config["resampling"]["size"],
        scheme=plan.config["resampling"]["scheme"],
        knowledge=lambda w: plan.analysis(w).entry.get("knowledge", "preset"),
        code=code_of("plan_subsamples"),
    script:
        "../scripts/plan_subsamples.py"


rule subsample:
    input:
        rules.preprocess.input,
        plan.of_each("work/subsamples.json"),
