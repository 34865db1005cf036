# The boss is built by the starter's Makefile, from other sources.
SOURCES := $(wildcard *.cpp)
# cppcheck would take many minutes over the weights.
LINTED := $(filter-out weights.cpp,$(SOURCES)) $(wildcard *.h train/*)
STARTER = $(MAKE) -C .. PROGRAM=boss/boss CXXFLAGS="-O3 -fno-math-errno -Wall -Wextra" \
	SOURCES="$(addprefix boss/,$(SOURCES))" LINTED="$(addprefix boss/,$(LINTED))"
ROUNDS ?= 250

.PHONY: boss run check dist lint clean weights

boss:
	+$(STARTER)

run check dist lint clean:
	+$(STARTER) $@

# Trains a new network, at about a second a round.
weights:
	mkdir -p ../build
	$(CXX) -std=c++17 -O3 -march=native -ffast-math -Wall -Wextra -I.. -o ../build/train \
	train/train.cpp network.cpp search.cpp
	../build/train $(ROUNDS) > ../build/weights.inc
	mv ../build/weights.inc weights.inc
