-include local.mk
NINEFOLD ?= ninefold

PROTO_DIR := $(if $(wildcard proto),proto,../../proto)
PROTOS := ninefold/v1/game.proto ninefold/v1/play.proto
GENERATED := ninefold/v1/play_grpc.pb.go

# A static executable, which needs no C compiler to build and no libraries to run.
export CGO_ENABLED ?= 0

# Go knows best what is out of date, so `bot` always asks it.
.PHONY: bot run check dist lint format clean tools

bot: $(GENERATED) | tools
	go build -o bot .

$(GENERATED): $(addprefix $(PROTO_DIR)/,$(PROTOS)) generate/main.go go.mod | tools
	go run ./generate $(PROTO_DIR) $(PROTOS)

run: bot
ifdef NINEFOLD_TOKEN
	./bot
else
	$(NINEFOLD) match grpc:./bot house:random --games 10
endif

check: bot
	$(NINEFOLD) check grpc:./bot

dist: $(GENERATED) | tools
	GOOS=linux GOARCH=$${GOARCH:-amd64} go build -ldflags=-s -o dist/bot .

lint: $(GENERATED) | tools
	@files=$$(gofmt -l .) && test -z "$$files" || { echo "Run 'make format' for: $$files" >&2; exit 1; }
	go vet ./...

format: | tools
	gofmt -w .

clean:
	rm -rf bot dist ninefold/v1

tools:
	@command -v go >/dev/null || { echo "go is missing: install Go 1.24 or later." >&2; exit 1; }
