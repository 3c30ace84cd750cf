"""Files: tables to plain rows, and stored results."""
