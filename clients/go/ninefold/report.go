package ninefold

import (
	"fmt"
	"os"
	"strings"
	"unicode"

	pb "bot/ninefold/v1"
)

// report prints one line. An opponent's words may be in it, so control characters become spaces.
func report(format string, arguments ...any) {
	line := strings.Map(func(character rune) rune {
		if unicode.In(character, unicode.Cc, unicode.Cf) {
			return ' '
		}
		return character
	}, fmt.Sprintf(format, arguments...))
	fmt.Fprintln(os.Stderr, "ninefold:", line)
}

func reportWelcome(welcome *pb.Welcome) {
	report("playing as %s, version %s", welcome.Version.GetBot(), welcome.Version.GetLabel())
}

func reportFinished(game *pb.GameFinished) {
	reason := strings.ToLower(strings.TrimPrefix(game.Reason.String(), "END_REASON_"))
	details := strings.ReplaceAll(reason, "_", "-")
	if game.Explanation != "" {
		details += ": " + game.Explanation
	}
	report("game %s: %s (%s)", game.GameId, outcome(game), details)
}

func outcome(game *pb.GameFinished) string {
	switch game.Result {
	case pb.GameResult_GAME_RESULT_FIRST, pb.GameResult_GAME_RESULT_SECOND:
		if (game.Result == pb.GameResult_GAME_RESULT_FIRST) == (game.Seat == pb.Seat_SEAT_FIRST) {
			return "won"
		}
		return "lost"
	case pb.GameResult_GAME_RESULT_DRAW:
		return "drawn"
	case pb.GameResult_GAME_RESULT_VOID:
		return "void"
	}
	return "over"
}
