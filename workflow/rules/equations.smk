rule check_targets:
    """Stop at a wrong target or a missing engine early, and with the last equations intact."""
    input:
        descriptions=rules.publish_table.output.descriptions,
        dropped=rules.publish_table.output.dropped,
    output:
        f"{WORK}/targets.json",
    log:
        f"{LOGS}/check_targets.log",
    benchmark:
        f"{BENCHMARKS}/check_targets.tsv"
    priority: 1
    localrule: True
    conda:
        plan.engine_environment
    params:
        targets=lambda w: plan.analysis(w).targets,
        engine=plan.config["equations"]["engine"],
    script:
        "../scripts/check_targets.py"


rule fit_equations:
    """All targets in one job, since PySR takes minutes to start."""
    input:
        values=rules.publish_table.output["values"],
        descriptions=rules.publish_table.output.descriptions,
        edges=f"{FOLDER}/{plan.config['equations']['graph']}/edges.csv",
        checked=branch(lambda w: plan.analysis(w).targets, rules.check_targets.output),
    output:
        equations=f"{FOLDER}/equations.csv",
        power_laws=f"{FOLDER}/equations/power_laws.csv",
        ceilings=f"{FOLDER}/equations/ceilings.csv",
        predictions=f"{FOLDER}/equations/predictions.csv",
        notes=f"{FOLDER}/equations/notes.csv",
        versions=f"{FOLDER}/equations/versions.json",
    log:
        f"{LOGS}/fit_equations.log",
    benchmark:
        f"{BENCHMARKS}/fit_equations.tsv"
    conda:
        plan.engine_environment
    resources:
        **plan.queue(),
        mem_mb=by_input(4000, 10000),
        runtime=by_input(60, 60),
    params:
        targets=lambda w: plan.analysis(w).targets,
        engine=plan.config["equations"]["engine"],
        effort=plan.config["equations"]["effort"],
        seed=plan.config["seed"],
        code=code_of("fit_equations"),
    script:
        "../scripts/fit_equations.py"


rule equations:
    input:
        rules.aggregate.input,
        plan.of_each("equations.csv"),
        [
            f"{plan.results}/{name}/work/targets.json"
            for name, analysis in plan.analyses.items()
            if analysis.targets
        ],
