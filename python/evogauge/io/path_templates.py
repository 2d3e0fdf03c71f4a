"""Matches every file below a directory with one template, whose fields label its runs."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from pathlib import Path

from evogauge._base.column_roles import KEY_ROLES, get_role
from evogauge._base.errors import InputError
from evogauge._base.text import format_quoted_names, normalize_name
from evogauge.io.options import MAX_SUGGESTIONS

type PathLabels = dict[str, dict[str, str]]

NAMED_RUN = r"(?:run|seed|rep|repetition|replicate|trial|execution|fold|fun)[-_. =]?\d+"
NON_DATA = re.compile(
    r"(.*/)?(readme|licen[cs]e)[^/]*"
    r"|.*\.(bak|log|err|md|html|json|toml|ya?ml|py|sh|r|ipynb|tex|png|jpe?g|svg|pdf|eps)",
    re.IGNORECASE,
)
_HIDDEN = re.compile(r"\..*|__\w+|~\$.*|.*~|thumbs\.db|desktop\.ini", re.IGNORECASE)
_KNOWN_NAMES = {
    "problem": r"([a-z]{0,2}(zdt|dtlz)|wfg|maf|maop|uf|cf|mw|re|cec|bbob|f|p|fn|func|function"
    r"|problem|instance)\d.*|sphere|rastrigin|rosenbrock|ackley|griewank|schwefel|kursawe",
    "algorithm": r".*(nsga|moea|cmaes|smsemoa|shade).*|(spea|pesa|gde)\d|(mo|sm|cl)?pso|ibea|rvea"
    r"|jade|de|ga|tpe|randomsearch",
}
_FIELDS = (*KEY_ROLES, "dimension", "evaluations", "generation", "iteration", "snapshot")
_SNAPSHOT = r"(?P<axis>gen(erations?)?|iter(ations?)?|eval(uation)?s?|nfev?|fes|snapshot)[-_. =]?"
# A path matches at most one default layout, since no other field can be named like a run.
_DEFAULT_FIELDS = {
    "algorithm": rf"(?!{NAMED_RUN}/)(?P<algorithm>[^/=]+)",
    "problem": rf"(?!{NAMED_RUN}(?![^/]))(?P<problem>[^/]+?)",
    "named_run": rf"(?P<run>{NAMED_RUN})",
    "run": rf"(?P<run>{NAMED_RUN}|r?\d+)",
    "echo": r"(((?P=algorithm)|(?P=problem)|fronts?|results?)[-_. ])*",
    "snapshot": rf"([-_. /]{_SNAPSHOT}(?P<snapshot>\d+))?",
}
_DEFAULT_LAYOUTS = (
    "{algorithm}/{run}{snapshot}",
    "{algorithm}/{problem}/{echo}{run}{snapshot}",
    r"{algorithm}/{problem}/{named_run}/(?P<snapshot>\d+)",
    r"{algorithm}/{problem}(/{run})?/(?P<constant>[^/\d]+)",
    "{algorithm}/{named_run}/{problem}",
    "{named_run}/{algorithm}/{problem}",
    r"{algorithm}/(FUN\.)?{problem}[-_. ]{named_run}",
    rf"{{algorithm}}/(?![^/]*{NAMED_RUN}|r?\d+$){{problem}}",
)


def list_files(path: Path) -> Iterator[Path]:
    """Yield the files below `path` that are not hidden, with run2 before run10."""
    names = [name for name in os.listdir(path) if not _HIDDEN.fullmatch(name)]
    if not names and re.fullmatch(NAMED_RUN, path.name, re.IGNORECASE):
        raise InputError("the directory is empty; add an empty file for a failed run", str(path))
    for name in sorted(names, key=lambda n: re.sub(r"\d+", lambda m: m[0].zfill(20), n.casefold())):
        if not (child := path / name).is_dir():
            yield child
        elif not (child / ".evogauge-report").exists():
            yield from list_files(child)


def strip_suffix(name: str) -> str:
    """Remove the data and compression suffixes from a file name or relative path."""
    # macOS stores accents apart from their letters.
    return re.sub(r"(?i)(\.[a-z]{1,4})?(\.(gz|xz|bz2))?$", "", unicodedata.normalize("NFC", name))


def infer_role(names: Iterable[str]) -> str | None:
    """Return "problem" or "algorithm" if well-known names show what `names` are."""
    texts = [normalize_name(name) for name in islice(dict.fromkeys(names), 50)]
    if all(re.fullmatch(_KNOWN_NAMES["problem"], text) for text in texts):
        return "problem"
    count = sum(bool(re.fullmatch(_KNOWN_NAMES["algorithm"], text)) for text in texts)
    return "algorithm" if 2 * count >= len(texts) else None


def split_fields(names: Sequence[str], separators: str = "/_-.") -> list[Sequence[str]]:
    """Split `names` at the last separators that all have, where the parts vary independently."""
    for separator in separators:
        count = min(name.count(separator) for name in names)
        fields = list(zip(*(name.rsplit(separator, count) for name in names), strict=True))
        if count and (separator == "/" or all(len({*f}) < len({*names}) for f in fields)):
            parts = (split_fields(field, "_-." * (separator == "/")) for field in fields)
            return [field for part in parts for field in ((separator,), *part)][1:]
    return [names]


def _list_placeholders(field: Sequence[str], is_repeated: bool) -> list[str]:
    """Return the parts of a template that `field` may be."""
    if len(set(field)) == 1 or is_repeated:
        return [field[0] if len(set(field)) == 1 else "*"]
    prefixes = {"".join(re.findall(r"^\w+=|^\D+(?=\d+$)", text)) for text in field}
    prefix = prefixes.pop() if len(prefixes) == 1 else ""
    if (role := get_role(prefix)) in (*KEY_ROLES, "size") or prefix.upper() == "D":
        return [f"{prefix}{{{role if role in KEY_ROLES else 'dimension'}}}"]
    is_numbered = all(text.removeprefix(prefix).isdecimal() for text in field)
    placeholders = [f"{prefix}{{run}}"] * is_numbered + ["{algorithm}", "{problem}"]
    return [f"{{{known_role}}}"] if (known_role := infer_role(field)) else placeholders


def make_layout_error(reason: str, names: Sequence[str], source: str, *patterns: str) -> InputError:
    """Return an error that suggests the templates with a role for each varying field of `names`."""
    fields = split_fields(list(map(strip_suffix, names)))
    parts = [_list_placeholders(field, field in fields[:i]) for i, field in enumerate(fields)]
    candidates = {t: re.findall(r"{\w+}", t) for t in map("".join, islice(product(*parts), 100))}
    templates = [t for t, r in candidates.items() if "{algorithm}" in r and len({*r}) == len(r) > 1]
    choices = [{"pattern": pattern} for pattern in (*templates[:MAX_SUGGESTIONS], *patterns, ...)]
    return InputError(reason, source, None, choices)


def _compile_template(template: str, quantifier: str) -> re.Pattern[str]:
    expression = ""
    for literal, field in re.findall(r"([^{]*)(?:\{(\w*)\}|$)", template):
        expression += re.escape(literal).replace(r"\*", "[^/]*").replace(r"\?", "[^/]")
        if field not in ("", *_FIELDS):
            raise InputError(f"pattern has {{{field}}}, but the fields are {', '.join(_FIELDS)}")
        group = f"(?P<{field}>{'[^/]' + quantifier if field in KEY_ROLES else r'\d+'})"
        expression += f"(?P={field})" if group in expression else group * bool(field)
    return re.compile(expression, re.IGNORECASE)


def _match_paths(names: Sequence[str], pattern: re.Pattern[str], has_suffix: bool) -> PathLabels:
    """Return the fields of the `names` that match without their suffix, or else with it."""
    labels = {}
    for name in names:
        texts = [] if has_suffix and NON_DATA.fullmatch(name) else [strip_suffix(name)]
        texts += [unicodedata.normalize("NFC", name)] * has_suffix
        if match := next(filter(None, map(pattern.fullmatch, texts)), None):
            labels[name] = fields = {role: text for role, text in match.groupdict().items() if text}
            if axis := fields.pop("axis", None):
                fields[axis] = fields.pop("snapshot")
            if dimension := fields.pop("dimension", None):
                fields["problem"] = f"{fields.get('problem', '')} {dimension}".strip()
    return labels if len({fields.pop("constant", "") for fields in labels.values()}) < 2 else {}


def match_template(names: Sequence[str], template: str, source: str) -> PathLabels:
    """Return the fields of those `names` that match `template`. Raise if one does in two ways."""
    has_suffix = "." in template or template.endswith("*")
    data_names = [name for name in names if has_suffix or not NON_DATA.fullmatch(name)]
    patterns = [_compile_template(template, quantifier) for quantifier in ("+?", "+")]
    labels, other_labels = (_match_paths(data_names, pattern, has_suffix) for pattern in patterns)
    for name, fields in labels.items():
        if fields != (other := other_labels[name]):
            raise InputError(f"{name!r} matches the pattern as {fields} and as {other}", source)
    if not labels:
        raise InputError(f"{template!r} matches none of {format_quoted_names(names[:3])}", source)
    return labels


def match_default_layouts(names: Sequence[str], is_filtered: bool, source: str) -> PathLabels:
    """Return the fields of `names` under the default layout that matches them all."""
    layouts = [*_DEFAULT_LAYOUTS, *["{algorithm}/{problem}/(?P<run>[^/]+)"] * is_filtered]
    patterns = (re.compile(layout.format_map(_DEFAULT_FIELDS), re.IGNORECASE) for layout in layouts)
    labels = max((_match_paths(names, pattern, False) for pattern in patterns), key=len)
    if unmatched := [name for name in names if name not in labels]:
        example = next(iter(labels), "ALGORITHM/PROBLEM/run1.txt")
        reason = f"{unmatched[0]!r} is not laid out like {example!r}"
        glob = re.sub(r"\d+", "*", Path(next(iter(labels), names[0])).name)
        raise make_layout_error(reason, list(labels or names), source, *[glob] * ("*" in glob))
    algorithms, problems = ([f.get(role, "") for f in labels.values()] for role in KEY_ROLES[:2])
    is_echo = all(p.startswith(f"{a}_") for a, p in zip(algorithms, problems, strict=True))
    if is_echo or (not any(problems) and sum(len({*f}) > 1 for f in split_fields(algorithms)) > 1):
        reason = f"a name in {names[0]!r} may have several fields"
        raise make_layout_error(reason, names, source, *["{algorithm}/{run}"] * (not is_echo))
    first, second = infer_role(algorithms), infer_role(problems)
    if any(problems) and first != second and (first == "problem" or second == "algorithm"):
        for fields in labels.values():
            fields["algorithm"], fields["problem"] = fields["problem"], fields["algorithm"]
    return labels
