from ninefold.v1 import game_pb2 as _game_pb2
from ninefold.v1 import game_service_pb2 as _game_service_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class WatchGamesRequest(_message.Message):
    __slots__ = ("ladder", "bot", "game_id")
    LADDER_FIELD_NUMBER: _ClassVar[int]
    BOT_FIELD_NUMBER: _ClassVar[int]
    GAME_ID_FIELD_NUMBER: _ClassVar[int]
    ladder: str
    bot: str
    game_id: str
    def __init__(self, ladder: _Optional[str] = ..., bot: _Optional[str] = ..., game_id: _Optional[str] = ...) -> None: ...

class WatchGamesResponse(_message.Message):
    __slots__ = ("progress", "finished")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    progress: _containers.RepeatedCompositeFieldContainer[GameProgress]
    finished: _containers.RepeatedCompositeFieldContainer[_game_service_pb2.GameRecord]
    def __init__(self, progress: _Optional[_Iterable[_Union[GameProgress, _Mapping]]] = ..., finished: _Optional[_Iterable[_Union[_game_service_pb2.GameRecord, _Mapping]]] = ...) -> None: ...

class GameProgress(_message.Message):
    __slots__ = ("game_id", "ladder", "rules", "first", "second", "ply", "moves")
    GAME_ID_FIELD_NUMBER: _ClassVar[int]
    LADDER_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    PLY_FIELD_NUMBER: _ClassVar[int]
    MOVES_FIELD_NUMBER: _ClassVar[int]
    game_id: str
    ladder: str
    rules: str
    first: _game_pb2.BotVersion
    second: _game_pb2.BotVersion
    ply: int
    moves: _containers.RepeatedCompositeFieldContainer[_game_pb2.Move]
    def __init__(self, game_id: _Optional[str] = ..., ladder: _Optional[str] = ..., rules: _Optional[str] = ..., first: _Optional[_Union[_game_pb2.BotVersion, _Mapping]] = ..., second: _Optional[_Union[_game_pb2.BotVersion, _Mapping]] = ..., ply: _Optional[int] = ..., moves: _Optional[_Iterable[_Union[_game_pb2.Move, _Mapping]]] = ...) -> None: ...
