"""Opens the zip archives that workbooks and .npz files are."""

import io
lazy import zipfile
lazy import zlib

from evogauge._base.errors import InputError
from evogauge.io.options import check_limit
from evogauge.io.source import Source


def open_archive(source: Source, max_bytes: int) -> zipfile.ZipFile:
    """Open a zip archive whose members unpack to at most `max_bytes`."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(source.data))
        size = sum(member.file_size for member in archive.infolist())
        check_limit(size, max_bytes, "unpacked size in bytes", source.name)
        # Only for these two methods does zipfile stop at the declared size.
        methods = {member.compress_type for member in archive.infolist()}
        if methods - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED} or archive.testzip():
            raise zipfile.BadZipFile("a member is damaged, or is neither stored nor deflated")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise InputError(f"the zip archive is corrupt: {error}", source.name) from None
    return archive
