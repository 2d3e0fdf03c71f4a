"""Stores the state of exact hypervolumes in an SQLite file.

Version 2 has one row of `partial_sums` for each input and `PARTITION_VERSION`: positions mean
the same only within one partition, but a finished sum is valid in all. Version 1 has the table
`boxes`, which evogauge 0.1.0 wrote and which is never changed.
"""

import hashlib
import json
import os
import sqlite3
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from evogauge._base.arrays import FloatArray
from evogauge._base.sqlite import FileFormat, open_database
from evogauge.indicators.hypervolume.partition import PARTITION_VERSION, PartialSum

_DIGEST_CHUNK_SIZE = 2**20
_FORMAT = FileFormat(
    "a checkpoint",
    int.from_bytes(b"egHV"),
    2,
    (
        "CREATE TABLE boxes (job TEXT NOT NULL, box INTEGER NOT NULL, amount TEXT, "
        "exponent INTEGER, PRIMARY KEY (job, box))",
    ),
    migrations=(
        (
            "CREATE TABLE IF NOT EXISTS partial_sums (digest TEXT NOT NULL, version TEXT NOT NULL, "
            "boundaries TEXT NOT NULL, significand TEXT NOT NULL, exponent INTEGER, "
            "PRIMARY KEY (digest, version))",
        ),
    ),
)


def _compute_digest(header: object, front: FloatArray, ref: FloatArray) -> str:
    digest = hashlib.sha256(repr(header).encode())
    for array in (front, ref):
        values = array.ravel()
        # In chunks, between which Python sees Ctrl-C.
        for start in range(0, len(values), _DIGEST_CHUNK_SIZE):
            digest.update(values[start : start + _DIGEST_CHUNK_SIZE].astype("<f8", copy=False).data)
    return digest.hexdigest()


class Checkpoint:
    """The rows of `fronts` in an open file. Rows of other inputs are neither used nor changed."""

    def __init__(
        self, connection: sqlite3.Connection, fronts: list[FloatArray], ref: FloatArray
    ) -> None:
        self._connection, self._fronts, self._ref = connection, fronts, ref
        self._digests = [_compute_digest(front.shape, front, ref) for front in fronts]
        self.has_version_1_boxes = bool(
            connection.execute("SELECT 1 FROM boxes LIMIT 1").fetchall()
        )

    def read_sums(self) -> list[PartialSum]:
        """Return the stored state of each front, or the initial state."""
        return [self._read_sum(index) for index in range(len(self._fronts))]

    def _read_sum(self, index: int) -> PartialSum:
        query = (
            "SELECT boundaries, significand, exponent FROM partial_sums "
            "WHERE digest = ? AND (version = ? OR boundaries = '[]') ORDER BY boundaries != '[]'"
        )
        if self.has_version_1_boxes and (total := self._read_version_1_sum(self._fronts[index])):
            return total
        parameters = self._digests[index], PARTITION_VERSION
        rows = self._connection.execute(query, parameters).fetchall()
        if not rows:
            return PartialSum()
        boundaries, significand, exponent = rows[0]
        return PartialSum(json.loads(boundaries), int(significand), exponent)

    def _read_version_1_sum(self, front: FloatArray) -> PartialSum | None:
        """Return the sum of the boxes of `front`, if evogauge 0.1.0 stored all of them."""
        point_count, objective_count = front.shape
        excess = max(objective_count - 3, 0)
        box_count = max(1, min(point_count * excess // 16, 4**excess, 1024))
        digest = _compute_digest(("0.1.0", box_count, front.shape), front, self._ref)
        query = "SELECT amount, exponent FROM boxes WHERE job = ?"
        rows = self._connection.execute(query, (digest,)).fetchall()
        if len(rows) < box_count:
            return None
        return PartialSum([], sum(int(significand or 0) for significand, _ in rows), rows[0][1])

    def find_other_versions(self) -> set[str]:
        """Return the versions of the unfinished sums of the fronts that have no usable sum."""
        query = "SELECT version, boundaries = '[]' FROM partial_sums WHERE digest = ?"
        versions: set[str] = set()
        for digest in self._digests:
            is_finished_by_version = dict(self._connection.execute(query, (digest,)))
            if PARTITION_VERSION not in is_finished_by_version and not any(
                is_finished_by_version.values()
            ):
                versions.update(is_finished_by_version)
        return versions

    def write_sums(self, sums: Iterable[tuple[int, PartialSum]]) -> None:
        """Store the state of the fronts with the given indices, in one transaction."""
        rows = [
            (
                self._digests[index],
                PARTITION_VERSION,
                json.dumps(state.boundaries),
                str(state.significand),
                state.exponent,
            )
            for index, state in sums
        ]
        with self._connection:
            self._connection.executemany("REPLACE INTO partial_sums VALUES (?, ?, ?, ?, ?)", rows)


def read_checkpoint(
    path: str | os.PathLike[str] | None, fronts: list[FloatArray], ref: FloatArray
) -> list[PartialSum]:
    """Return the state of each front, without creating, locking or changing the file."""
    if not (path is None or isinstance(path, str | os.PathLike)):
        raise ValueError(f"checkpoint must be the path of a file, not {path!r}")
    if path is None or not os.path.exists(os.path.expanduser(path)):
        return [PartialSum() for _ in fronts]
    with open_database(path, _FORMAT, write=False) as connection:
        return Checkpoint(connection, fronts, ref).read_sums()


@contextmanager
def open_checkpoint(
    path: str | os.PathLike[str], fronts: list[FloatArray], ref: FloatArray
) -> Iterator[Checkpoint]:
    """Yield the checkpoint at `path`, which is created if necessary and locked meanwhile."""
    with open_database(path, _FORMAT) as connection:
        checkpoint = Checkpoint(connection, fronts, ref)
        if checkpoint.has_version_1_boxes:
            # Only evogauge 0.1.0 can resume those. It ignores other tables, but rejects version 2.
            connection.execute("PRAGMA user_version = 1")
        if versions := checkpoint.find_other_versions():
            warnings.warn(
                f"{os.fspath(path)} has unfinished work of evogauge {', '.join(sorted(versions))}, "
                f"which {PARTITION_VERSION} partitions differently; starting again, and keeping "
                "that work in the file",
                RuntimeWarning,
                stacklevel=2,
            )
        yield checkpoint
