#include "ninefold/games.h"

#include <algorithm>
#include <cstring>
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
  if (!v1::EndReason_IsValid(end.reason())) return end.explanation();
  std::string cause = lower_case(EndReason_Name(end.reason()).substr(std::strlen("END_REASON_")));
  std::replace(cause.begin(), cause.end(), '_', '-');
  return end.explanation().empty() ? cause : cause + ": " + end.explanation();
}

}  // namespace

void Games::resume(const v1::Welcome& welcome) {
  auto known = std::exchange(games_, {});
  for (const auto& game : welcome.running()) {
    games_.insert(known.extract(game.game_id()));
    start(game);
  }
  for (const auto& over : known) {
    report("game " + over.first + " ended while there was no stream");
  }
}

void Games::start(const v1::GameStarted& game) { games_.try_emplace(game.game_id()); }

void Games::finish(const v1::GameFinished& end) {
  report("game " + end.game_id() + ": " + outcome_of(end) + " (" + cause_of(end) + ")");
  games_.erase(end.game_id());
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
