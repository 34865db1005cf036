#include "boss/search.h"

namespace boss {
namespace {

constexpr int kMostMoves = 81;
constexpr int kNodesEachPlayout = 9, kPlayoutsEachMs = 1000;  // Generous guesses.
constexpr float kOversightVisits = 300;  // A loss that took this many to prove weighs half a draw.
// Small, or the search would give up real chances for traps that most opponents see.
constexpr float kTrapShare = 0.05f;
constexpr uint32_t kTabledVisits = 2048;
constexpr uint32_t kScoreOne = 32000, kExplorationOne = 4096;

float doubt_formula(uint32_t visits) { return 1 / std::sqrt(visits + 1.0f); }
float curiosity_formula(uint32_t visits) { return std::sqrt(std::log(visits + 1.0f)); }

template <float (*formula)(uint32_t)>
struct Tabled {
  Tabled() {
    for (uint32_t visits = 0; visits < kTabledVisits; ++visits) table[visits] = formula(visits);
  }
  float operator()(uint32_t visits) const {
    return visits < kTabledVisits ? table[visits] : formula(visits);
  }
  float table[kTabledVisits];
};
const Tabled<doubt_formula> doubt;
const Tabled<curiosity_formula> curiosity;

int16_t sure_draw(float value) { return 2 * static_cast<int>(value * (Node::kWin / 2 - 2)); }
bool is_sure_draw(int16_t minimax) { return minimax % 2 == 0; }

}  // namespace

Search::Search(const Network& plain, const Network& bold, size_t memory_bytes, Style style)
    : plain_(plain), bold_(bold), style_(style), nodes_(memory_bytes / sizeof(Node)) {}

Finding Search::think(const Board& position, const Limits& limits) {
  move_root(position, limits);
  const Node& root = nodes_[root_];
  const int64_t reused = root.visits;
  playouts_ = 0;
  for (int round = 0; !root.solved && used_ + kMostMoves <= nodes_.size(); ++round) {
    const bool late = round % 32 == 31 && Clock::now() >= limits.deadline;
    if (late || playouts_ >= limits.playouts) break;
    grow();
  }
  const Node& best = best_child();
  return {best.move, value_of(best), root.solved != 0, playouts_, reused};
}

// Nodes are never freed one by one, which would cost time on the clock. When too little room is
// left for this search, the whole tree goes.
void Search::move_root(const Board& position, const Limits& limits) {
  const double ms =
      std::chrono::duration<double, std::milli>(limits.deadline - Clock::now()).count();
  const double wanted = kNodesEachPlayout * std::min<double>(limits.playouts, ms * kPlayoutsEachMs);
  const double room = nodes_.size() - used_;
  const bool fits =
      used_ > 0 && room > kMostMoves && room >= std::min(wanted, 0.75 * nodes_.size());
  // Values hold the contempt of one seat.
  const bool keep = fits && position.seat == position_.seat;
  if (const Node* known = keep ? find(nodes_[root_], position_, position, 2) : nullptr) {
    root_ = known - &nodes_[0];
  } else {
    nodes_[root_ = 0] = {};
    used_ = 1;
  }
  position_ = position;
  if (nodes_[root_].child_count == 0) expand(nodes_[root_], position);
}

const Node* Search::find(const Node& node, const Board& here, const Board& wanted,
                         int depth) const {
  if (here == wanted) return &node;
  for (int i = 0; depth > 0 && i < node.child_count; ++i) {
    const Node& child = nodes_[node.first_child + i];
    Board next = here;
    next.play(child.move);
    if (const Node* found = find(child, next, wanted, depth - 1)) return found;
  }
  return nullptr;
}

// Walks down to a leaf, gives it children, plays a game from it, and tells its ancestors.
void Search::grow() {
  Node* path[kMostMoves + 1];
  int depth = 0;
  Board position = position_;
  Node* leaf = path[0] = &nodes_[root_];
  while (leaf->child_count > 0) {
    leaf = path[++depth] = &select(*leaf);
    position.play(leaf->move);
  }
  expand(*leaf, position);

  float value = leaf->minimax * (1.0f / Node::kWin);
  if (!leaf->solved) {
    const float share = style_.playout_share;
    if (share > 0) {
      const int result = play_out(position, random_);
      value += share * ((result ? -result : contempt_of(position.seat)) - value);
    }
    ++playouts_;
  }
  for (bool changed = true; depth >= 0; --depth, value = -value) {
    Node& node = *path[depth];
    if (changed && &node != leaf) changed = review(node, position_.seat ^ (depth & 1));
    // Solved moves are never walked into, so a sure draw must speak up here.
    if (is_sure_draw(node.minimax)) value = std::min(value, node.minimax * (1.0f / Node::kWin));
    ++node.visits;
    node.mean += (value - node.mean) / (node.visits + 1);
    rank(node);
  }
}

// The most promising unsolved child of an unsolved node.
Node& Search::select(const Node& parent) {
  Node* children = &nodes_[parent.first_child];
  const uint32_t exploration = kExplorationOne * style_.exploration * curiosity(parent.visits);
  // The score's high bits and the index in one number, so that the loop has no branch.
  uint32_t best = 0;
  for (int i = 0; i < parent.child_count; ++i) {
    const uint32_t score = children[i].appeal * kExplorationOne + children[i].doubt * exploration;
    best = std::max(best, (score & ~127u) | i);
  }
  return children[best & 127];
}

void Search::expand(Node& node, const Board& position) {
  const Moves moves(position);
  float values[kMostMoves];
  const float contempt = contempt_of(position.seat);
  if (contempt == 0) {
    plain_.judge(position, moves, position.rules, values);
  } else {
    bold_.judge(position, moves, contempt > 0 ? kSeeksDraws : kShunsDraws, values);
  }
  node.first_child = used_;
  node.child_count = moves.size();
  for (int i = 0; i < moves.size(); ++i) {
    const int16_t minimax = static_cast<int>(values[i] * (Node::kWin - 4)) | 1;
    const uint16_t appeal = (values[i] + 1) * kScoreOne + 1;
    nodes_[used_++] = {appeal, kScoreOne, values[i], 0, 0, minimax, moves[i], 0, false};
  }
  // No game ends, now or on the next move, until a seat is one board from a line or few are open.
  const Mask completing = kMasks.completing[position.won[0]] | kMasks.completing[position.won[1]];
  const bool dead = kMasks.count[position.closed] >= 3 && position.is_dead();
  if (dead || completing & ~position.closed || kMasks.count[position.closed] == 8) {
    for (int i = 0; i < moves.size(); ++i) {
      Board next = position;
      next.play(moves[i]);
      const bool loses = !next.is_over() && next.deciding_boards();
      if (!dead && !loses && !next.is_over()) continue;
      Node& child = nodes_[node.first_child + i];
      const int result = loses ? -1 : dead ? 0 : next.result();
      child.minimax = result ? result * Node::kWin : sure_draw(-contempt);
      child.solved = true;
      rank(child);
    }
  }
  review(node, position.seat);
}

// Takes a node's minimax value and proof from its children. False if neither changed.
bool Search::review(Node& node, int seat) {
  const Node* children = &nodes_[node.first_child];
  int best = -Node::kWin;
  bool all_solved = true;
  for (int i = 0; i < node.child_count; ++i) {
    // A move that lets the opponent draw may also let it win, so it is no sure draw.
    const int minimax = children[i].minimax;
    best = std::max(best, children[i].solved ? minimax : (minimax - 1) | 1);
    all_solved &= children[i].solved;
  }
  const bool changed = node.minimax != -best;
  node.minimax = -best;
  node.solved = all_solved || best == Node::kWin;
  if (all_solved && is_sure_draw(best) && contempt_of(seat) < 0)
    node.minimax = draw_with_traps(node);
  return changed || node.solved;
}

// What a proven draw is worth if the opponent, who is to move, can go wrong. It leans towards
// the mean of its moves, in which a losing one counts for more the harder it was to refute.
int16_t Search::draw_with_traps(const Node& node) const {
  float sum = 0, weights = 0;
  for (int i = 0; i < node.child_count; ++i) {
    const Node& reply = nodes_[node.first_child + i];
    const float weight =
        is_sure_draw(reply.minimax) ? 1 : reply.visits / (reply.visits + kOversightVisits);
    sum -= weight * value_of(reply);
    weights += weight;
  }
  const float draw = -contempt_of(position_.seat);
  return sure_draw(draw + kTrapShare * (sum / weights - draw));
}

void Search::rank(Node& node) const {
  node.appeal = node.solved ? 0 : (value_of(node) + 1) * kScoreOne + 1;
  node.doubt = node.solved ? 0 : doubt(node.visits) * kScoreOne;
}

const Node& Search::best_child() const {
  const Node& root = nodes_[root_];
  // A value is trusted less the fewer visits it has. Of equal proofs, the one that took the most
  // work gives the opponent the most room for a mistake.
  const auto merit = [&](const Node& child) {
    const float proof = value_of(child) * (is_sure_draw(child.minimax) ? 1 : 4);
    return std::pair(child.solved ? proof : value_of(child) - doubt(child.visits), child.visits);
  };
  const Node* children = &nodes_[root.first_child];
  return *std::max_element(children, children + root.child_count,
                           [&](const Node& a, const Node& b) { return merit(a) < merit(b); });
}

}  // namespace boss
