// What the other threads tell the instance.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "ninefold/ninefold.h"

namespace ninefold {

using Clock = std::chrono::steady_clock;

// There is a new stream.
struct Opened {};
// The stream broke, or could not be opened. Another will be tried.
struct Lost {};
// The stream ended for good.
struct Ended {
  int exit_code;
};
struct Answered {
  std::string game_id;
  v1::Reply reply;
};
struct Interrupted {};

using Event = std::variant<Opened, v1::PlayResponse, Lost, Ended, Answered, Interrupted>;

class Inbox {
 public:
  void push(Event event) {
    const std::lock_guard lock(mutex_);
    events_.push_back(std::move(event));
    filled_.notify_one();
  }

  // Every event so far; none if the deadline comes first.
  std::vector<Event> take(Clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    filled_.wait_until(lock, deadline, [this] { return !events_.empty(); });
    return std::exchange(events_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable filled_;
  std::vector<Event> events_;
};

}  // namespace ninefold
