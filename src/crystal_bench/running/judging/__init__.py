"""Models that judge: one decides free-text answers, and one checks steps against the picture."""
