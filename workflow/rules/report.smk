rule record_provenance:
    """After the results that it describes, so that a failed run leaves the old record true."""
    input:
        results=[*rules.build_consensus.output, *rules.fit_equations.output],
        ingested=plan.ingested_for,
        subsamples=rules.plan_subsamples.output.subsamples,
        truth=lambda w: plan.analysis(w).truth or [],
    output:
        f"{FOLDER}/provenance.json",
    log:
        f"{LOGS}/record_provenance.log",
    benchmark:
        f"{BENCHMARKS}/record_provenance.tsv"
    localrule: True
    conda:
        plan.environment
    params:
        record=plan.record,
    script:
        "../scripts/record_provenance.py"


rule write_report:
    input:
        rules.publish_table.output,
        rules.record_provenance.output,
        rules.build_consensus.input.edges,
        rules.build_consensus.output,
        rules.fit_equations.output,
    output:
        page=report(f"{FOLDER}/report.html", category="{catalog}"),
        figures=report(
            directory(f"{FOLDER}/figures"),
            patterns=["{name}.png"],
            category="{catalog}",
        ),
        tables=directory(f"{FOLDER}/tables"),
        graphs=directory(f"{FOLDER}/graphs"),
    log:
        f"{LOGS}/write_report.log",
    benchmark:
        f"{BENCHMARKS}/write_report.tsv"
    conda:
        plan.environment
    resources:
        **plan.queue(),
        mem_mb=by_input(2000, 6000),
        runtime=by_input(15, 15),
    params:
        code=code_of("write_report"),
    script:
        "../scripts/write_report.py"


rule compare_catalogs:
    input:
        plan.of_each("report.html"),
    output:
        report(f"{plan.results}/comparison.html", category="comparison"),
    log:
        f"{plan.results}/logs/compare_catalogs.log",
    benchmark:
        f"{plan.results}/benchmarks/compare_catalogs.tsv"
    localrule: True
    conda:
        plan.environment
    params:
        code=code_of("compare_catalogs"),
    script:
        "../scripts/compare_catalogs.py"


rule report:
    input:
        rules.equations.input,
        plan.of_each("report.html"),
        rules.compare_catalogs.output if len(plan.analyses) > 1 else [],
