"""The same as `co-gym train`."""

import sys

from co_gym_agents.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
