"""Renders charts as SVG and PDF, without pyplot and in a fixed style."""

import io
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from matplotlib import font_manager, style

from evogauge.plot import AutoSizedFigure, find_missing_glyphs
from evogauge.render import Chart
from evogauge.report.garbage_collection import suspend_garbage_collection

_SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "axes.linewidth": 0.6,
    # A fixed position saves measuring every tick label for each title.
    "axes.titley": 1.0,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.2,
    # In points. A dense staircase then needs far fewer vertices, and the error is under its width.
    "path.simplify_threshold": 0.25,
    # Journals reject Matplotlib's default Type 3 fonts.
    "pdf.fonttype": 42,
    # The PDF backend reads this too, and would otherwise embed a font twice beyond Latin-1.
    "ps.fonttype": 42,
    # Text stays text, which the browser renders.
    "svg.fonttype": "none",
    "svg.hashsalt": "evogauge",
}
_PDF_DPI, _SVG_DPI = 300, 200
_MAX_LISTED_CHARACTERS = 10
# Matplotlib's settings are global to the process.
_STYLE_LOCK = threading.Lock()


class RenderedChart(NamedTuple):
    svg: bytes
    pdf: bytes
    width: float
    """In inches, as is `height`."""
    height: float


@contextmanager
def use_report_style(fallback_fonts: Sequence[str] = ()) -> Iterator[None]:
    """Replace the user's Matplotlib settings, and restore them afterwards."""
    fonts = {"font.family": ["sans-serif", *fallback_fonts]}
    with _STYLE_LOCK, style.context(["default", _SETTINGS | fonts]), warnings.catch_warnings():
        # `find_fallback_fonts` warns once, rather than for each character.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
        yield


def find_fallback_fonts(names: Iterable[str]) -> list[str]:
    """Return the further font families that `names` need. Warn of characters that none has."""
    missing_glyphs = find_missing_glyphs(
        {char for name in names for char in name if char.isprintable()}
    )
    families = []
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.fname):
        if not missing_glyphs:
            break
        # Last Resort has a placeholder for every character, and colour fonts cannot be embedded.
        if font.name.startswith("Last Resort") or "Emoji" in font.name or font.style != "normal":
            continue
        try:
            remaining_glyphs = find_missing_glyphs(missing_glyphs, font.fname)
        except OSError, RuntimeError:
            # Matplotlib's font cache still lists fonts that were uninstalled.
            continue
        if remaining_glyphs != missing_glyphs:
            missing_glyphs = remaining_glyphs
            families.append(font.name)
    if missing_glyphs:
        characters = " ".join(sorted(missing_glyphs)[:_MAX_LISTED_CHARACTERS])
        warnings.warn(
            f"no font that Matplotlib knows has {characters}, so the PDF figures show boxes there",
            stacklevel=3,
        )
    return families


@suspend_garbage_collection()
def render_chart(chart: Chart) -> RenderedChart:
    """Render in the current style. The files have no date, so their bytes are reproducible."""
    figure = AutoSizedFigure(layout="constrained")
    chart.draw(figure)
    # The layout is computed once, rather than for each file.
    if (engine := figure.get_layout_engine()) is not None:
        engine.execute(figure)
    figure.set_layout_engine(None)
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", dpi=_SVG_DPI, metadata={"Date": None})
    figure.savefig(pdf, format="pdf", dpi=_PDF_DPI, metadata={"CreationDate": None})
    return RenderedChart(svg.getvalue(), pdf.getvalue(), *figure.get_size_inches().tolist())
