"""Builds the shared library with make, and puts it in the wheel."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SONAME = "libqrl.so.1"


class LibraryHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        library = self.build_library()
        if version == "editable":
            link = Path(__file__).with_name("libqrl") / SONAME
            link.unlink(missing_ok=True)
            link.symlink_to(library)
            return
        # ctypes ties the wheel to a platform, but to no version of Python.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(tag=f"py3-none-{platform}", pure_python=False)
        build_data["force_include"][str(library.resolve())] = f"libqrl/{SONAME}"
        # `make wheel` gathers the licences of the libraries that the wheel carries.
        if licences := os.environ.get("LIBQRL_LICENCES"):
            build_data["force_include"][licences] = "libqrl/licences"

    def build_library(self) -> Path:
        """Runs make, which names any other package that is missing."""
        if not shutil.which("make"):
            sys.exit("libqrl needs make: install the package make")
        folder = os.environ.get("LIBQRL_BUILD", "build")
        command = ["make", "--silent", f"--jobs={os.cpu_count() or 1}", f"BUILD={folder}"]
        if subprocess.run(command, cwd=self.root).returncode != 0:
            sys.exit("libqrl could not be built; the cause is above")
        return Path(self.root, folder, "lib", SONAME)
