"""Papers' tables: merged labels, statistics in a mean's cell or beside it, and rank footers."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evogauge._base.arrays import BoolArray, FloatArray
from evogauge._base.column_roles import get_role
from evogauge._base.table import Categorical, Cell, Column, Table, is_number, is_value_like
from evogauge._base.text import normalize_name
from evogauge.io.options import ReadOptions

_ASCII_SPELLINGS = str.maketrans(
    "\N{MINUS SIGN}\N{EN DASH}\N{FULLWIDTH LEFT PARENTHESIS}\N{FULLWIDTH RIGHT PARENTHESIS}", "--()"
)
_SUPERSCRIPTS = str.maketrans("⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "+-0123456789")
_POWER_OF_TEN = re.compile(r"\s*[\u00d7x·*]\s*10(?:\^|(?=[-+⁺⁻⁰¹²³⁴-⁹]))([-+]?\d+|[⁺⁻⁰¹²³⁴-⁹]+)")
_NUMBER = r"[-+]?(?:[\d.,]++(?:[eE][-+]?\d++)?|[iI]nf)"
_SPREAD = rf"(?:±|\+/?-|\\pm)\s*{_NUMBER}|[(\[]\s*±?\s*(?:{_NUMBER}(?: {_NUMBER})?|NaN)\s*[)\]]"
_MARK = r"[-+=≈~*†‡•◦▲▼△▽↑↓]++|\([-+=≈~]\)|(?<=[ )])[a-f]{1,3}\b"
# A minus directly after a plain number may be its sign, as in accounting.
_CELL = re.compile(rf"(?![\d.,]+-$)\**({_NUMBER})(?:\s*(?:{_SPREAD}|{_MARK})){{0,4}}")

_CENTRES = ("mean|average|avg|ave|μ", "median")
_SPREAD_NAMES = (
    "std|sd|stdev|stddev|iqr|variance|var|ci|sem|se|mad|time|\N{GREEK SMALL LETTER SIGMA}"
)
_OTHER_STATISTIC = re.compile(
    rf"{_SPREAD_NAMES}|(standard|std)?(dev|deviation|err|error)|median|best|worst|min(imum)?"
    r"|max(imum)?|rank(ing)?|count|n|25|50|75|q[13]|p|pvalue|h|sr|successrate|(cpu|run)?times?|n?fes"
)
_PUNCTUATION = "-_ .()"
_MAX_LABEL_COLUMNS = 3
_MAX_STATISTICS = 20
_MAX_RANKED = 100
_MARK_TOTALS = re.compile(
    r"([-+=~≈\N{MINUS SIGN}wtl]\s*/\s*){2}\S|[-+=~≈\N{MINUS SIGN}]|R[-+]", re.IGNORECASE
)
_FOOTER_LABEL = re.compile(
    r"win(ner)?s?|ties?|draws?|loss|lose|better|worse|similar|equal|(total)?(score|points)|position"
    r"|(cpu|run)?time(s|ms|sec)?|successrate|wilcoxon(test)?|1st|top\d|wtl|best|worst|rank"
)
_FILLER_WORD = re.compile("no|num|number|of|times|final|grand|p|values?|first|score")
_SETTING = re.compile(
    r"(f|global|known)?(opt|optimum|optimal)(value)?|fmin|fstar|bias|bks|bestknown(value)?|[lu]b"
    r"|(lower|upper)bound|year|budget|(pop|population)?size|np|max(fes?|nfes?|evals?|gen|iter)"
    r"|(n|num)?(runs|instances|samples|features|attributes|classes)|gap|improvement|diff(erence)?"
)


def _get_mean(cell: Cell) -> Cell:
    if not isinstance(cell, str) or is_number(cell):
        return cell
    text = cell.strip().translate(_ASCII_SPELLINGS)
    text = _POWER_OF_TEN.sub(lambda power: "e" + power[1].translate(_SUPERSCRIPTS), text)
    return match[1] if (match := _CELL.fullmatch(text)) else cell


def _strip_spreads(table: Table) -> Table:
    """Reduce cells such as "1.2 ± 0.3" and "1.2 (0.3) +" to their first number."""
    values = table.get_columns("value") or table.get_columns("number")
    texts = [c for c in values if c.cells.dtype == object and np.isnan(c.numbers).any()]
    # Percentages are comparable only with each other.
    are_percentages = len(texts) == len(values) and all(
        "%" in str(cell) for column in texts for cell in filter(is_value_like, column.cells)
    )
    for column in texts:
        cells = [str(c).replace("%", "") for c in column.cells] if are_percentages else column.cells
        if (means := list(map(_get_mean, cells))) != list(column.cells):
            note = "read the first number of each cell, without its spread and mark"
            table = replace(_replace_cells(table, column, np.array(means, object)), notes=(note,))
    return table


def _replace_cells(table: Table, column: Column, cells: object) -> Table:
    columns = [replace(c, cells=cells) if c is column else c for c in table.columns]
    return replace(table, columns=columns)


def _restarts_at_labels(text: Categorical, is_empty: BoolArray) -> bool:
    """Whether `text` has its first value in exactly the rows that have a label."""
    is_start, is_footer = text.codes == 0, np.array(text.labels)[text.codes] == ""
    return is_start.sum() > 1 and np.array_equal(is_start, ~is_empty & ~is_footer)


def fill_merged_labels(table: Table) -> Table:
    """Repeat a label in the empty cells below it, if a later column restarts at each label."""
    for index in range(min(len(table.columns) - 2, _MAX_LABEL_COLUMNS)):
        column, *later_columns = table.columns[index : index + _MAX_LABEL_COLUMNS + 1]
        is_label = get_role(column.name) or column.name in (*"NMD",) or not column.is_numeric
        if not is_label or "" not in column.text.labels[1:] or column.is_empty.sum() < 2:
            continue
        is_spread = [bool(re.fullmatch(r"\(.*\)|±.*", cell)) for cell in later_columns[0].text]
        if np.array_equal(is_spread, column.is_empty):
            return table.drop_rows(column.is_empty, "a statistic beside the mean")
        if any(_restarts_at_labels(later.text, column.is_empty) for later in later_columns):
            rows = np.maximum.accumulate(np.where(column.is_empty, 0, np.arange(len(table))))
            table = _replace_cells(table, column, column.cells[rows])
    return table


def _select_mean_columns(table: Table) -> None:
    """Make the means the values, named by their stems, if all stems have the same statistics."""
    numbers = table.get_columns("number")
    for index, stem in select_centres([column.name for column in numbers]).items():
        numbers[index].name, numbers[index].role = stem or "value", "value"


def _select_mean_rows(table: Table, index: int) -> Table:
    """Keep the rows of the means, if the labels in column `index` name statistics."""
    text = (column := table.columns[index]).text
    stems = select_centres(text.labels)
    is_statistic_column = len(stems) == 1 and len(text.labels) < _MAX_STATISTICS
    if is_statistic_column and (
        column.role == "indicator" or (column.role == "text" and column.has_repeats)
    ):
        column.role = "indicator"
    elif stems and all(stems.values()) and column.role != "algorithm":
        cells = np.array([stems.get(code, "") for code in range(len(text.labels))], object)
        table = _replace_cells(table, column, cells[text.codes])
    else:
        return table
    return table.drop_rows(~np.isin(text.codes, list(stems)), "a statistic beside the mean")


def select_means(table: Table, options: ReadOptions) -> Table:
    """Reduce a table whose columns have roles to its means, wherever it has other statistics."""
    table = replace(table, columns=[replace(c) if c.role == "number" else c for c in table.columns])
    if not table.get_columns("value"):
        _select_mean_columns(table)
    if not options.keys() & {"indicator", "problems", "skip_footer"}:
        for index, column in enumerate(table.columns):
            if column.role in ("text", "indicator", "problem"):
                table = _select_mean_rows(table, index)
    return _strip_spreads(table)


def is_setting(name: str, names: Sequence[str]) -> bool:
    """Whether papers give a property of the problem, or a test's result, under `name`."""
    # A lone letter is a symbol, unless the algorithms go by letters.
    if name in ("p", "h"):
        return not any(re.fullmatch("[a-gi-oq-z]", other) for other in names)
    return name == "f*" or bool(_SETTING.fullmatch(normalize_name(name)))


def is_footer_label(name: str, words: Sequence[str]) -> bool:
    """Whether papers give totals of ranks or marks under `name`, which consists of `words`."""
    text = "".join([word for word in words if not _FILLER_WORD.fullmatch(word)] or words)
    return bool(_FOOTER_LABEL.fullmatch(text) or _MARK_TOTALS.fullmatch(name))


def _rank_columns(rows: FloatArray) -> FloatArray:
    gaps = np.sign(rows[:, :, None] - rows[:, None, :])
    return np.asarray((gaps.sum(axis=2) + rows.shape[1] + 1) / 2)


def is_mean_rank(values: FloatArray, others: FloatArray) -> bool:
    """Whether the row `values` holds the mean ranks, to two decimals, of the rows `others`."""
    count = len(values)
    if not (2 < count <= _MAX_RANKED and abs(values.mean() - (count + 1) / 2) < 0.01):
        return False
    means = (_rank_columns(sign * others).mean(axis=0) for sign in (1, -1))
    return any(np.allclose(values, mean, rtol=0, atol=0.006) for mean in means)


def is_statistic(name: str, values: FloatArray, others: FloatArray) -> bool:
    """Whether the row `values` is a statistic, to three digits, of the rows `others`."""
    # Totals of marks, such as 3/1/4, are no numbers.
    if _MARK_TOTALS.fullmatch(name) or (others.size and np.isnan(values).all()):
        return True
    if not others.size:
        return False
    candidates = [function(others, 0) for function in (np.mean, np.sum, np.min, np.max, np.median)]
    candidates.append(others.std(axis=0, ddof=len(others) > 1))
    for ranks in (_rank_columns(sign * others) for sign in (1, -1) if len(values) <= _MAX_RANKED):
        best_counts = (ranks == ranks.min(axis=1, keepdims=True)).sum(axis=0)
        final_ranks = _rank_columns(ranks.sum(axis=0, keepdims=True))[0]
        candidates += [ranks.mean(axis=0), ranks.sum(axis=0), best_counts, final_ranks]
    return any(np.allclose(values, candidate, rtol=6e-3, atol=0) for candidate in candidates)


def _split_names(names: Sequence[str], word: str) -> dict[int, tuple[str, str]]:
    """Return the text before and after `word` in each name that has it."""
    pattern = re.compile(rf"(.*?)(?:{word})(?![^\W\d_])(.*)", re.IGNORECASE)
    return {i: (m[1], m[2]) for i, name in enumerate(names) if (m := pattern.fullmatch(name))}


def _find_shared_statistics(names: Sequence[str], affixes: Sequence[tuple[str, str]]) -> set[str]:
    """Return the texts that occur in `names` between each pair of `affixes`."""
    known, (prefix, suffix) = set(names), affixes[0]
    texts = (name.removeprefix(prefix).removesuffix(suffix) for name in names)
    return {text for text in texts if all(left + text + right in known for left, right in affixes)}


def select_centres(names: Sequence[str]) -> dict[int, str]:
    """Map the index of each mean to its stem, if every stem has the same statistics.

    For ``DE_mean, DE_std, GA_mean, GA_std`` that is ``{0: "DE", 2: "GA"}``; otherwise ``{}``.
    """
    for word in (*_CENTRES, _SPREAD_NAMES):
        if not _split_names(names[:20], word):
            continue
        affixes = _split_names(names, word)
        # Text that all stems end in names the measure, as in "DE mean error".
        has_measure = len(affixes) > 1 and len({suffix for _, suffix in affixes.values()}) == 1
        stems = {
            index: (prefix.rstrip(_PUNCTUATION) + ("" if has_measure else suffix)).strip(
                _PUNCTUATION
            )
            for index, (prefix, suffix) in affixes.items()
        }
        if word == _SPREAD_NAMES:
            # A bare stem is the mean only beside spreads: "DE_best" may be another algorithm.
            bare = {index: name for index, name in enumerate(names) if index not in stems}
            is_regular = len(stems) % max(len(bare), 1) == 0
            # One pair, such as M and MSE, may match by chance.
            is_regular &= len(bare) > 1 or names[-1].lower().endswith(("std", "_sd"))
            return bare if is_regular and set(bare.values()) == set(stems.values()) else {}
        statistics = _find_shared_statistics(names, list(affixes.values()))
        if len(statistics) > 1 and len(statistics) * len(stems) == len(names):
            # With a single stem, the other names may be algorithms or problems.
            unknown = [s for s in statistics if not _OTHER_STATISTIC.fullmatch(normalize_name(s))]
            if len(stems) > 1 or len(unknown) <= 1:
                return stems
    return {}
