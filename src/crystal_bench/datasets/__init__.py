"""Load references from a file, a folder or the Hub, and build, import and describe datasets."""
