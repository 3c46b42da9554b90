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
