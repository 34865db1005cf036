#include "ninefold/games.h"

#include <utility>

#include "ninefold/text.h"

namespace ninefold {
namespace {

std::string outcome_of(const v1::GameFinished& end) {
  switch (end.result()) {
    case v1::GAME_RESULT_FIRST: return end.seat() == v1::SEAT_FIRST ? "won" : "lost";
    case v1::GAME_RESULT_SECOND: return end.seat() == v1::SEAT_SECOND ? "won" : "lost";
    case v1::GAME_RESULT_DRAW: return "drawn";
    case v1::GAME_RESULT_VOID: return "void";
    default: return "over";
  }
}

std::string cause_of(const v1::GameFinished& end) {
  if (!end.explanation().empty()) return ": " + end.explanation();
  return end.reason() == v1::END_REASON_RESIGNATION ? " by resignation" : "";
}

}  // namespace

void Games::resume(const v1::Welcome& welcome) {
  auto known = std::exchange(games_, {});
  for (const auto& game : welcome.running()) {
    games_.insert(known.extract(game.game_id()));
    start(game);
  }
  for (const auto& over : known) {
    report("game " + over.first + " ended while there was no connection");
  }
}

void Games::start(const v1::GameStarted& game) {
  games_[game.game_id()].opponent = game.opponent().bot();
}

void Games::finish(const v1::GameFinished& end) {
  const std::string& id = end.game_id();
  report("game " + id + " against " + games_[id].opponent + ": " + outcome_of(end) + cause_of(end));
  games_.erase(id);
}

bool Games::open(const Turn& turn, v1::PlayRequest& request) {
  Game& game = games_[turn.game_id()];
  if (game.turn_id == turn.turn_id()) {
    if (game.reply) *request.add_replies() = *game.reply;
    return false;
  }
  game.turn_id = turn.turn_id();
  game.reply.reset();
  return true;
}

bool Games::is_open(const Turn& turn) const {
  const auto game = games_.find(turn.game_id());
  return game != games_.end() && game->second.turn_id == turn.turn_id();
}

void Games::remember(const std::string& game_id, const v1::Reply& reply) {
  const auto game = games_.find(game_id);
  if (game != games_.end() && game->second.turn_id == reply.turn_id()) game->second.reply = reply;
}

}  // namespace ninefold
