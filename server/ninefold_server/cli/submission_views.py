"""Hosted versions, for people or as JSON."""

import sys
import time
from datetime import UTC

from ninefold import ArenaError, Client
from ninefold.v1.submission_service_pb2 import Submission, SubmissionStatus
from ninefold_server.cli.output import err, out, print_json
from ninefold_server.model.errors import NotFoundError
from ninefold_server.model.text import printable

_RESTART_WAIT_S = 60


def submission_to_json(submission: Submission) -> dict[str, object]:
    return {
        "bot": submission.version.bot,
        "version": submission.version.label,
        "status": _status(submission),
        "playing": submission.playing,
        "language": submission.language,
        "dialect": submission.dialect,
        "rules": list(submission.rules),
        "chosen": submission.choose_time.ToDatetime(UTC).isoformat(timespec="seconds"),
        "problem": submission.problem,
    }


def await_outcome(client: Client, submission: Submission, as_json: bool) -> int:
    """Shows the log as it is written, also through a restart. Returns the exit status."""
    name = f"{submission.version.bot} ({submission.version.label})"
    if _status(submission) == "pending":
        err.print(f"Uploaded {name}; waiting for its build.")
    give_up = None
    while True:
        log = []
        try:
            for news in client.watch_submission(submission.id):
                submission, give_up = news.submission, None
                log.append(news.log)
                sys.stderr.write(printable(news.log, lines=True))
            break
        except ArenaError as error:
            is_lost = error.code.name in ("UNAVAILABLE", "CANCELLED")
            if give_up is None:
                give_up = time.monotonic() + _RESTART_WAIT_S
                if is_lost:
                    err.print("Lost the arena. The upload is kept, and is built when it is back.")
            if not is_lost or time.monotonic() > give_up:
                raise
            time.sleep(0.5)
    is_ready = _status(submission) == "ready"
    if as_json:
        print_json(submission_to_json(submission) | {"log": "".join(log)})
    elif is_ready:
        out.print(f"{name} is ready, and plays {', '.join(submission.rules)}.")
    else:
        out.print(f"{name} failed: {printable(submission.problem)}")
        for each in client.list_submissions(submission.version.bot):
            if each.playing:
                out.print(f"The version {each.version.label} plays {', '.join(each.rules)} still.")
                if each.dialect != submission.dialect:
                    out.print(f"If this one is {each.dialect} too, give --dialect {each.dialect}.")
    return 0 if is_ready else 1


def find_submission(client: Client, bot: str, label: str | None) -> Submission:
    """By its label or the start of that, a ready one first; with no label, the last one chosen."""
    start = (label or "").strip().lower()
    found = [each for each in client.list_submissions(bot) if each.version.label.startswith(start)]
    if not found or (label is not None and len({each.version.label for each in found}) > 1):
        what = "hosted version" if label is None else f"one version {label[:64]!r}"
        raise NotFoundError(f"{bot} has no {what}; see `ninefold bot versions {bot}`")
    return found[0] if label is None else min(found, key=lambda each: _status(each) != "ready")


def _status(submission: Submission) -> str:
    return str(SubmissionStatus.Name(submission.status)).rpartition("_")[2].lower()
