"""What a playing bot is told, as serialised PlayResponses.

Serialised protobuf messages merge when they are joined, so a stream batches them with
`b"".join`, and parts that never change are serialised once.
"""

from collections.abc import Sequence
from functools import lru_cache

from ninefold.rules import LineRules, Move, Position, Result, Seat, UltimatePosition
from ninefold.v1 import game_pb2, play_pb2
from ninefold_server.model.game import GameRecord, GameSetup
from ninefold_server.wire import messages

_BOARD_STATES = {
    None: game_pb2.BOARD_STATE_UNDECIDED,
    Result.FIRST: game_pb2.BOARD_STATE_FIRST,
    Result.SECOND: game_pb2.BOARD_STATE_SECOND,
    Result.DRAW: game_pb2.BOARD_STATE_DRAWN,
}
_SEAT_OF_PLY = (game_pb2.SEAT_FIRST, game_pb2.SEAT_SECOND)
_EMPTY_ULTIMATE = game_pb2.UltimatePosition(
    cells=[game_pb2.SEAT_UNSPECIFIED] * 81, boards=[game_pb2.BOARD_STATE_UNDECIDED] * 9
)
_LENGTH_DELIMITED = 2
_TURNS_TAG = play_pb2.PlayResponse.TURNS_FIELD_NUMBER << 3 | _LENGTH_DELIMITED

_clock = lru_cache(maxsize=256)(messages.clock_to_wire)
_version = lru_cache(maxsize=4096)(messages.version_to_wire)


@lru_cache(maxsize=65536)
def _legal_move(move: Move) -> bytes:
    return play_pb2.Turn(legal_moves=messages.moves_to_wire([move])).SerializeToString()


@lru_cache(maxsize=4096)
def _turn_header(length: int) -> bytes:
    """The tag and varint length that make a serialised Turn an item of PlayResponse.turns."""
    header = bytearray([_TURNS_TAG])
    while length > 0x7F:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*header, length])


class TurnWriter:
    """The turns of one seat in one game. It keeps one message and changes what has moved."""

    def __init__(self, setup: GameSetup, seat: Seat) -> None:
        rules = setup.rules
        self._game_id = setup.id
        self._seat = seat
        self._has_bank = bool(setup.clock.bank_ms)
        self._ply = 0
        self._turn = turn = play_pb2.Turn(
            game_id=setup.id,
            rules=rules.id,
            seat=messages.SEATS[seat],
            other_moves_legal=rules.size is None,
            increment_ms=setup.clock.increment_ms,
        )
        self._last_move = turn.last_move
        if isinstance(rules, LineRules):
            line = turn.position.line
            line.size = rules.size or 0
            line.line_length, line.exact = rules.line_length, rules.exact
            self._stones = (line.first_stones, line.second_stones)
        else:
            self._ultimate = ultimate = turn.position.ultimate
            ultimate.CopyFrom(_EMPTY_ULTIMATE)
            self._cells, self._boards = ultimate.cells, ultimate.boards

    def write(
        self, position: Position, moves: Sequence[Move], time_ms: float, banks_ms: Sequence[float]
    ) -> tuple[str, bytes]:
        """The turn's id, and a PlayResponse that holds it. `moves` only ever grows."""
        turn, ply = self._turn, position.ply
        if type(position) is UltimatePosition:
            for index in range(self._ply, ply):
                row, column = moves[index]
                self._cells[row * 9 + column] = _SEAT_OF_PLY[index & 1]
                board = row // 3 * 3 + column // 3
                if result := position.board_result(board):
                    self._boards[board] = _BOARD_STATES[result]
            if position.forced_board is None:
                self._ultimate.ClearField("forced_board")
            else:
                self._ultimate.forced_board = position.forced_board
        else:
            for index in range(self._ply, ply):
                row, column = moves[index]
                self._stones[index & 1].add(row=row, column=column)
        if ply:
            self._last_move.row, self._last_move.column = moves[ply - 1]
        if self._has_bank:
            turn.bank_ms = int(banks_ms[self._seat])
            turn.opponent_bank_ms = int(banks_ms[1 - self._seat])
        self._ply = turn.ply = ply
        turn.time_ms = int(time_ms)
        # Game ids are random, so a turn id is never used again, not even after a restart.
        turn.turn_id = turn_id = f"{self._game_id}.{ply}"
        body = turn.SerializeToString() + b"".join(map(_legal_move, position.legal_moves()))
        return turn_id, _turn_header(len(body)) + body


def game_started(setup: GameSetup, seat: Seat, moves: Sequence[Move]) -> play_pb2.GameStarted:
    return play_pb2.GameStarted(
        game_id=setup.id,
        rules=setup.rules.id,
        seat=messages.SEATS[seat],
        opponent=_version(setup.versions[1 - seat]),
        clock=_clock(setup.clock),
        moves=messages.moves_to_wire(moves),
        opening_length=len(setup.opening),
        ladder=setup.ladder,
    )


def write_started(setup: GameSetup, seat: Seat) -> bytes:
    started = game_started(setup, seat, setup.opening)
    return play_pb2.PlayResponse(started=[started]).SerializeToString()


def write_finished(record: GameRecord, seat: Seat) -> bytes:
    response = play_pb2.PlayResponse()
    response.finished.add(
        game_id=record.setup.id,
        seat=messages.SEATS[seat],
        result=messages.RESULTS[record.result],
        reason=messages.REASONS[record.reason],
        explanation=record.explanation,
    )
    return response.SerializeToString()


def write_rejection(turn_id: str, explanation: str) -> bytes:
    rejection = play_pb2.Rejection(turn_id=turn_id, explanation=explanation)
    return play_pb2.PlayResponse(rejections=[rejection]).SerializeToString()


def write_ping(ping_id: str) -> bytes:
    return play_pb2.PlayResponse(ping=play_pb2.Ping(id=ping_id)).SerializeToString()
