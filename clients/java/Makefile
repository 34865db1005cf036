-include local.mk
NINEFOLD ?= ninefold

PROTO_DIR := $(if $(wildcard proto),proto,../../proto)
PROTOS := $(PROTO_DIR)/ninefold/v1/game.proto $(PROTO_DIR)/ninefold/v1/play.proto
# With the folders, whose times change when a file is deleted.
SOURCES := $(shell find src ! -name '* *' ! -name '.*')
# Maven is short-lived, and starts sooner without the optimising compiler.
MVN := MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC $$MAVEN_OPTS" \
	mvn --batch-mode --no-transfer-progress -Dproto.dir=$(PROTO_DIR)

.PHONY: run check dist lint clean tools
.DELETE_ON_ERROR:

bot: target/bot.jar
	@printf '%s\n' '#!/bin/sh' \
		'exec "$${JAVA_HOME:+$$JAVA_HOME/bin/}java" -XX:+UseSerialGC \' \
		'  -jar "$$(dirname "$$(readlink -f "$$0")")/target/bot.jar" "$$@"' \
		>bot.new && chmod +x bot.new && mv bot.new bot

# The old jar goes first, or the shade plugin would pack its classes into the new one.
target/bot.jar: pom.xml $(SOURCES) $(PROTOS) | tools
	@rm -f $@
	@test -d target || echo "The first build downloads gRPC, which may take a few minutes."
	$(MVN) --quiet package

run: bot
ifdef NINEFOLD_TOKEN
	./bot
else
	$(NINEFOLD) match grpc:./bot house:random --games 10
endif

check: bot
	$(NINEFOLD) check grpc:./bot

dist: target/bot.jar
	mkdir -p dist
	cp target/bot.jar dist/bot.jar

# Only a fresh compilation shows the compiler's warnings.
lint: | tools
	@rm -rf target/lint
	$(MVN) -Plint checkstyle:check compile

clean:
	rm -rf bot dist target

tools:
	@command -v "$${JAVA_HOME:+$$JAVA_HOME/bin/}javac" >/dev/null || \
		{ echo "javac is missing: install a JDK, 17 or later." >&2; exit 1; }
	@command -v mvn >/dev/null || { echo "mvn is missing: install Maven 3.8 or later." >&2; exit 1; }
