"""The registry of named formats: files and directories that identify the tool that wrote them."""

from pathlib import Path
from typing import Protocol

from evogauge.io.formats import (
    cec,
    coco,
    coco_archive,
    excel,
    iohprofiler,
    json,
    latex,
    moeaframework,
    nsga2,
    numpy,
    platemo,
    study_directory,
)
from evogauge.io.options import ReadOptions
from evogauge.io.run_table import RunTable
from evogauge.io.source import Source


class FileFormat(Protocol):
    """A module that reads one kind of file."""

    def matches(self, source: Source) -> bool:
        """Return whether `source` has the format's signature."""

    def read(self, source: Source, options: ReadOptions) -> RunTable:
        """Read `source`. Labels that it does not record are empty."""


class DirectoryFormat(Protocol):
    """A module that reads the output directory of one tool."""

    def matches_directory(self, root: Path, files: list[Path]) -> bool:
        """Return whether `files`, which lie below `root`, are named as the tool names them."""

    def read_directory(self, root: Path, files: list[Path], options: ReadOptions) -> RunTable:
        """Read `files`. Each is used, is named in a note, or raises `InputError`."""


FILE_FORMATS: dict[str, FileFormat] = {
    "cec": cec,
    "coco": coco,
    "coco_archive": coco_archive,
    "excel": excel,
    "iohprofiler": iohprofiler,
    "json": json,
    "latex": latex,
    "moeaframework": moeaframework,
    "nsga2": nsga2,
    "numpy": numpy,
    "platemo": platemo,
}
DIRECTORY_FORMATS: dict[str, DirectoryFormat] = {
    "cec": cec,
    "coco": coco,
    "coco_archive": coco_archive,
    "iohprofiler": iohprofiler,
    "platemo": platemo,
    "study": study_directory,
}
