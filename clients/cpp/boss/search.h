// Monte Carlo tree search with a solver. The network's values are also backed up by minimax.
#pragma once

#include <chrono>
#include <vector>

#include "boss/block.h"
#include "boss/network.h"
#include "boss/playout.h"

namespace boss {

using Clock = std::chrono::steady_clock;

struct Limits {
  Clock::time_point deadline = Clock::time_point::max();
  int64_t playouts = INT64_MAX;
};

// What a search found. Values are from -1 to 1, for the seat to move, with its contempt.
struct Finding {
  Move move;
  float value;
  bool solved;       // The value is 1 for a win, -1 for a loss, and between them for a draw.
  int64_t playouts;  // Each is one game played to its end.
  int64_t reused;    // The visits that the position had from earlier searches.
};

struct Style {
  float exploration = 0.17f;
  float playout_share = 0.15f;  // Of a new leaf's value; the rest is the network's.
  float minimax_share = 0.4f;   // Of a node's value; the rest is the mean of its leaves.
  float contempt = 0;  // Under uttt, what a draw costs the seat that thinks, and gains the other.
};

// Values are for the seat that played the move.
struct Node {
  static constexpr int kWin = INT16_MAX;

  uint16_t appeal;  // Its value and its doubt, scaled for a quick choice. Both are 0 once solved.
  uint16_t doubt;
  float mean;
  uint32_t visits;
  uint32_t first_child;
  int16_t minimax;  // Only a solved node has kWin or -kWin, and only a sure draw is even.
  Move move;
  uint8_t child_count : 7;
  uint8_t solved : 1;
};

class Search {
 public:
  // Takes all its memory now, so that no move waits for it.
  // The bold network must be the one for the style's contempt.
  Search(const Network& plain, const Network& bold, size_t memory_bytes, Style style = {});

  // Searches a game that is not over, until a limit, a proof or the end of its memory. It keeps
  // what it knows of a position that is the last one, or two moves after it.
  Finding think(const Board& position, const Limits& limits);

  void forget() { used_ = 0; }

  // Calls visit(position, value for the seat to move) for the well-searched part of the tree.
  template <typename Visit>
  void harvest(uint32_t least_visits, Visit visit) const {
    std::vector<std::pair<const Node*, Board>> rest = {{&nodes_[root_], position_}};
    while (!rest.empty()) {
      const auto [node, position] = rest.back();
      rest.pop_back();
      visit(position, -value_of(*node));
      for (int i = 0; i < node->child_count; ++i) {
        const Node& child = nodes_[node->first_child + i];
        if (child.visits < least_visits) continue;
        rest.emplace_back(&child, position);
        rest.back().second.play(child.move);
      }
    }
  }

 private:
  void move_root(const Board& position, const Limits& limits);
  const Node* find(const Node& node, const Board& here, const Board& wanted, int depth) const;
  void grow();
  Node& select(const Node& parent);
  void expand(Node& node, const Board& position);
  bool review(Node& node, int seat);
  int16_t draw_with_traps(const Node& node) const;
  void rank(Node& node) const;
  const Node& best_child() const;

  float value_of(const Node& node) const {
    const float minimax = node.minimax * (1.0f / Node::kWin);
    return node.solved ? minimax : node.mean + style_.minimax_share * (minimax - node.mean);
  }

  float contempt_of(int seat) const {
    if (position_.rules != kUttt) return 0;
    return seat == position_.seat ? style_.contempt : -style_.contempt;
  }

  const Network &plain_, &bold_;
  const Style style_;
  Block<Node> nodes_;
  uint32_t used_ = 0;
  uint32_t root_ = 0;
  Board position_;
  Random random_{1};
  int64_t playouts_ = 0;
};

}  // namespace boss
