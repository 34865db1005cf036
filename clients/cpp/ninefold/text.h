// Text on its way to the arena or the terminal.
#pragma once

#include <string>

namespace ninefold {

std::string trimmed(const std::string& text);

// The start of the text, as valid UTF-8. Anything else, or a huge message, would break the stream.
std::string sendable(const std::string& text);

// Prints one line on stderr, without the control characters that an opponent may have put in it.
void report(const std::string& line);

}  // namespace ninefold
