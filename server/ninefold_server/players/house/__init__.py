"""The bots that ship with the arena."""

from ninefold_server.players.house.player import HousePlayer
from ninefold_server.players.house.roster import HOUSE_BOTS, HouseBot, house_bot

__all__ = ["HOUSE_BOTS", "HouseBot", "HousePlayer", "house_bot"]
