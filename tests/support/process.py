"""A long-running command that a test starts, stops and starts again."""

import signal
import subprocess


class Process:
    """Use it with `with`. A subclass has a `log` for stderr, and a `start` that calls `_run`."""

    process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_error):
        self.stop()

    def stop(self, how=signal.SIGTERM):
        """Returns its exit status."""
        self.process.send_signal(how)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    def _run(self, *command, **options):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(list(map(str, command)), stderr=log, **options)
