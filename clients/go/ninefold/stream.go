package ninefold

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"google.golang.org/grpc"

	pb "bot/ninefold/v1"
)

const (
	silentHeartbeats = 3
	never            = time.Duration(math.MaxInt64)
)

var errSilence = errors.New("the arena is silent")

// stream is one call of Play. Each has a connection of its own, so that gRPC's own back-off never
// adds to ours.
type stream struct {
	opened   chan struct{}
	messages chan *pb.PlayResponse
	ended    chan error
	ready    bool // Set by whoever receives from opened; until then send does nothing.

	connection *grpc.ClientConn
	call       pb.PlayService_PlayClient
	cancel     context.CancelCauseFunc
}

func openStream(arena *endpoint) (*stream, error) {
	connection, err := arena.connect()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(arena.authorise(context.Background()))
	s := &stream{
		opened:     make(chan struct{}, 1),
		messages:   make(chan *pb.PlayResponse),
		ended:      make(chan error, 1),
		connection: connection,
		cancel:     cancel,
	}
	go func() {
		err := s.read(ctx, arena.welcomeTimeout())
		s.ended <- cmp.Or(context.Cause(ctx), err)
	}()
	return s, nil
}

// read gives up after a silence as long as patience, unless that is 0.
func (s *stream) read(ctx context.Context, patience time.Duration) (err error) {
	silence := time.AfterFunc(cmp.Or(patience, never), func() { s.cancel(errSilence) })
	defer silence.Stop()
	if s.call, err = pb.NewPlayServiceClient(s.connection).Play(ctx); err != nil {
		return err
	}
	s.opened <- struct{}{}
	for {
		message, err := s.call.Recv()
		if err != nil {
			return err
		}
		if welcome := message.Welcome; welcome != nil {
			patience = silentHeartbeats * time.Duration(welcome.HeartbeatMs) * time.Millisecond
		}
		silence.Reset(cmp.Or(patience, never))
		select {
		case s.messages <- message:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *stream) send(request *pb.PlayRequest) {
	empty := request.Hello == nil && request.Replies == nil && !request.Drain && request.Pong == nil
	if s.ready && !empty {
		_ = s.call.Send(request) // A failure ends the stream, and Recv then gives the cause.
	}
}

func (s *stream) close() {
	s.cancel(nil)
	_ = s.connection.Close()
}
