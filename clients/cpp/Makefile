-include local.mk
NINEFOLD ?= ninefold
CXXFLAGS ?= -O3 -Wall -Wextra

# Every .cpp file in this folder is part of the bot.
PROGRAM ?= bot
SOURCES ?= $(wildcard *.cpp)

PROTO := $(if $(wildcard proto/ninefold),proto,../../proto)
PROTOS := $(PROTO)/ninefold/v1/game.proto $(PROTO)/ninefold/v1/play.proto
DIST := $(dir $(PROGRAM))dist
OBJECTS := $(SOURCES:%.cpp=build/%.o)
LIBRARY := build/libninefold.o build/game.pb.o
LINTED ?= $(SOURCES) $(wildcard *.h ninefold/*)

COMPILE = $(CXX) -std=c++17 -pthread -MMD -MP -I. -isystem build/generated $(CPPFLAGS) \
	$(shell pkg-config --cflags grpc++ protobuf)
# $(call need,COMMAND,PACKAGE)
need = command -v $(1) >/dev/null || { echo "$(1) is missing: apt install $(2)" >&2; exit 1; }

.PHONY: run check dist lint clean tools
.DELETE_ON_ERROR:

# The bot's objects come first, so that the linker keeps their optimised copies of templates.
$(PROGRAM): $(OBJECTS) $(LIBRARY)
	$(CXX) $(CXXFLAGS) $(LDFLAGS) -pthread -o $@ $^ $$(pkg-config --libs grpc++ protobuf) $(LDLIBS)

$(OBJECTS): build/%.o: %.cpp build/generated/done Makefile $(wildcard local.mk)
	@mkdir -p $(@D)
	$(COMPILE) $(CXXFLAGS) -c -o $@ $<

# One unoptimised unit, because gRPC's headers are slow to compile.
build/libninefold.o: $(wildcard ninefold/*) build/generated/done
	printf '#include "%s"\n' ninefold/*.cpp ninefold/v1/play.pb.cc ninefold/v1/play.grpc.pb.cc \
	> build/libninefold.cpp
	$(COMPILE) -Wall -Wextra -c -o $@ build/libninefold.cpp

build/game.pb.o: build/generated/done
	$(COMPILE) -c -o $@ build/generated/ninefold/v1/game.pb.cc

build/generated/done: $(PROTOS) | tools
	@mkdir -p $(@D)
	protoc -I$(PROTO) --cpp_out=$(@D) --grpc_out=$(@D) \
	--plugin=protoc-gen-grpc="$$(command -v grpc_cpp_plugin)" $(PROTOS)
	@touch $@

run: $(PROGRAM)
	@if [ -n "$$NINEFOLD_TOKEN" ]; then exec ./$<; \
	else exec $(NINEFOLD) match grpc:./$< house:random --games 10; fi

check: $(PROGRAM)
	$(NINEFOLD) check grpc:./$<

# One executable that needs only the C library, for `ninefold submit`.
dist: $(OBJECTS) $(LIBRARY)
	@mkdir -p $(DIST)
	$(CXX) $(CXXFLAGS) $(LDFLAGS) -pthread -s -static-libstdc++ -static-libgcc \
	-o $(DIST)/$(notdir $(PROGRAM)) $^ -Wl,--gc-sections,-Bstatic,--start-group \
	$(filter-out -lm -lrt -ldl -lpthread,$(shell pkg-config --static --libs grpc++ protobuf)) \
	$(LDLIBS) -Wl,--end-group,-Bdynamic

lint:
	@$(call need,clang-format,clang-format)
	@$(call need,cppcheck,cppcheck)
	clang-format --dry-run --Werror $(LINTED)
	cppcheck --quiet --error-exitcode=1 --std=c++17 --enable=warning,performance,portability \
	-I. $(filter %.cpp,$(LINTED))

clean:
	rm -rf $(PROGRAM) build $(DIST)

tools:
	@$(call need,$(firstword $(CXX)),g++)
	@$(call need,pkg-config,pkg-config)
	@$(call need,protoc,protobuf-compiler)
	@$(call need,grpc_cpp_plugin,protobuf-compiler-grpc)
	@pkg-config --exists grpc++ protobuf || \
	{ echo "grpc++ is missing: apt install libgrpc++-dev libprotobuf-dev" >&2; exit 1; }

-include $(OBJECTS:.o=.d)
