"""Build CRYSTAL from the gated Hub repository, or from a local copy of it.

    python dataset_builder/build.py [--source REF] [--out DIR]

writes the folder that `load_dataset("crystal")` finds. To get the same rows without a folder, use the builder:

    builder = Crystal()  # or Crystal(data_dir="a/local/copy")
    builder.download_and_prepare()
    test = builder.as_dataset("test")
"""

import sys
from collections.abc import Iterator
from typing import Any

import datasets

from crystal_bench.cli import main
from crystal_bench.datasets.benchmark import upstream_rows
from crystal_bench.datasets.location import UPSTREAM, open_source
from crystal_bench.datasets.schema import Layout


class Crystal(datasets.GeneratorBasedBuilder):
    """`datasets` no longer runs loading scripts, so this builder is instantiated directly."""

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(
            description="Visual questions with reference reasoning steps.",
            citation='Barrios and Jin, "Beyond Final Answers", arXiv 2603.13099',
            license="CC BY-NC-SA 4.0, and each source's own terms",
            features=Layout().features(),
        )

    def _split_generators(self, dl_manager: datasets.DownloadManager) -> list[datasets.SplitGenerator]:
        source = open_source(self.config.data_dir or UPSTREAM)
        return [datasets.SplitGenerator(split, {"source": source, "split": split}) for split in source.splits]

    def _generate_examples(self, source: Any, split: str) -> Iterator[tuple[int, dict[str, Any]]]:
        yield from enumerate(upstream_rows(source, split))


if __name__ == "__main__":
    sys.argv.insert(1, "setup")
    main()
