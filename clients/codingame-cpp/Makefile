-include local.mk
NINEFOLD ?= ninefold
RULES ?= uttt-codingame
CXXFLAGS ?= -O2
LANGUAGE_FLAGS := -std=c++17 -pthread -Wall -Wextra

.PHONY: run check dist lint clean

bot: bot.cpp
	$(CXX) $(LANGUAGE_FLAGS) $(CXXFLAGS) -o bot bot.cpp

run: bot
ifdef NINEFOLD_TOKEN
	$(NINEFOLD) connect codingame:./bot --rules $(RULES)
else
	$(NINEFOLD) match codingame:./bot house:random --rules $(RULES) --games 10
endif

check: bot
	$(NINEFOLD) check codingame:./bot --rules $(RULES)

dist:
	mkdir -p dist
	cp bot.cpp dist/

lint:
	$(CXX) $(LANGUAGE_FLAGS) -Wpedantic -Wshadow -Werror -fsyntax-only bot.cpp

clean:
	rm -rf bot dist
