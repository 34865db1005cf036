// The games that the instance is in. They outlive its streams.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "ninefold/ninefold.h"

namespace ninefold {

class Games {
 public:
  bool empty() const { return games_.empty(); }

  // Takes a welcome's list of running games: any other game is over.
  void resume(const v1::Welcome& welcome);
  void start(const v1::GameStarted& game);
  void finish(const v1::GameFinished& end);

  // Whether the turn is new. A repeated one adds its reply to the request, if it has one yet.
  bool open(const Turn& turn, v1::PlayRequest& request);
  bool is_open(const Turn& turn) const;
  void remember(const std::string& game_id, const v1::Reply& reply);

 private:
  struct Game {
    std::optional<std::string> turn_id;
    std::optional<v1::Reply> reply;  // To that turn, kept in case the stream loses it.
  };

  std::map<std::string, Game> games_;
};

}  // namespace ninefold
