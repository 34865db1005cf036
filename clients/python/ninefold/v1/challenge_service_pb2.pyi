from ninefold.v1 import game_pb2 as _game_pb2
from ninefold.v1 import game_service_pb2 as _game_service_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Sprt(_message.Message):
    __slots__ = ("elo0", "elo1")
    ELO0_FIELD_NUMBER: _ClassVar[int]
    ELO1_FIELD_NUMBER: _ClassVar[int]
    elo0: float
    elo1: float
    def __init__(self, elo0: _Optional[float] = ..., elo1: _Optional[float] = ...) -> None: ...

class ChallengeRequest(_message.Message):
    __slots__ = ("bot", "opponent", "ladder", "games", "sprt", "competition")
    BOT_FIELD_NUMBER: _ClassVar[int]
    OPPONENT_FIELD_NUMBER: _ClassVar[int]
    LADDER_FIELD_NUMBER: _ClassVar[int]
    GAMES_FIELD_NUMBER: _ClassVar[int]
    SPRT_FIELD_NUMBER: _ClassVar[int]
    COMPETITION_FIELD_NUMBER: _ClassVar[int]
    bot: str
    opponent: str
    ladder: str
    games: int
    sprt: Sprt
    competition: str
    def __init__(self, bot: _Optional[str] = ..., opponent: _Optional[str] = ..., ladder: _Optional[str] = ..., games: _Optional[int] = ..., sprt: _Optional[_Union[Sprt, _Mapping]] = ..., competition: _Optional[str] = ...) -> None: ...

class ChallengeResponse(_message.Message):
    __slots__ = ("challenger", "opponent", "game", "score")
    CHALLENGER_FIELD_NUMBER: _ClassVar[int]
    OPPONENT_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    challenger: _game_pb2.BotVersion
    opponent: _game_pb2.BotVersion
    game: _game_service_pb2.GameRecord
    score: ChallengeScore
    def __init__(self, challenger: _Optional[_Union[_game_pb2.BotVersion, _Mapping]] = ..., opponent: _Optional[_Union[_game_pb2.BotVersion, _Mapping]] = ..., game: _Optional[_Union[_game_service_pb2.GameRecord, _Mapping]] = ..., score: _Optional[_Union[ChallengeScore, _Mapping]] = ...) -> None: ...

class ChallengeScore(_message.Message):
    __slots__ = ("wins", "draws", "losses", "repeats", "elo", "low", "high", "los", "llr", "decision", "verdict")
    WINS_FIELD_NUMBER: _ClassVar[int]
    DRAWS_FIELD_NUMBER: _ClassVar[int]
    LOSSES_FIELD_NUMBER: _ClassVar[int]
    REPEATS_FIELD_NUMBER: _ClassVar[int]
    ELO_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    LOS_FIELD_NUMBER: _ClassVar[int]
    LLR_FIELD_NUMBER: _ClassVar[int]
    DECISION_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    wins: int
    draws: int
    losses: int
    repeats: int
    elo: float
    low: float
    high: float
    los: float
    llr: float
    decision: str
    verdict: str
    def __init__(self, wins: _Optional[int] = ..., draws: _Optional[int] = ..., losses: _Optional[int] = ..., repeats: _Optional[int] = ..., elo: _Optional[float] = ..., low: _Optional[float] = ..., high: _Optional[float] = ..., los: _Optional[float] = ..., llr: _Optional[float] = ..., decision: _Optional[str] = ..., verdict: _Optional[str] = ...) -> None: ...
