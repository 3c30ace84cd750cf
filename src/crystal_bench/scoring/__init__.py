"""From a response and its reference to scores: read, parse, grade, match, check and summarise."""
