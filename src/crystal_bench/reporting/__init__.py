"""Store and show scores: results folders, tables, pages, the gate and audits."""
