"""A report as plain text, as coloured text and as HTML, all from one layout."""
