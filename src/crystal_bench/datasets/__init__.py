"""Read files and datasets into rows, and build, import and check datasets."""
