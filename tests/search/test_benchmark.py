import benchmark
import numpy as np
import pandas as pd
import pytest
from benchmarks.cases import gpu, grid, targets
from peers import run_task


def printed_rows(capsys):
    lines = [line.strip("|").split("|") for line in capsys.readouterr().out.splitlines()[2:]]
    header, _, *rows = ([cell.strip() for cell in line] for line in lines)
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def test_cases_have_distinct_names_and_a_wrong_one_is_refused(capsys):
    names = [case.name for case in (*targets(), *gpu(), *grid())]
    assert len(set(names)) == len(names)
    with pytest.raises(SystemExit):
        benchmark.main(["pc-27"])
    assert "no case matches 'pc-27'" in capsys.readouterr().err


@pytest.mark.system
def test_both_sides_are_run_and_scored(capsys, uv):
    assert benchmark.main(["lingam-26", "robust-in-search", "--most-rows", "1000"]) == 0
    rows = printed_rows(capsys)
    for result in (rows["lingam-26"]["Result"], rows["lingam-26"]["Its result"]):
        assert float(result.split()[-1]) > 0.8
    assert rows["robust-in-search"]["Result"].startswith("tests ")


@pytest.mark.system
def test_a_peer_that_is_stopped_gives_a_lower_bound(capsys, uv):
    benchmark.main(["kernel_pc-additive", "--most-rows", "300", "--limit", "0.001"])
    row = printed_rows(capsys)["kernel_pc-additive"]
    assert (row["Its time"], row["Ratio"][0], row["Target"]) == ("> 1 ms", ">", "20x: not shown")


def test_a_task_gets_the_table_unchanged_in_another_process():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(4, 2)), columns=["a", "b"])
    outcome = run_task("numpy:asarray", [frame, frame[:1]])
    assert outcome.answers == [frame.to_numpy().tolist(), frame[:1].to_numpy().tolist()]
