"""Show scores: terminal tables, comparisons and HTML."""
