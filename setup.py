"""Compiles the kernels. All else about the package is in pyproject.toml."""

import os
import platform
from pathlib import Path

from Cython.Build import Dependencies, cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

KERNELS = Path("stream_priors/kernels")
X86 = platform.machine().lower() in ("x86_64", "amd64")
FLAGS = ["-O3", "-g0", *(["-mpopcnt"] if X86 else []), *os.environ.get("STREAM_PRIORS_CFLAGS", "").split()]
AVX2_MARK = b"# build: also for AVX2"
AVX2_FLAGS = ["-mavx2", "-mbmi", "-mbmi2"]  # not FMA, which would round sums of weights differently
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
        self.parallel = os.process_cpu_count()

    def run(self) -> None:
        try:
            super().run()
        except (CCompilerError, ExecError, PlatformError, OSError) as error:
            raise SystemExit(
                f"{error}\nstream-priors needs a C compiler (gcc or clang) and the Python headers to build its kernels."
                " On Debian or Ubuntu: apt install build-essential python3-dev"
            ) from error


def kernels(sources: list[Path], lanes: list[str], flags: list[str]) -> list[Extension]:
    """A `cimport` of byte_lanes or code_lanes takes the file from the first of the `lanes` folders that has it."""
    Dependencies._dep_tree = None  # or Cython would look for changes in the last call's folders
    return cythonize(
        [Extension(".".join(path.with_suffix("").parts), [str(path)], extra_compile_args=flags) for path in sources],
        build_dir=f"build/{lanes[0]}",
        include_path=[".", *(str(KERNELS / "lanes" / folder) for folder in lanes)],
        compiler_directives=DIRECTIVES,
        quiet=True,
    )


sources = [path for path in sorted(KERNELS.rglob("*.py")) if path.name != "__init__.py"]
if X86 and not os.environ.get("STREAM_PRIORS_PORTABLE"):
    extensions = kernels(sources, ["sse2", "portable"], FLAGS)
    hottest = [path for path in sources if AVX2_MARK in path.read_bytes()]
    for extension in kernels(hottest, ["avx2", "sse2", "portable"], [*FLAGS, *AVX2_FLAGS]):
        extension.name = extension.name.replace(".kernels.", ".kernels.avx2.")  # see kernels/__init__.py
        Path(*extension.name.split(".")).parent.mkdir(parents=True, exist_ok=True)
        extensions.append(extension)
else:
    extensions = kernels([path for path in sources if X86 or path.name != "cpu.py"], ["portable"], FLAGS)
setup(ext_modules=extensions, cmdclass={"build_ext": BuildKernels})
