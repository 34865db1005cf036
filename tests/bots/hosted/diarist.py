"""Plays at random, and logs the time by which each of its moves had been printed."""

import random
import sys
import time

while True:
    input()
    moves = [input() for _ in range(int(input()))]
    print(random.choice(moves), flush=True)
    print(time.time(), file=sys.stderr, flush=True)
