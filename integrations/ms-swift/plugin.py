"""The file that ms-swift's `--external_plugins` names. Change the reward's arguments here."""

from swift.rewards import orms

from crystal_bench.training import swift_rewards

orms.update(swift_rewards(steps="verified"))
