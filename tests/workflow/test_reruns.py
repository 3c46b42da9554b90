"""A finished run: what it leaves, and which jobs run after each kind of change."""

import hashlib
import json
import shutil
import zipfile

import numpy as np
import pytest

TOY = {"path": "toy.csv", "targets": ["d"]}
AFTER_EDGES = {"build_consensus toy", "fit_equations toy", "write_report toy"}
RECORD = {"record_provenance toy"}


def searches(method):
    return {f"discover_edges toy {method} 0 4", f"average_edges toy {method}"}


def edit_code(project, module):
    clone = shutil.copytree(project.snakefile.parent, project.folder / "clone")
    project.snakefile = clone / "Snakefile"
    with (clone / "workflow/lib/causal_core" / module).open("a") as source:
        source.write("print('the edited copy')\n")


@pytest.fixture(scope="module")
def finished(start_project, copy_of_workflow, tmp_path_factory):
    project = start_project(
        tmp_path_factory.mktemp("finished"),
        catalogs={"toy": TOY},
        methods=["pc", "lingam"],
        resampling={"replicates": 4},
        equations={"effort": 0.02},
        execution={"replicates_per_job": 4},
    )
    project.snakefile = copy_of_workflow(tmp_path_factory.mktemp("clone"))
    project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "project")


def test_nothing_reruns_unchanged_or_for_another_way_of_running(project):
    project.configure(execution={"replicates_per_job": 4, "dask": "local"}, slurm={"account": "x"})
    assert project.would_run() == set()


def test_a_methods_option_reruns_that_method_and_what_follows(project):
    project.configure(methods=[{"method": "pc", "alpha": 0.01}, "lingam"])
    assert project.would_run() == searches("pc") | AFTER_EDGES | RECORD


def test_a_new_method_touches_no_other(project):
    project.configure(methods=["pc", "ges", "lingam"])
    assert project.would_run() == searches("ges") | AFTER_EDGES | RECORD


def test_a_new_catalog_touches_no_other(project):
    project.configure(catalogs={"other": {"path": "toy.csv"}, "toy": TOY})
    assert {job.split()[1] for job in project.would_run()} == {"other"}
    assert "rule compare_catalogs" in project.output


def test_a_new_target_reruns_no_search(project):
    project.configure(catalogs={"toy": TOY | {"targets": ["d", "c"]}})
    assert (
        project.would_run()
        == {"check_targets toy", "fit_equations toy", "write_report toy"} | RECORD
    )


def test_a_new_transform_does_not_read_the_catalog_again(project):
    project.configure(catalogs={"toy": TOY | {"transforms": {"a": "none"}}})
    jobs = project.would_run()
    assert "prepare_table toy" in jobs
    assert "ingest_parts toy 0" not in jobs


def test_twice_the_replicates_compute_only_the_new_ones(project):
    project.configure(resampling={"replicates": 8})
    new = {f"discover_edges toy {method} 4 8" for method in ("pc", "lingam")}
    averages = {"average_edges toy pc", "average_edges toy lingam"}
    assert project.would_run() == new | averages | AFTER_EDGES | RECORD


def test_a_batch_that_is_cut_anew_computes_only_its_new_replicates(project):
    project.configure(resampling={"replicates": 7}, execution={"replicates_per_job": 50})
    before = project.journalled()
    assert project.run("results/toy/work/pc/0-7.json") == {"discover_edges toy pc 0 7"}
    assert project.journalled() == before + 3


def test_a_changed_option_takes_nothing_from_the_journal(project):
    project.configure(methods=[{"method": "pc", "alpha": 0.5}])
    before = project.journalled()
    project.run("results/toy/work/pc/0-4.json")
    assert project.journalled() == before + 4


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("search/lingam.py", searches("lingam") | AFTER_EDGES | RECORD),
        ("search/skeleton.py", searches("pc") | AFTER_EDGES | RECORD),
        ("report/graph_figure.py", {"write_report toy"}),
    ],
)
def test_changed_code_reruns_its_own_results(project, module, expected):
    edit_code(project, module)
    assert project.would_run() == expected


def test_the_code_that_runs_is_the_code_that_was_hashed(project):
    edit_code(project, "search/pc.py")
    project.run("results/toy/work/pc/0-4.json")
    assert "the edited copy" in project.read("toy/logs/discover_edges.pc.0-4.log")


def test_a_changed_catalog_is_read_again(project):
    with (project.folder / "toy.csv").open("a") as table:
        table.write("1,2,3,4,5,6\n")
    assert {"ingest_parts toy 0"} | searches("pc") | AFTER_EDGES <= project.would_run()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"cuts": ["aa > 0"]}, "'aa'"),
        ({"targets": ["dd"]}, "targets: unknown variable 'dd'; did you mean 'd'?"),
        ({"knowledge": {"tiers": [["a"], ["bb"]]}}, "'bb'; did you mean 'b'?"),
        ({"path": "absent.csv"}, "no file matches 'absent.csv'"),
    ],
)
def test_a_mistake_gives_one_line_and_leaves_the_results_whole(project, mistake, message):
    def results():
        files = (project.folder / "results").rglob("*.*")
        private = {"work", "logs", "benchmarks"}
        return {file: file.read_bytes() for file in files if not private & set(file.parts[-4:])}

    before = results()
    project.configure(catalogs={"toy": TOY | mistake})
    project.run(fails=True)
    (error,) = {line for line in project.output.splitlines() if line.startswith("error: ")}
    assert error.startswith("error: catalog toy: ")
    assert message in error
    assert project.output.splitlines()[-1] == error
    assert "Traceback" not in project.output
    assert results() == before


def test_every_job_leaves_a_log_and_a_benchmark(finished):
    logs, benchmarks = (
        {file.stem for file in (finished.folder / "results/toy" / kind).iterdir()}
        for kind in ("logs", "benchmarks")
    )
    assert logs == benchmarks
    assert len(logs) == 13


def test_the_run_is_recorded(finished):
    record = json.loads(finished.read("toy/provenance.json"))
    table = (finished.folder / "toy.csv").read_bytes()
    assert record["inputs"] == {"toy.csv": hashlib.sha256(table).hexdigest()}
    assert record["config"]["methods"]["pc"]["options"]["test"] == "fisher_z"
    assert (record["seed"], record["replicates"], record["rows_per_replicate"]) == (0, 4, 379)
    assert record["versions"]["numpy"] == np.__version__
    (file,) = finished.folder.glob("results/logs/run-*.json")
    run = json.loads(file.read_text())
    assert run["succeeded"]
    assert (run["inputs"], run["config"]["methods"]) == (record["inputs"], record["methods"])


def test_snakemake_makes_its_own_report(project):
    project.run("--report", "bundle.zip")
    names = zipfile.ZipFile(project.folder / "bundle.zip").namelist()
    assert {"graph.png", "report.html"} <= {name.rpartition("/")[2] for name in names}
