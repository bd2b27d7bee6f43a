"""The top-level module `irmaboard.py` of the client wheel. It replaces itself with the package.

The wheel keeps its code in `irmaboard_client/`, so that it overwrites no module of a full
installation. That one takes precedence: in the same directory, Python prefers a package to this
module, and any other directory is searched first here.
"""

import runpy
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path


def _load_package() -> None:
    directory = Path(__file__).resolve().parent
    search_path = [entry for entry in sys.path if Path(entry).resolve() != directory]
    spec = PathFinder.find_spec("irmaboard", [*search_path, str(directory / "irmaboard_client")])
    assert spec is not None and spec.loader is not None
    sys.modules["irmaboard"] = package = module_from_spec(spec)
    spec.loader.exec_module(package)


if __name__ == "irmaboard":
    _load_package()
elif __name__ == "__main__":
    _load_package()
    runpy.run_module("irmaboard", run_name="__main__")
