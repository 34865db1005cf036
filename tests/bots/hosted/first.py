"""Plays the first legal move, written as CodinGame's template is: it never flushes."""

while True:
    input()
    moves = [input() for _ in range(int(input()))]
    print(moves[0], "python")
