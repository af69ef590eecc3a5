"""Playing: tasks, and the runner that plays a policy on one."""

from gridnav.storage import legacy

legacy.keep_pickled_paths()
