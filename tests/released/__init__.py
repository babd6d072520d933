"""What released versions stored. These files are never written again: format_1.ipynb is from commit df3fb48."""

from pathlib import Path

RELEASED = Path(__file__).parent
