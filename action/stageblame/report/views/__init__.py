"""A report laid out as a comment, as a page, or on a terminal."""
