import importlib
import sys

import pytest


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A working directory on sys.path. Its `load` writes files and imports `main` afresh."""

    class Project:
        directory = tmp_path

        def unload_modules(self):
            for name, module in list(sys.modules.items()):
                if str(vars(module).get("__file__")).startswith(str(tmp_path)):
                    del sys.modules[name]
            importlib.invalidate_caches()

        def load(self, files):
            for name, source in files.items():
                (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / name).write_text(source)
            self.unload_modules()
            return importlib.import_module("main")

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    # Python reuses bytecode after an edit that keeps the file's size and modification second.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    yield Project()
    Project().unload_modules()
