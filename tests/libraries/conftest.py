"""Tests that need the environment of `make test-libraries`."""

import os

# Ray reads these when it is imported. They keep it on loopback, and from starting unasked.
os.environ.update(
    RAY_AUTH_MODE="disabled",
    RAY_ENABLE_AUTO_CONNECT="0",
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    RAY_USAGE_STATS_ENABLED="0",
)
