// An Ultimate Tic-Tac-Toe bot for Ninefold and CodinGame. Edit choose_move.

#include <array>
#include <iostream>
#include <random>
#include <vector>

struct Move {
  int row;
  int column;
};

enum class Cell { empty, me, opponent };
using Board = std::array<std::array<Cell, 9>, 9>;

bool wins_small_board(Board board, Move move) {
  static constexpr int lines[8][3] = {{0, 1, 2}, {3, 4, 5}, {6, 7, 8}, {0, 3, 6},
                                      {1, 4, 7}, {2, 5, 8}, {0, 4, 8}, {2, 4, 6}};
  board[move.row][move.column] = Cell::me;
  const int top = move.row / 3 * 3, left = move.column / 3 * 3;
  const auto mine = [&](int index) { return board[top + index / 3][left + index % 3] == Cell::me; };
  for (const auto& line : lines) {
    if (mine(line[0]) && mine(line[1]) && mine(line[2])) return true;
  }
  return false;
}

// Returns one of legal_moves.
Move choose_move(const Board& board, const std::vector<Move>& legal_moves) {
  static std::mt19937 generator{std::random_device{}()};
  for (const Move move : legal_moves) {
    if (wins_small_board(board, move)) return move;
  }
  return legal_moves[generator() % legal_moves.size()];
}

int main() {
  Board board{};
  Move last_move;
  int count;
  while (std::cin >> last_move.row >> last_move.column >> count) {
    if (last_move.row >= 0) board[last_move.row][last_move.column] = Cell::opponent;
    std::vector<Move> legal_moves(count);
    for (Move& legal : legal_moves) std::cin >> legal.row >> legal.column;
    const Move move = choose_move(board, legal_moves);
    board[move.row][move.column] = Cell::me;
    // Only moves go to stdout, each flushed by std::endl. Print anything else to std::cerr.
    std::cout << move.row << ' ' << move.column << std::endl;
  }
}
