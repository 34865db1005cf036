"""The command line that takes a program into its sandbox.

A shell joins the cgroups and then becomes each of these in turn, so nothing runs outside them:

    taskset      pins it to its core
    bwrap        only for root: binds what lies in closed folders, such as /root, somewhere open
    setpriv      only for root: becomes a user that owns nothing
    bwrap        the namespaces, the files and the seccomp filter
    sh           says that the sandbox stands, and waits for the word to become the program
"""

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ninefold_server.sandbox.isolation import seccomp
from ninefold_server.sandbox.isolation.cgroups import MEMORY, PIDS, Cgroup
from ninefold_server.sandbox.isolation.job import Job
from ninefold_server.sandbox.isolation.view import View, root_view

READY = b"ready\n"
_OPEN_FILES = 1024
_ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/tmp", "LANG": "C.UTF-8"}


class Bubblewrap:
    def __init__(self, program: str, first_uid: int, hidden: Sequence[Path]) -> None:
        """Asks the program what it can do, so it blocks. Raises OSError."""
        self.as_root = os.geteuid() == 0
        self._first_uid = first_uid
        self._hidden = [path.resolve() for path in hidden]
        self._bwrap, self._taskset = _find(program), _find("taskset")
        self._setpriv = _find("setpriv") if self.as_root else ""
        self.version = self._ask("--version").strip()
        options = self._ask("--help").split()
        self.sizes_folders = "--size" in options
        """Since 0.7. Before, only the memory limit bounds what is written."""
        # Since 0.8. The seccomp filter refuses new namespaces in any case.
        self._disable_userns = ["--disable-userns"] * ("--disable-userns" in options)
        self.own_processes = 4 if self.as_root else 2

    def view(self, job: Job) -> View:
        """It reads the disk. Raises OSError."""
        return View(job, self._hidden, as_root=self.as_root, sized=self.sizes_folders)

    def start(
        self, job: Job, view: View, cgroup: Cgroup, pipes: Sequence[int]
    ) -> "subprocess.Popen[bytes]":
        """Stdout gets the child-pid of each bwrap, then READY. The program waits for a line.

        The sandbox dies with the thread that calls this. Raises OSError.
        """
        with ExitStack() as stack:
            passed = list(job.copied.values())

            def passing(descriptor: int) -> str:
                stack.callback(os.close, descriptor)
                passed.append(descriptor)
                return str(descriptor)

            outside = [] if job.core is None else [self._taskset, "-c", str(job.core)]
            options = ["--unshare-all", "--unshare-user", *self._disable_userns]
            options += ["--die-with-parent", "--cap-drop", "ALL", "--hostname", "sandbox"]
            options += ["--uid", "1000", "--gid", "1000", "--chdir", job.folder, *view.arguments]
            options += ["--info-fd", passing(os.dup(pipes[1]))]
            rules = seccomp.compile_filter(real_locks=job.real_locks)
            options += ["--seccomp", passing(_pipe_holding(rules))]
            for name, value in {**_ENVIRONMENT, **job.environment}.items():
                options += ["--setenv", name, value]
            become_user = ""
            if self.as_root:
                # Its own pid namespace ends the inner one, which it has no right to signal.
                outside += [self._bwrap, "--unshare-pid", "--die-with-parent", "--new-session"]
                outside += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
                outside += ["--info-fd", passing(os.dup(pipes[1])), *root_view(view.staging)]
                outside += [self._setpriv, "--clear-groups", "--inh-caps=-all"]
                # No other live sandbox has this pid, whichever Ninefold started it.
                uid = f"$(({self._first_uid} + $$))"
                become_user = f"--reuid={uid} --regid={uid}"
            else:
                options.append("--new-session")
            # Through a pipe, because anyone may read a command line, and a token is among them.
            secret = passing(_pipe_holding(b"".join(os.fsencode(o) + b"\0" for o in options)))
            script = [f"echo 0 >{shlex.quote(str(door))}" for door in cgroup.doors]
            script += ["ulimit -c 0", "echo 1000 >/proc/self/oom_score_adj"]
            script.append(f'exec {shlex.join(outside)} {become_user} "$@"')
            inside = [self._bwrap, "--args", secret, "/bin/sh", "-ec", _gate(job, cgroup), "sh"]
            return subprocess.Popen(
                ["/bin/sh", "-ec", "\n".join(script), "sh", *inside, *job.command],
                stdin=pipes[0],
                stdout=pipes[1],
                stderr=pipes[2],
                pass_fds=passed,
                env={},
                cwd="/",
                start_new_session=True,
            )

    def _ask(self, option: str) -> str:
        answer = subprocess.run([self._bwrap, option], capture_output=True, text=True)
        return answer.stdout


def _gate(job: Job, cgroup: Cgroup) -> str:
    lines = [f"ulimit -n {_OPEN_FILES}"]
    if not cgroup.has(MEMORY):
        lines.append(f"ulimit -d {job.limits.memory_mb << 10}")
    if not cgroup.has(PIDS):
        # dash and bash spell it differently. Bubblewrap's own first process counts.
        most = job.limits.processes + 1
        lines.append(f"ulimit -u {most} 2>/dev/null || ulimit -p {most}")
    return "\n".join([*lines, f"echo {READY.decode().strip()}", "read -r go", 'exec "$@"'])


def _find(program: str) -> str:
    if found := shutil.which(program):
        return os.path.realpath(found)
    raise FileNotFoundError(f"{program} was not found")


def _pipe_holding(data: bytes) -> int:
    reader, writer = os.pipe()
    try:
        os.set_blocking(writer, False)
        if os.write(writer, data) < len(data):
            raise OSError("the sandbox's description does not fit in a pipe")
    except OSError:
        os.close(reader)
        raise
    finally:
        os.close(writer)
    return reader
