"""Where the workflow's own files are: in the installed package, or in the clone around it."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
LIBRARY = _PACKAGE.parent
ROOT = _PACKAGE / "packaged" if (_PACKAGE / "packaged").is_dir() else LIBRARY.parents[1]
SNAKEFILE = ROOT / "Snakefile"
