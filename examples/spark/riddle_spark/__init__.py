"""The parts of riddle_grep.py. Start at job.py, for the driver, and task.py, for executors."""
