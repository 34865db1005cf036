package ninefold

import (
	"maps"
	"slices"

	pb "bot/ninefold/v1"
)

// latestTurn is kept until its game's next turn, because only that proves that the reply arrived.
type latestTurn struct {
	id    string
	reply *pb.Reply // Nil until the bot has answered.
}

type thought struct {
	gameID string
	reply  *pb.Reply
}

// games holds what outlives a stream. One goroutine uses it; the bot thinks in others.
type games struct {
	bot      Bot
	running  map[string]latestTurn
	waiting  []*Turn
	thinking int
	thoughts chan thought // Its capacity is how many turns the bot may think about at once.
}

func newGames(bot Bot, atOnce int) *games {
	return &games{bot: bot, running: map[string]latestTurn{}, thoughts: make(chan thought, atOnce)}
}

// update takes in a message, and returns the replies that it asks for again.
func (g *games) update(message *pb.PlayResponse) (again []*pb.Reply) {
	if message.Welcome != nil {
		known := maps.Clone(g.running)
		clear(g.running)
		for _, game := range message.Welcome.Running {
			g.running[game.GameId] = known[game.GameId]
		}
	}
	for _, game := range message.Started {
		g.running[game.GameId] = latestTurn{}
	}
	for _, turn := range message.Turns {
		if latest := g.running[turn.GameId]; latest.id != turn.TurnId {
			g.running[turn.GameId] = latestTurn{id: turn.TurnId}
			g.waiting = append(g.waiting, turn)
		} else if latest.reply != nil {
			again = append(again, latest.reply)
		}
	}
	for _, game := range message.Finished {
		delete(g.running, game.GameId)
		reportFinished(game)
	}
	g.waiting = slices.DeleteFunc(g.waiting, func(turn *Turn) bool {
		return g.running[turn.GameId].id != turn.TurnId
	})
	g.think()
	return again
}

// collect takes in a thought and any others that are ready, and returns their replies.
func (g *games) collect(first thought) (replies []*pb.Reply) {
	ready := []thought{first}
	for len(g.thoughts) > 0 {
		ready = append(ready, <-g.thoughts)
	}
	for _, done := range ready {
		if id := done.reply.TurnId; g.running[done.gameID].id == id {
			g.running[done.gameID] = latestTurn{id, done.reply}
		}
		replies = append(replies, done.reply)
	}
	g.thinking -= len(ready)
	g.think()
	return replies
}

func (g *games) think() {
	for ; len(g.waiting) > 0 && g.thinking < cap(g.thoughts); g.thinking++ {
		turn, gameID := g.waiting[0], g.waiting[0].GameId
		g.waiting = g.waiting[1:]
		go func() { g.thoughts <- thought{gameID, g.bot.answer(turn)} }()
	}
}
