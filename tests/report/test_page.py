import html
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from causal_core.errors import InputError
from causal_core.report.comparison import write_comparison
from causal_core.report.page import write_report
from causal_core.report.results import MOCK_NOTICE
from causal_core.report.wording import exponent_digits, percent, r_squared


def page_of(folder, tmp_path):
    write_report(folder, tmp_path / "report.html")
    return (tmp_path / "report.html").read_text()


def words(page, identifier):
    """The text of a section or of a folded block, without its symbols."""
    part = re.search(rf'<(section|details) id="{identifier}".*?</\1>', page, re.DOTALL)[0]
    part = re.sub(r"</?(td|th|dt|dd)\b[^>]*>", " ", part)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", part)).split())


def explorer_data(page):
    return json.loads(re.search(r'id="explorer-data">(.*?)</script>', page, re.DOTALL)[1])


@pytest.fixture(scope="module")
def page(disks, tmp_path_factory):
    return page_of(disks, tmp_path_factory.mktemp("page"))


def test_the_page_leads_with_each_answer(page):
    assert re.search(r'<section id="(\w+)"', page)[1] == "answers"
    answers = words(page, "answers")
    assert "point firmly to halo spin , and less firmly to halo mass" in answers
    assert "halo spin firm 100% 95% 2 of 2 (1 this way)" in answers
    assert "halo mass likely 80% 100% 1 of 2" in answers
    assert 0.04 < float(re.search(r"scatter of ([\d.]+) dex", answers)[1]) < 0.06
    assert "almost exactly a function of halo spin and halo mass" in answers
    assert "What sets the halo spin ? No direct cause was established" in answers


def test_the_page_reports_checks_losses_and_provenance(page):
    assert "ANM (RESIT) did not run: it needs 50 rows" in page
    assert "BOSS GES linearity 3 of 4 3 of 4" in words(page, "assumptions")
    assert "GES 67% as planted" in words(page, "assumptions")
    assert "0.4%" in words(page, "assumptions")
    assert "300 of 307 rows" in words(page, "data")
    assert "1 column <i>flag constant" in words(page, "data")
    assert "ab" * 32 in words(page, "provenance")


def test_recovery_counts_only_variables_that_were_analysed(page):
    recovery = words(page, "recovery")
    assert "Of 3 known edges the consensus finds 2; it reverses 1" in recovery
    assert "It adds 1 edge" in recovery
    assert "Consensus 0.67 0.67 0.67 0.33 0.33 0.33 3" in recovery


def test_the_page_refers_to_nothing_outside_itself(page):
    assert set(re.findall(r'(?:src|href)="(#|data:|[^"]*)', page)) == {"#", "data:"}
    assert set(re.findall(r'href="#([\w-]+)"', page)) <= set(re.findall(r'id="([\w-]+)"', page))


def test_only_a_mock_is_called_one(page, spheroids, tmp_path):
    assert MOCK_NOTICE in page
    assert MOCK_NOTICE not in page_of(spheroids, tmp_path)


def test_awkward_names_stay_text(awkward, awkward_names, tmp_path):
    page = page_of(awkward, tmp_path)
    assert page.count("<script") == page.count("</script") == 2
    assert [node["name"] for node in explorer_data(page)["nodes"]] == awkward_names
    assert [name for name in awkward_names if name not in words(page, "answers")] == []


@pytest.mark.parametrize(
    ("case", "section", "sentence"),
    [
        ("spheroids", "answers", "No target was named"),
        ("no_edges", "methods", "No method selected an edge"),
        ("nothing_ran", "answers", "There is no answer"),
        ("hundred", "methods", "These are the first 500"),
    ],
)
def test_unusual_results_are_explained(case, section, sentence, request, tmp_path):
    page = page_of(request.getfixturevalue(case), tmp_path)
    assert sentence in words(page, section)
    assert len(page) < 1_000_000


def test_answers_follow_the_graph_that_was_chosen(disks, tmp_path):
    folder = shutil.copytree(disks, tmp_path / "copy")
    record = folder / "provenance.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"graph": "ges"}))
    page = page_of(folder, tmp_path)
    assert "What sets the disk size ? The data point to gas mass" in words(page, "answers")
    data = explorer_data(page)
    assert data["graphs"][data["chosen"]]["title"] == "GES"


def test_plot_ticks_are_in_the_units_of_the_catalog(spheroids, tmp_path):
    folder = shutil.copytree(spheroids, tmp_path / "copy")
    values = pd.read_parquet(folder / "values.parquet")
    values["mass"] = [0, np.nan, *np.logspace(8, 11, len(values) - 2)]
    seen = values.assign(mass=[7, 12, *np.linspace(8, 11, len(values) - 2)])
    values.to_parquet(folder / "values.parquet")
    seen.to_parquet(folder / "variables.parquet")
    ticks = explorer_data(page_of(folder, tmp_path))["nodes"][1]["ticks"]
    expected = {"0": 0, "10⁸": 200, "10⁹": 400, "10¹⁰": 599, "10¹¹": 799, "censored": 999}
    assert {text: place for place, text in ticks} == expected


def test_a_folder_without_results_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"has no provenance\.json"):
        write_report(tmp_path, tmp_path / "report.html")
    assert not list(tmp_path.iterdir())


def test_comparison_sorts_edges_by_how_they_differ(disks, spheroids, results_root):
    output = results_root / "comparison.html"
    write_comparison({"disks": disks, "<spheroids>": spheroids}, output)
    page = output.read_text()
    assert words(page, "presence").endswith("disks (mock) <spheroids> → 1.00→ 0.00")
    assert words(page, "direction").endswith("<spheroids> → 0.80→ 0.90←")
    assert words(page, "alone").endswith("— 0.60— n/a → age n/a 0.90→")
    assert 'href="spheroids%20%232/report.html"' in page
    assert MOCK_NOTICE in page


def test_a_catalog_where_no_method_ran_differs_from_none(disks, tmp_path):
    empty = shutil.copytree(disks, tmp_path / "empty")
    for entry in ("boss", "ges"):
        (empty / entry / "skipped.txt").write_text("too few rows")
    edges = empty / "consensus/edges.csv"
    edges.write_text(edges.read_text().splitlines()[0])
    write_comparison({"disks": disks, "empty": empty}, tmp_path / "comparison.html")
    assert words((tmp_path / "comparison.html").read_text(), "presence").endswith("There are none.")


def test_rounding_never_overstates():
    assert [percent(share) for share in (0, 0.004, 0.5, 0.9996, 1)] == [
        *("0%", "0.4%", "50%", "99.96%", "100%")
    ]
    assert [r_squared(r2) for r2 in (0.5, 0.99996, -3)] == ["0.500", "0.999960", "-3.000"]
    assert exponent_digits(-2.9991, -3.0012, -2.997) == ["-2.9991", "-3.0012", "-2.9970"]
