-include local.mk
NINEFOLD ?= ninefold
CARGO ?= cargo

# ninefold/build.rs reads ./proto if there is one, and ../../proto otherwise.
BUILD = --release --target-dir target

.PHONY: bot run check dist lint clean tools

# Cargo knows what has changed. The rename lets a running bot play on.
bot: tools
	$(CARGO) build $(BUILD)
	@cmp -s target/release/bot bot || { cp target/release/bot target/bot && mv -f target/bot bot; }

run: bot
	@if [ -n "$$NINEFOLD_TOKEN" ]; then exec ./bot; \
	else exec $(NINEFOLD) match grpc:./bot house:random --games 10; fi

check: bot
	$(NINEFOLD) check grpc:./bot

# One static executable, for `ninefold submit`.
dist: tools
	$(CARGO) rustc $(BUILD) --bin bot -- -C target-feature=+crt-static -C strip=symbols
	mkdir -p dist
	cp -f target/release/bot dist/bot

lint: tools
	@$(CARGO) fmt --version >/dev/null 2>&1 && $(CARGO) clippy --version >/dev/null 2>&1 || \
	{ echo "rustfmt or clippy is missing: rustup component add rustfmt clippy" >&2; exit 1; }
	$(CARGO) fmt --all --check
	$(CARGO) clippy $(BUILD) --workspace -- --deny warnings

clean:
	rm -rf bot dist target

tools:
	@command -v $(CARGO) >/dev/null || \
	{ echo "cargo is missing: install Rust 1.88 or newer with rustup" >&2; exit 1; }
	@command -v $(CC) >/dev/null || \
	{ echo "$(CC), which Rust links with, is missing: apt install gcc libc6-dev" >&2; exit 1; }
