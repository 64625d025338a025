"""The ledger as LaTeX floats, in ASCII, so that every engine and font encoding can set them."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

from levergate.report import formats
from levergate.report.exports.tables import Table, tables
from levergate.report.labels import Record

_PREAMBLE = "% Needs \\usepackage{booktabs, graphicx}.\n"
_MOST_LINES = 36  # in one float, which cannot break across pages
_CHARACTERS_A_LINE = 80
_BENEATH = ("Caveats", "Criterion")  # as columns, they would shrink the table past reading

_SYMBOLS = {
    **{it: f"\\{it}" for it in "#$%&_{}"},
    # After a line's end or a rule, [ and * would start its options. The others form ligatures.
    **{it: f"{{{it}}}" for it in "[]*"},
    **{it: f"{it}{{}}" for it in "-'"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "²": r"\textsuperscript{2}",
    "×": r"$\times$",
    "−": "$-$",
    "–": "--{}",
    "—": "---{}",
    "ß": r"\ss{}",
    "ο": "o",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030c\u0327", "`'^~\"vc", strict=True))
_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        re.findall(
            r"\w+",
            "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma "
            "tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega",
        ),
        strict=True,
    )
)


def render(rows: Sequence[Record], pending: Sequence[Record] = ()) -> str:
    return _PREAMBLE + "\n".join(it for table in tables(rows, pending) for it in _floats(table))


def _floats(table: Table) -> Iterator[str]:
    columns = {
        name: is_numeric
        for name, is_numeric in zip(table.header, table.numeric, strict=True)
        if name not in _BENEATH
    }
    caption = f"{table.title}. {' '.join(table.notes)}"
    body: list[str] = []
    for row in table.rows:
        lines = _lines(dict(zip(table.header, row, strict=True)), columns)
        if body and len(body) + len(lines) > _MOST_LINES:
            yield _float(caption, columns, body)
            caption, body = f"{table.title}, continued.", []
        body += lines
    yield _float(caption, columns, body)


def _lines(cells: Mapping[str, str], columns: Mapping[str, bool]) -> list[str]:
    lines = [" & ".join(_cell(cells[name], is_numeric) for name, is_numeric in columns.items())]
    for name in _BENEATH:
        if (text := cells.get(name, formats.ABSENT)) != formats.ABSENT:
            lead, font = ("", r"\textbf") if name == "Caveats" else ("criterion: ", r"\textit")
            lines += [
                rf"\multicolumn{{{len(columns)}}}{{@{{\quad}}l}}{{{font}{{{_escaped(line)}}}}}"
                for line in textwrap.wrap(lead + text, _CHARACTERS_A_LINE)
            ]
    return lines


def _float(caption: str, columns: Mapping[str, bool], body: Sequence[str]) -> str:
    alignment = "".join("r" if is_numeric else "l" for is_numeric in columns.values())
    lines = [
        r"\begin{table*}[tp]",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{_escaped(caption)}}}\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}",
        r"\toprule",
        " & ".join(map(_escaped, columns)) + r" \\",
        r"\midrule",
        *(rf"{line} \\" for line in body),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _cell(text: str, is_numeric: bool) -> str:
    if text == formats.ABSENT:
        return "--"
    return text.replace("%", r"\%").replace("-", "$-$") if is_numeric else _escaped(text)


def _escaped(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", text)))


def _character(character: str) -> str:
    """One that LaTeX's standard fonts lack is given by its code point."""
    if character in _SYMBOLS or character.isascii():
        return _SYMBOLS.get(character, character)
    if character in _GREEK:
        return f"$\\{_GREEK[character]}$"
    parts = unicodedata.normalize("NFD", character)
    letter, accent = parts[0], _ACCENTS.get(parts[1:])
    if accent and letter.isascii() and letter.isalpha():
        return f"\\{accent}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"
