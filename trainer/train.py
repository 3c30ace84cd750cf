"""`crystal train` as a script, for launchers that want one: accelerate launch, torchrun and deepspeed."""

import sys

from crystal_bench.cli import main

if __name__ == "__main__":
    # The deepspeed launcher adds --local_rank, and also sets it in the environment, where the trainer reads it.
    sys.argv[1:] = ["train", *(argument for argument in sys.argv[1:] if not argument.startswith("--local_rank="))]
    main()
