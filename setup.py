"""Compiles the kernels. All else about the package is in pyproject.toml."""

import os
import platform
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

KERNELS = Path("stream_priors/kernels")
X86 = platform.machine().lower() in ("x86_64", "amd64")
LANES = "sse2" if X86 and not os.environ.get("STREAM_PRIORS_PORTABLE") else "portable"
FLAGS = ["-O3", "-g0", *(["-mpopcnt"] if X86 else []), *os.environ.get("STREAM_PRIORS_CFLAGS", "").split()]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "infer_types": True,
    "auto_pickle": False,
    "binding": False,
}


class BuildKernels(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = os.cpu_count()

    def run(self) -> None:
        try:
            super().run()
        except (CCompilerError, ExecError, PlatformError, OSError) as error:
            raise SystemExit(
                f"{error}\nstream-priors needs a C compiler (gcc or clang) and the Python headers to build its kernels."
                " On Debian or Ubuntu: apt install build-essential python3-dev"
            ) from error


extensions = [
    Extension(".".join(path.with_suffix("").parts), [str(path)], extra_compile_args=FLAGS)
    for path in sorted(KERNELS.rglob("*.py"))
    if path.name != "__init__.py"
]
setup(
    ext_modules=cythonize(
        extensions,
        build_dir=f"build/{LANES}",
        include_path=[".", str(KERNELS / "lanes" / LANES)],
        compiler_directives=DIRECTIVES,
        quiet=True,
    ),
    cmdclass={"build_ext": BuildKernels},
)
