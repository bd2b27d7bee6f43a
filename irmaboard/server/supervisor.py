"""Restarts the site's processes when they exit, and ends them all with their parent command."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from irmaboard.evaluation.problems import ApplicationError

_SUPERVISED_VARIABLE = "IRMABOARD_SUPERVISED"
#: The time between SIGTERM and SIGKILL. No work is lost in either case.
_SHUTDOWN_TIMEOUT_SECONDS = 5


def open_listener(host: str, port: int) -> socket.socket:
    """Return a listening socket. The web server inherits it, so it survives a restart."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        message = f"Cannot listen on {host}, port {port} ({cause}). Choose another with --port."
        raise ApplicationError.from_message(message, code="listen_failed") from None


def supervise_commands(
    commands: Sequence[Sequence[str]], inherited_descriptors: Sequence[int] = ()
) -> None:
    """Run `irmaboard` with each of `commands`, restarting any that exits.

    Returns after SIGINT, SIGTERM or SIGHUP, once every child has been terminated.
    """
    received_signals: list[int] = []
    stop_signals = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup sets SIG_IGN
        stop_signals.append(signal.SIGHUP)
    for stop_signal in stop_signals:
        signal.signal(stop_signal, lambda signal_number, _: received_signals.append(signal_number))
    children = [_spawn_command(command, inherited_descriptors) for command in commands]
    try:
        while not received_signals:
            time.sleep(0.1)
            for index, (child, command) in enumerate(zip(children, commands, strict=True)):
                if child.poll() is not None:
                    print(f"The {command[0]} process exited; restarting it.", file=sys.stderr)
                    _kill_group(child)
                    time.sleep(1)
                    children[index] = _spawn_command(command, inherited_descriptors)
    finally:
        for child in children:
            child.terminate()
        deadline = time.monotonic() + _SHUTDOWN_TIMEOUT_SECONDS
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.wait(deadline - time.monotonic())
            _kill_group(child)


def exit_with_supervisor() -> None:
    """In a supervised process, start a thread that terminates it when the supervisor dies.

    The supervisor holds the pipe of the child's standard input open, so end of file signals that.
    """

    def wait_for_supervisor_exit() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_SHUTDOWN_TIMEOUT_SECONDS)
        os.killpg(0, signal.SIGKILL)

    if os.environ.pop(_SUPERVISED_VARIABLE, None):
        threading.Thread(target=wait_for_supervisor_exit, daemon=True).start()


def _spawn_command(
    arguments: Sequence[str], inherited_descriptors: Sequence[int]
) -> subprocess.Popen[bytes]:
    """Start `irmaboard` in a new process group, so that Ctrl-C reaches only the supervisor.

    With -P, no module in the user's working directory can shadow an installed one.
    """
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "irmaboard", *arguments],
        stdin=subprocess.PIPE,
        env={**os.environ, _SUPERVISED_VARIABLE: "1"},
        pass_fds=inherited_descriptors,
        start_new_session=True,
    )


def _kill_group(child: subprocess.Popen[bytes]) -> None:
    # macOS raises PermissionError for a group that holds only zombies.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.communicate()
