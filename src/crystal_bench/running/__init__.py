"""All that asks a model: runs, judges and drafts of references. Runs are opened and compared here too."""
