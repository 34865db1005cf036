# The boss is built by the starter's Makefile, from other sources.
SOURCES := $(wildcard *.cpp)
# cppcheck would take many minutes over the weights.
LINTED := $(filter-out weights.cpp,$(SOURCES)) $(wildcard *.h train/*)
STARTER = $(MAKE) -C .. PROGRAM=boss/boss CXXFLAGS="-O3 -fno-math-errno -Wall -Wextra" \
	SOURCES="$(addprefix boss/,$(SOURCES))" LINTED="$(addprefix boss/,$(LINTED))"

.PHONY: boss run check dist lint clean plain-weights bold-weights

boss:
	+$(STARTER)

run check dist lint clean:
	+$(STARTER) $@

# Each trains a network, at about a second a round. A new plain one needs a new bold one.
plain-weights: ROUNDS ?= 250
bold-weights: ROUNDS ?= 130
plain-weights bold-weights: %-weights:
	mkdir -p ../build
	$(CXX) -std=c++17 -O3 -march=native -ffast-math -Wall -Wextra -I.. -o ../build/train \
	train/train.cpp network.cpp search.cpp weights.cpp
	../build/train $* $(ROUNDS) > ../build/weights.inc
	mv ../build/weights.inc $*_weights.inc
