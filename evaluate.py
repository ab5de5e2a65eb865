"""The same as `co-gym evaluate`."""

import sys

from co_gym_agents.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
