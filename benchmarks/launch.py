"""Run a command, and write its wall time, peak memory and exit status to `usage`.

A child's ru_maxrss starts from its parent's size, so the parent must be this bare interpreter and not the harness.
Usage: python -S launch.py OPEN_FILES COMMAND...
"""

import os
import resource
import sys
import time

open_files, *command = sys.argv[1:]
if int(open_files):
    resource.setrlimit(resource.RLIMIT_NOFILE, (int(open_files), int(open_files)))
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
seconds = time.perf_counter() - start
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
with open("usage", "w") as file:
    print(seconds, peak, os.waitstatus_to_exitcode(status), file=file)
