"""`riverwq run`, which kills itself with SIGKILL at a numbered step: python killed_run.py WORKSPACE STEP DELAY.

A step is a write, rename or removal in the workspace, or a candidate's trial. With a delay, the signal lands
inside whatever follows. Step 0 never comes, and the run then prints its steps.
"""

import os
import signal
import sys
import threading

from cli.main import main
from tasks import fan_out

root, fatal, delay = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
steps = []


def step(name):
    steps.append(name)
    if len(steps) == fatal:
        killing = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL))
        killing.start()
        if not delay:
            killing.join()


def watch(event, arguments):
    changes = event in ("os.rename", "os.mkdir", "shutil.rmtree") or (
        event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    )
    if changes and str(arguments[0]).startswith(root):
        step(str(arguments[0]).removeprefix(root))


def watched_trial(*arguments, trial=fan_out.try_recipes):
    step("trial")
    return trial(*arguments)


fan_out.try_recipes = watched_trial
sys.addaudithook(watch)
main(["-w", root, "run", "--month", "2024-01"])
print("steps:", *steps, sep="\n")
