rule prepare_table:
    input:
        plan.ingested_for,
    output:
        directory(f"{WORK}/prepared"),
    log:
        f"{LOGS}/prepare_table.log",
    benchmark:
        f"{BENCHMARKS}/prepare_table.tsv"
    conda:
        plan.environment
    resources:
        **plan.queue(),
        mem_mb=by_input(1500, 12000),
        runtime=by_input(10, 10),
    params:
        settings=lambda w: plan.analysis(w).preparation,
        code=code_of("prepare_table"),
    script:
        "../scripts/prepare_table.py"


rule publish_table:
    """A job's outputs are deleted before it runs, so these wait until their successors exist."""
    input:
        rules.prepare_table.output,
    output:
        variables=f"{FOLDER}/variables.parquet",
        values=f"{FOLDER}/values.parquet",
        descriptions=f"{FOLDER}/descriptions.csv",
        dropped=f"{FOLDER}/dropped.csv",
        tiers=f"{WORK}/tiers.json",
    log:
        f"{LOGS}/publish_table.log",
    benchmark:
        f"{BENCHMARKS}/publish_table.tsv"
    localrule: True
    conda:
        plan.environment
    script:
        "../scripts/publish_table.py"


rule preprocess:
    input:
        rules.ingest.input,
        plan.of_each("work/prepared", "variables.parquet"),
