rule average_edges:
    input:
        batches=[f"{WORK}/{{method}}/{batch}.json" for batch in plan.batches],
        subsamples=rules.plan_subsamples.output.subsamples,
    output:
        f"{FOLDER}/{{method}}/edges.csv",
    log:
        f"{LOGS}/average_edges.{{method}}.log",
    benchmark:
        f"{BENCHMARKS}/average_edges.{{method}}.tsv"
    localrule: True
    conda:
        plan.environment
    params:
        threshold=plan.config["resampling"]["threshold"],
        code=code_of("average_edges"),
    script:
        "../scripts/average_edges.py"


rule build_consensus:
    input:
        edges=[f"{FOLDER}/{method}/edges.csv" for method in plan.methods],
        population=rules.plan_subsamples.output.population,
        subsamples=rules.plan_subsamples.output.subsamples,
    output:
        edges=f"{FOLDER}/consensus/edges.csv",
        assumptions=f"{FOLDER}/consensus/assumptions.csv",
        weights=f"{FOLDER}/consensus/weights.csv",
        relations=f"{FOLDER}/consensus/relations.csv",
    log:
        f"{LOGS}/build_consensus.log",
    benchmark:
        f"{BENCHMARKS}/build_consensus.tsv"
    conda:
        plan.environment
    resources:
        **plan.queue(),
        mem_mb=by_input(2000, 20000),
        runtime=by_input(15, 60),
    params:
        methods=plan.methods,
        code=code_of("build_consensus"),
    script:
        "../scripts/build_consensus.py"


rule aggregate:
    input:
        rules.discover.input,
        plan.of_each(*expand("{m}/edges.csv", m=[*plan.methods, "consensus"])),
