"""These tests need PyTorch, so they run under `make test-learners`, which says if it is absent."""

from importlib.util import find_spec

collect_ignore_glob = [] if find_spec("torch") else ["*.py"]
