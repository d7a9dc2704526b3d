"""Run a command, and write its wall time, peak memory and exit status to `usage`.

A child's ru_maxrss starts from its parent's size, so the parent must be this bare interpreter and not the harness.
Usage: python -S launch.py OPEN_FILES SECONDS COMMAND...   (0 for no limit)
"""

import os
import resource
import signal
import sys
import time

open_files, patience, *command = sys.argv[1:]
if int(open_files):
    resource.setrlimit(resource.RLIMIT_NOFILE, (int(open_files), int(open_files)))
start = time.perf_counter()
child = os.posix_spawn(command[0], command, os.environ)
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.setitimer(signal.ITIMER_REAL, float(patience))
_, status, usage = os.wait4(child, 0)
seconds = time.perf_counter() - start
signal.setitimer(signal.ITIMER_REAL, 0)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
with open("usage", "w") as file:
    print(seconds, peak, os.waitstatus_to_exitcode(status), file=file)
