"""A line-dialect bot with one habit, most of them rude: rude.py DIALECT HABIT [FOLDER].

It plays the first legal move. In FOLDER, each process keeps what it read, in a file of its own.
"""

import os
import resource
import signal
import sys
import time

DIALECT, HABIT = sys.argv[1:3]
FOLDER = sys.argv[3] if len(sys.argv) > 3 else None
HEARD = FOLDER and os.open(f"{FOLDER}/heard-{time.time_ns()}", os.O_WRONLY | os.O_CREAT)
ENDING = {"crlf": b"\r\n", "cr": b"\r", "blank-lines": b" \t\n\n \n"}.get(HABIT, b"\n")
turns = 0


def write(data, descriptor=1):
    while data:
        data = data[os.write(descriptor, data) :]


def say(text):
    write(b"\xef\xbb\xbf" * (HABIT == "bom") + text + ENDING)


def read():
    line = sys.stdin.buffer.readline()
    if HEARD:
        write(line, HEARD)
    if not line:
        leave()
    return line.strip()


def leave():
    if HABIT == "floods-at-end-of-input":
        flood(b"0 0\n")
    if HABIT == "ignores-sigterm":
        hang()
    sys.exit()


def hang():
    time.sleep(300)
    os._exit(1)


def flood(data, descriptor=1):
    deadline = time.monotonic() + 300
    while time.monotonic() < deadline:
        write(data * (65536 // len(data)), descriptor)


def leave_children():
    """One in its own group, and an orphan in a new session. Both hold the pipes."""
    for is_daemon in (False, True):
        if os.fork() == 0:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            if is_daemon:
                os.setsid()
                if os.fork():
                    os._exit(0)
            hang()


def answer(move):
    global turns
    turns += 1
    if HABIT == "10-mb-of-stderr" and turns == 1:
        write(b"first words\n" + b"chatter\n" * 1_250_000 + b"last words\n", 2)
    elif HABIT == "endless-line":
        flood(b"x")
    elif HABIT == "endless-lines":
        flood(b"MESSAGE more\n" if DIALECT == "gomocup" else b"\n")
    elif HABIT == "invalid-utf-8":
        move = b"\xff\xfe4\x80"
    elif HABIT == "invalid-utf-8-beside":
        write(b"\xff\xfe\x1b[2J\n", 2)
        move += b" caf\xe9 \x1b[2J"
    elif HABIT == "trailing-comment":
        move += b" depth 12"
    elif HABIT == "wrong-separator":
        move = b"1;1"
    elif HABIT == "off-the-board":
        move = b"99,1" if DIALECT == "gomocup" else b"1 99"
    elif HABIT == "segfaults" and turns == 2:
        write(b"about to fall\n", 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.kill(os.getpid(), signal.SIGSEGV)
    elif HABIT == "exits-leaving-children":
        leave_children()
        os._exit(3)
    elif HABIT == "never-flushes":
        hang()
    elif HABIT == "no-line-break":
        write(move)
        hang()
    elif HABIT == "byte-by-byte":
        for byte in move:
            write(bytes([byte]))
            time.sleep(0.002)
        move = b""
    elif HABIT == "chatters-off-turn":
        move += b"\nsearched 12 nodes"
    elif HABIT == "answers-twice":
        move += b"\n" + move
    say(move)
    write(b"turn %d\n" % turns, 2)


def play_codingame():
    while True:
        read()
        answer(min(read() for _ in range(int(read()))))


def play_gomocup():
    taken, size, has_memory = set(), 0, False
    while True:
        command, _, rest = read().partition(b" ")
        if command == b"END":
            leave()
        elif command == b"START" and HABIT == "only-20" and rest != b"20":
            say(b"ERROR unsupported size")
        elif command == b"RESTART" and HABIT == "no-restart":
            say(b"UNKNOWN command")
        elif HABIT.encode() == b"dies-of-" + command.lower():
            sys.exit(1)
        elif HABIT.encode() == b"ignores-" + command.lower():
            pass
        elif command == b"ABOUT":
            say(b'name="Rapfi"' if HABIT == "deaf-after-a-move" else b'name="rude", version="1"')
        elif command in (b"START", b"RESTART"):
            taken, size = set(), int(rest or size)
            if HABIT == "late-line" and command == b"RESTART":
                say(b"14,14")
            if HABIT == "chatty":
                say(b"Brain 1.0, 2,000 lines of C\nMESSAGE loading\nok - ready")
            else:
                say(b"OK")
        elif command == b"INFO":
            if HABIT == "slow-to-settle" and rest.startswith(b"max_memory") and not has_memory:
                has_memory = True
                time.sleep(0.5)
            if HABIT == "chatty":
                say(b"OK\nUNKNOWN key\nERROR no such file")
                say(b"DEBUG 3,3\nmessage 4,4\ndepth 5: 6,6\n0.25")
        elif command != b"PLAY":
            while command == b"BOARD" and (stone := read()) != b"DONE":
                taken.add(stone.rpartition(b",")[0])
            taken.add(rest)
            cells = (b"%d,%d" % (x, y) for y in range(size) for x in range(size))
            move = next(cell for cell in cells if cell not in taken)
            taken.add(move)
            answer(b"SUGGEST " + move if HABIT == "suggests" else move)
            if HABIT == "deaf-after-a-move":
                read()
        else:
            say(rest)


if HABIT == "exits-at-once":
    sys.exit("no weights found")
if HABIT == "starts-once" and len(os.listdir(FOLDER)) > 1:
    sys.exit("the lock file exists")
if HABIT == "starts-once":
    HABIT = "no-restart"
if HABIT == "never-reads":
    if DIALECT == "gomocup":
        say(b"OK")
    hang()
if HABIT == "never-greets":
    hang()
if HABIT == "ignores-sigterm":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
if HABIT == "leaves-children":
    leave_children()
if HABIT == "endless-stderr" and os.fork() == 0:
    flood(b"noise\n", 2)
play_gomocup() if DIALECT == "gomocup" else play_codingame()
