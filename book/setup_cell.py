# @title Set-up
import importlib.util
import subprocess
import sys

REPOSITORY = ""  # the address of this book's git repository

if importlib.util.find_spec("retvi_nb") is None:
    if not REPOSITORY:
        raise RuntimeError("Set REPOSITORY above to this book's git address, then run again.")
    package = f"retvi-nb[notebooks] @ git+{REPOSITORY}"
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", package], check=True)

from retvi_nb.teach.figures import use_book_style

use_book_style()
