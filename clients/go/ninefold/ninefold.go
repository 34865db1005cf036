// Package ninefold lets a function play in a Ninefold arena.
package ninefold

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/signal"
	"syscall"

	pb "bot/ninefold/v1"
)

// Options says what a bot can play, and where.
type Options struct {
	Rules       []string // The rule sets that it can play; "uttt" if empty.
	Ladders     []string // If empty, every ladder with one of those rule sets.
	Version     string   // A new label gets a new rating; "1" if empty.
	GamesAtOnce int      // 1 if 0.
	NoOpenings  bool     // True if it can start only from the empty board.

	Server string // HOST:PORT or unix:PATH; if empty, NINEFOLD_SERVER or 127.0.0.1:9981.
	Token  string // If empty, NINEFOLD_TOKEN.
	TLS    bool   // Use TLS even if NINEFOLD_TLS is not set.
	TLSCA  string // A PEM file to trust, which implies TLS; if empty, NINEFOLD_TLS_CA.
}

// ErrSetting marks a mistake in the server's address, the token or the TLS settings.
var ErrSetting = errors.New("bad setting")

// Run plays until the first Ctrl-C or SIGTERM, finishes its games and exits the process. A second
// signal exits at once.
func Run(bot Bot, options Options) {
	ctx, drain := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	signal.Ignore(syscall.SIGPIPE) // Ctrl-C ends the `tee` in `./bot 2>&1 | tee log` first.
	go func() {
		<-signals
		drain()
		<-signals
		os.Exit(130)
	}()
	err := Play(ctx, bot, options)
	if err == nil {
		os.Exit(0)
	}
	report("%v", err)
	if errors.Is(err, ErrSetting) {
		os.Exit(2)
	}
	os.Exit(1)
}

// Play is Run for a program that handles signals itself. It returns nil when ctx is done and the
// running games have ended, and an error when a setting is bad or the arena refuses the bot.
func Play(ctx context.Context, bot Bot, options Options) error {
	arena, err := findEndpoint(options)
	if err != nil {
		return err
	}
	hello := &pb.Hello{
		Rules:       options.Rules,
		Ladders:     options.Ladders,
		Version:     options.Version,
		InstanceId:  rand.Text(),
		GamesAtOnce: int32(max(options.GamesAtOnce, 1)),
		NoOpenings:  options.NoOpenings,
	}
	if len(hello.Rules) == 0 {
		hello.Rules = []string{"uttt"}
	}
	instance := &instance{
		arena: arena,
		hello: hello,
		games: newGames(bot, int(hello.GamesAtOnce)),
		drain: ctx.Done(),
	}
	return instance.play()
}
