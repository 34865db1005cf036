// A bot for Ninefold. Make it yours by editing choose_move.

#include <random>

#include "ninefold/ninefold.h"

// Plays a random legal move.
//
// The turn also has the position and the time left: see proto/ninefold/v1/play.proto.
ninefold::Answer choose_move(const ninefold::Turn& turn) {
  thread_local std::mt19937 random{std::random_device{}()};
  std::uniform_int_distribution<int> index(0, turn.legal_moves_size() - 1);
  return turn.legal_moves(index(random));
}

int main() {
  ninefold::Options options;
  options.rules = {"uttt"};
  options.version = "1";  // A new version gets a new rating.
  options.games_at_once = 1;
  return ninefold::run(options, choose_move);
}
