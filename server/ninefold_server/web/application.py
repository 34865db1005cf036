"""The site's routes."""

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ninefold_server.web.documents import ladder_to_json
from ninefold_server.web.front import Front


def application(front: Front) -> Starlette:
    async def ladders(request: Request) -> Response:
        return JSONResponse([ladder_to_json(front.arena, each) for each in front.arena.ladders])

    return Starlette(routes=[Route("/api/ladders", ladders)])
