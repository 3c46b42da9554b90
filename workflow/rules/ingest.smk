rule write_mock:
    output:
        run=directory(f"{WORK}/mock"),
        truth=f"{WORK}/mock_truth.csv",
    log:
        f"{LOGS}/write_mock.log",
    benchmark:
        f"{BENCHMARKS}/write_mock.tsv"
    localrule: True
    conda:
        plan.environment
    params:
        mock=lambda w: plan.sources[w.catalog].entry["mock"],
        code=code_of("write_mock"),
    script:
        "../scripts/write_mock.py"


rule ingest_parts:
    input:
        plan.catalog_files,
    output:
        directory(f"{WORK}/ingest/{{batch}}"),
    log:
        f"{LOGS}/ingest_parts.{{batch}}.log",
    benchmark:
        f"{BENCHMARKS}/ingest_parts.{{batch}}.tsv"
    conda:
        plan.environment
    resources:
        **plan.queue(),
        mem_mb=by_input(1500, 500, most=4000),
        runtime=by_input(10, 2),
    params:
        settings=plan.ingest_settings,
        # Taking `input` keeps the rest of the entry from triggering a rerun.
        entry=lambda w, input: plan.sources[w.catalog].entry,
        code=code_of("ingest_parts"),
    script:
        "../scripts/ingest_parts.py"


rule ingest:
    input:
        plan.ingested(),
