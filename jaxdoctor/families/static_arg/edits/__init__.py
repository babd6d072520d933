"""The edits that only this family makes."""
