"""`levergate export`, with each format read back by a program that is meant for it."""

import csv
import io
import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from levergate.cli import main

MARKUP = r"<b>*a*_b_ `c` [d](e) | $x^2$ \input{f} 5% #1 &amp; ~~g~~ --h www.example.org"
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def export(tmp_path, monkeypatch, capsys):
    def run(rows, *arguments, pending=(), status=0):
        Path("reports").mkdir(exist_ok=True)
        content = {"format": 1, "levers": rows, "pending": pending}
        Path("reports/ledger.json").write_text(json.dumps(content))
        assert main(["export", *arguments]) == status
        return capsys.readouterr()[bool(status)]

    monkeypatch.chdir(tmp_path)
    return run


def lines_of(text):
    return {line["name"]: line for line in csv.DictReader(io.StringIO(text))}


def svg_texts(path):
    return " ".join(each.text for each in ElementTree.parse(path).iter(f"{SVG}text"))


def test_csv_has_the_planted_gains_as_numbers_and_marks_what_is_no_finding(export, campaign):
    lines = lines_of(export(campaign, "csv", pending=[{"name": "next", "profile": "laptop"}]))
    for name, gain in {"quarter_more": 0.25, "quarter_less": -0.25}.items():
        assert float(lines[name]["final_difference"]) == pytest.approx(gain)
        # Welch's half-width is t(8) * 2.5 = 5.765 of 400.
        assert float(lines[name]["final_low"]) == pytest.approx(gain - 5.765 / 400, abs=1e-5)
    assert lines["quarter_more"]["criterion_outcome"] == "falsified"
    assert [lines[it]["caveats"] for it in ("noisy", "no_effect")] == ["post hoc", "stale"]
    assert [lines[it]["group"] for it in ("tried_out", "consistency")] == ["debug", "controls"]
    assert (lines["next"]["group"], lines["next"]["verdict"]) == ("pending", "")


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-1+1", "@SUM(1)", "\t=1", "\r\n=1", "a;=1+1"])
def test_no_text_is_a_formula_to_a_spreadsheet(export, row_saying, text):
    written = export([row_saying(text)], "csv")
    for delimiter in ",;":
        for line in csv.reader(io.StringIO(written), delimiter=delimiter):
            for cell in line:
                assert not re.match(r"\s*[-+=@]", cell) or re.fullmatch(r"-[\d.e-]+", cell)


def test_markdown_is_a_table_in_which_markup_stays_text(export, campaign, row_saying):
    written = export([*campaign, row_saying(MARKUP)], "markdown")
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(written)
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {part.type for parts in inline for part in parts} == {"text"}
    cells = ["".join(part.content for part in parts) for parts in inline]
    assert {MARKUP, "+25.0% [+23.6%, +26.4%]", "no gain (redundant): falsified"} <= set(cells)
    assert {"post hoc", "stale", "debug"} <= set(cells)
    assert "www.example" not in written and "$x^2$" not in written


def test_latex_is_ascii_with_its_special_characters_escaped(export, bare_row):
    written = export([bare_row(r"[a]_b \c{d} $5% & #λ é 世", "killed", stale=True)], "latex")
    name = r"{[}a{]}\_b \textbackslash{}c\{d\} \$5\% \& \#$\lambda$ \'{e} {[}U+4E16{]} & killed"
    assert name in written
    assert r"\textbf{stale}" in written
    assert written.isascii()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex on PATH")
def test_the_latex_of_a_long_ledger_fits_a_paper(export, campaign, row_saying):
    rows = [*campaign * 8, row_saying(MARKUP), row_saying("* \"ü' α ² 世 \\")]
    export(rows, "latex", "--out", "ledger.tex")
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs, graphicx}"
        r"\begin{document}Results.\input{ledger}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Float too large" not in log


def test_each_figure_is_an_svg_file_that_carries_its_caveats(export, campaign):
    export(campaign, "svg", "--out", "figures")
    kinds = ["curves-Reach", "profile-area", "profile-final", "profile-peak", "scores-Reach"]
    assert sorted(path.stem for path in Path("figures/noisy-laptop").iterdir()) == kinds
    assert "noisy (POST HOC): Reach" in svg_texts("figures/noisy-laptop/curves-Reach.svg")
    assert "quarter_more win +25.0% [+23.6%, +26.4%]" in svg_texts("figures/forest-levers.svg")
    assert "tried_out (DEBUG)" in svg_texts("figures/forest-debug.svg")
    assert "var(" not in Path("figures/forest-levers.svg").read_text()


def test_names_neither_choose_a_figure_s_place_nor_become_markup(export, row_saying, tmp_path):
    names = ["../a</text><b>\x00\uffff", "../A</text><b>\x00\uffff", "世" * 300]
    export(list(map(row_saying, names)), "svg", "--out", "deep/figures")
    written = list(tmp_path.rglob("*.svg"))
    assert len({str(path).lower() for path in written}) == 1 + 3 * 7
    for path in written:
        assert path.is_relative_to(tmp_path / "deep/figures")
        assert ElementTree.parse(path).find(f".//{SVG}b") is None
    assert "../a</text><b>" in svg_texts("deep/figures/forest-levers.svg")


def test_rows_are_chosen_by_name_and_profile(export, campaign):
    chosen = export(campaign, "csv", "--name", "quarter_*", "--name", "dead")
    assert list(lines_of(chosen)) == ["quarter_more", "quarter_less", "dead"]
    assert list(lines_of(export(campaign, "csv", "--profile", "debug"))) == ["tried_out"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["svg"], "Name a folder with --out"),
        (["csv", "--name", "typo"], "No row to export. reports/ledger.json has consistency"),
        (["csv", "--ledger", "absent.json"], "`pytest gates/` writes it"),
        (["csv", "--out", "reports/ledger.json"], "exists, and is not a .csv file"),
        (["svg", "--out", "reports/ledger.json"], "cannot write"),
    ],
)
def test_bad_input_is_one_line(export, campaign, arguments, message):
    (line,) = export(campaign, *arguments, status=2).splitlines()
    assert message in line


def test_a_damaged_row_is_no_traceback(export):
    assert "is damaged" in export([{"name": "a", "profile": "laptop"}], "latex", status=2)
