"""Show scores: terminal tables, stored results, comparisons and HTML."""
