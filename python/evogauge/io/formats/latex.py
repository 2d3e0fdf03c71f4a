"""Converts a LaTeX ``tabular`` to rows of plain text, for the table reader."""

import re
from collections.abc import Iterator
from functools import lru_cache

lazy from pylatexenc.latex2text import LatexNodes2Text

from evogauge._base.errors import InputError
from evogauge._base.text import format_count
from evogauge.io.formats._blocks import decode_head
from evogauge.io.options import ReadOptions
from evogauge.io.run_table import RunTable
from evogauge.io.source import Source
lazy from evogauge.io.dispatch import convert_table
lazy from evogauge.io.formats import table

_ENVIRONMENT = r"(?:tabular[x*y]?|longtable|tabu|tblr|NiceTabular|array)"
_COMMENT = re.compile(r"(\\.)|%.*")
# A brace group, with up to three levels of groups inside it.
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*\}"
_OPTION = r"(?:\s*\[[^\][]*\])?"
_BEGIN_COMMAND = (
    rf"\\begin\{{(?:(?:tabular[x*y]\}}\s*{_GROUP})|{_ENVIRONMENT}\}}){_OPTION}\s*{_GROUP}"
)
_TOKEN = re.compile(
    rf"(?P<begin>{_BEGIN_COMMAND})|(?P<end>\\end\{{{_ENVIRONMENT}\}})"
    r"|(?P<row>\\\\\*?(?:\s*\[\s*-?[\d.]+\s*[a-z]{2}\s*\])?|\\tabularnewline\b)|\\.|[{}&]"
)
# Commands that only change the appearance, with the arguments that are not text.
_DECORATION_COMMAND = re.compile(
    rf"\\(?:[hH]line|(?:top|mid|bottom)rule|addlinespace|hdashline|endfirsthead|endhead|"
    rf"endfoot|endlastfoot)\b{_OPTION}"
    rf"|\\specialrule(?:\s*{_GROUP}){{3}}|\\(?:rule|setlength)\b{_OPTION}(?:\s*{_GROUP}){{2}}"
    rf"|\\(?:c(?:dash)?line|cmidrule|hhline|Xhline|noalign|label|caption|rowcolor|cellcolor|"
    rf"textcolor|colorbox|color|[hv]?phantom|[hv]space|rotatebox|scalebox|tnote|footnote|cite[pt]?)"
    rf"\b\*?{_OPTION}(?:\([lr]*\))?\s*{_GROUP}|\\(?:makecell|shortstack|thead)\b{_OPTION}"
)
_SPAN = re.compile(
    rf"\\multi(column|row){_OPTION}\s*\{{\s*(-?\d{{1,3}})\s*\}}{_OPTION}\s*(?:{_GROUP}|[*=]){_OPTION}"
)
_POWER_OF_TEN = re.compile(
    r"(?<=[\d.])[\s$}]*(?:\\[,!;]\s*)*\{?\\(?:times|cdot)\}?(?:\\[,!;])*[\s$]*10[\s$]*"
    r"(?:\^|\\textsuperscript)\s*(?:\{\$?\s*([-+\N{MINUS SIGN}]?)\$?\s*(\d+)\s*\$?\}|(\d))"
)
_BARE_POWER_OF_TEN = re.compile(r"(?<![\d.])10\^\s*(?:\{\s*([-+]?\d+)\s*\}|(\d))")
_SUPERSCRIPT = re.compile(rf"(?:(?<!\\)\^|\\textsuperscript)\s*({_GROUP}|\\[a-zA-Z]+|.)")
# jMetal's tables write the spread as a subscript of the value.
_SPREAD_SUBSCRIPT = re.compile(rf"((?<![\w.])\d[\d.]*(?:[eE][-+]?\d+)?[}}$]*)_({_GROUP}|\d)")
_SUBSCRIPT = re.compile(r"(?<!\\)_(?=\{|\w\$)")
_FONT = re.compile(r"\\(?:text(?:bf|it|tt|sf|sc)|math(?:bf|it|rm|tt|sf)|bm|boldsymbol|mbox)\b\s*")
_PLAIN_TEXT = re.compile(r"[^\\{}$~^]*")


def matches(source: Source) -> bool:
    text, signature = decode_head(source), rf"^[^%\n]*\\begin\{{{_ENVIRONMENT}\}}"
    return "\\begin" in text and bool(re.search(signature, text, re.MULTILINE))


def _format_exponent(match: re.Match[str]) -> str:
    sign = "-" if match[1] in ("-", "\N{MINUS SIGN}") else ""
    return f"e{sign}{match[2] or match[3]}" + "}" * match[0].count("}", 0, match[0].index("\\"))


@lru_cache(maxsize=4096)
def _convert_cell(cell: str) -> str:
    if not _PLAIN_TEXT.fullmatch(cell):
        cell = re.sub(r"(?<=\d)\\,(?=\d{3})", "", cell)
        cell = _POWER_OF_TEN.sub(_format_exponent, cell)
        cell = _BARE_POWER_OF_TEN.sub(lambda match: f"1e{match[1] or match[2]}", cell)
        cell = _SPREAD_SUBSCRIPT.sub(r"\1 (\2)", cell)
        # The space keeps a footnote number from becoming a digit of the value.
        cell = _SUBSCRIPT.sub("", _SUPERSCRIPT.sub(r"\\ \1", cell))
        cell = re.sub(r"(?<!\\)\$", "{}", _FONT.sub("", cell))
        cell = LatexNodes2Text(strict_latex_spaces=True).latex_to_text(cell)
    return " ".join(cell.split()).replace("\N{INFINITY}", "inf")


def _split_tables(text: str, source: str) -> Iterator[list[tuple[int, list[str]]]]:
    """Yield the rows of each outermost tabular, with the line of each row and its raw cells."""
    rows: list[tuple[int, list[str]]] = []
    cells, table_depth, brace_depth, position = [""], 0, 0, 0
    line = first_line = 1
    for token in _TOKEN.finditer(text):
        preceding_text = text[position : token.start()]
        if table_depth and preceding_text.strip() and len(cells) == 1:
            first_line = line + preceding_text.rstrip().count("\n")
        line += text.count("\n", position, token.end())
        position = token.end()
        if not table_depth:
            table_depth, brace_depth, first_line = int(token.lastgroup == "begin"), 0, line
            continue
        cells[-1] += preceding_text
        table_depth += (token.lastgroup == "begin") - (token.lastgroup == "end")
        brace_depth += (token[0] == "{") - (token[0] == "}")
        is_outermost = table_depth <= 1 and not brace_depth
        if not table_depth or (is_outermost and token.lastgroup == "row"):
            if brace_depth:
                raise InputError("this row has unbalanced braces", source, first_line)
            rows.append((first_line, cells))
            cells, first_line = [""], line
        elif is_outermost and token[0] == "&":
            first_line = line if len(cells) == 1 else first_line
            cells.append("")
        else:
            cells[-1] += " " if token.lastgroup or token[0] == "&" else token[0]
        if not table_depth:
            yield rows
            rows = []
    if table_depth:
        raise InputError("the tabular has no \\end", source, line)


def _expand_spans(raw_rows: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    """Convert the cells to text, and repeat each merged cell in all the cells that it covers."""
    rows: list[tuple[int, list[str]]] = []
    row_spans = []
    for line, raw_cells in raw_rows:
        cells: list[str] = []
        for raw_cell in raw_cells:
            spans = {kind: int(count) for kind, count in _SPAN.findall(raw_cell)}
            text = _convert_cell(_SPAN.sub("", _DECORATION_COMMAND.sub("", raw_cell)).strip())
            # A cell that is alone in its row is a title.
            for _ in range(max(1, spans.get("column", 1)) if len(raw_cells) > 1 else 1):
                row_spans += [(len(rows), len(cells), spans["row"])] if "row" in spans else []
                cells.append(text)
        rows.append((line, cells))
    for index, column, count in row_spans:
        # A negative count spans upwards.
        for _, cells in (
            rows[index : index + count] if count > 0 else rows[max(0, index + count + 1) : index]
        ):
            if column < len(cells) and not cells[column]:
                cells[column] = rows[index][1][column]
    return [(line, cells) for line, cells in rows if any(cells)]


def parse_rows(source: Source, sheet: str | None = None) -> list[tuple[int, list[str]]]:
    """Return the line number and plain-text cells of each row that is not empty.

    `sheet` is the number of the tabular, from 1. It is required if there are several.
    """
    text = _COMMENT.sub(lambda match: match[1] or "", source.text)
    tables = {str(n): rows for n, rows in enumerate(_split_tables(text, source.name), 1)}
    if sheet not in tables and (sheet is not None or len(tables) != 1):
        reason = f"the file has {format_count(len(tables), 'tabular')}"
        raise InputError(reason, source.name, None, [{"sheet": number} for number in tables])
    return _expand_spans(tables[sheet or "1"])


def read(source: Source, options: ReadOptions) -> RunTable:
    rows = [table.make_row(*row, source.name) for row in parse_rows(source, options.get("sheet"))]
    return convert_table(table.parse_rows(rows, source.name, options), options)
