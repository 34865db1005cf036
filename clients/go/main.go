// A Ninefold bot. Edit chooseMove, then `make run`.
package main

import (
	"math/rand/v2"

	"bot/ninefold"
)

// chooseMove answers one turn. With GamesAtOnce above 1, several goroutines call it at once.
//
// turn.Position.GetUltimate() is the board, and turn.TimeMs is the time for this move.
// proto/ninefold/v1/play.proto explains every field.
func chooseMove(turn *ninefold.Turn) ninefold.Choice {
	moves := turn.LegalMoves
	return ninefold.Choice{Move: moves[rand.IntN(len(moves))]}
}

func main() {
	ninefold.Run(chooseMove, ninefold.Options{
		Rules:       []string{"uttt"},
		Version:     "1", // A new label gets a new rating.
		GamesAtOnce: 1,
	})
}
