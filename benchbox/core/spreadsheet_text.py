"""Keeping users' text from being run as a formula when a CSV file is opened in a spreadsheet."""

import re

FORMULA = re.compile(r"'*\s*[=+@-](?![\d.]*$)")
"""Text that starts like a formula and is not a number. Leading apostrophes are included, so escaping can be undone."""


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def unescape_formula(cell: str) -> str:
    """Invert `escape_formula`."""
    return cell.removeprefix("'") if FORMULA.match(cell) else cell
