"""An Ultimate Tic-Tac-Toe bot for Ninefold and CodinGame. Edit `choose_move`."""

import random

Move = tuple[int, int]
ME, OPPONENT = "me", "opponent"
LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))


def choose_move(board: dict[Move, str], legal_moves: list[Move]) -> Move:
    """Returns one of `legal_moves`, as (row, column). `board` says who holds each taken cell."""
    winning = [move for move in legal_moves if wins_small_board(board, move)]
    return random.choice(winning or legal_moves)


def wins_small_board(board: dict[Move, str], move: Move) -> bool:
    top, left = move[0] // 3 * 3, move[1] // 3 * 3
    cells = [(top + index // 3, left + index % 3) for index in range(9)]
    mine = [cell == move or board.get(cell) == ME for cell in cells]
    return any(all(mine[index] for index in line) for line in LINES)


def read_move() -> Move:
    row, column = input().split()
    return int(row), int(column)


def main() -> None:
    board: dict[Move, str] = {}
    while True:
        try:
            last_move = read_move()
        except EOFError:
            return
        if last_move != (-1, -1):
            board[last_move] = OPPONENT
        legal_moves = [read_move() for _ in range(int(input()))]
        move = choose_move(board, legal_moves)
        board[move] = ME
        # Only moves go to stdout, each flushed. Print anything else to sys.stderr.
        print(*move, flush=True)


if __name__ == "__main__":
    main()
