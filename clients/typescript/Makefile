-include local.mk
NINEFOLD ?= ninefold

PROTO_DIR := $(if $(wildcard proto),proto,../../proto)
PROTOS := $(PROTO_DIR)/ninefold/v1/game.proto $(PROTO_DIR)/ninefold/v1/play.proto
GENERATED := src/ninefold/v1/play.ts
INSTALLED := node_modules/.installed
BIN := node_modules/.bin
BUNDLE := $(BIN)/esbuild src/bot.ts --bundle --platform=node --target=node18 --log-level=warning

# Checking and bundling take a moment, so `bot` always does both.
.PHONY: bot run check dist lint format clean tools

bot: $(GENERATED) | tools
	$(BIN)/tsc
	$(BUNDLE) --sourcemap --sources-content=false --outfile=build/bot.js
	@printf '%s\n' '#!/bin/sh' \
		'exec node --enable-source-maps "$$(dirname "$$(readlink -f "$$0")")/build/bot.js" "$$@"' \
		>bot.new && chmod +x bot.new && mv bot.new bot

$(INSTALLED): package.json | tools
	npm install --include=dev --ignore-scripts --no-audit --no-fund
	@touch $@

$(GENERATED): $(PROTOS) buf.gen.yaml $(INSTALLED)
	$(BIN)/buf generate $(PROTO_DIR) $(addprefix --path ,$(PROTOS))
	@touch $@

run: bot
ifdef NINEFOLD_TOKEN
	./bot
else
	$(NINEFOLD) match grpc:./bot house:random --games 10
endif

check: bot
	$(NINEFOLD) check grpc:./bot

dist: bot
	$(BUNDLE) --banner:js='#!/usr/bin/env node' --outfile=dist/bot.js
	@chmod +x dist/bot.js

lint: $(GENERATED)
	$(BIN)/tsc
	$(BIN)/biome check --error-on-warnings

format: $(INSTALLED)
	$(BIN)/biome check --write

clean:
	rm -rf bot build dist node_modules src/ninefold/v1

tools:
	@for tool in node npm; do command -v $$tool >/dev/null || \
		{ echo "$$tool is missing: install Node.js 18 or later, with npm." >&2; exit 1; }; done
