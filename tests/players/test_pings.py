from ninefold_server.players.grpc.stream import Pings


def test_the_round_trip_is_the_shortest_of_the_recent_ones():
    pings = Pings()
    for ms in 30, 10, 50:
        pings.answer(pings.send(1000), 1000 + ms)
    assert pings.round_trip_ms == 10
    for _ in range(8):
        pings.answer(pings.send(2000), 2040)
    assert pings.round_trip_ms == 40


def test_a_made_up_or_repeated_pong_earns_nothing():
    pings = Pings()
    ping = pings.send(0)
    pings.answer("guess", 500)
    assert pings.round_trip_ms == 0
    pings.answer(ping, 5)
    for _ in range(10):
        pings.answer(ping, 900)
    assert pings.round_trip_ms == 5


def test_only_a_bot_that_has_answered_can_fall_behind():
    pings = Pings()
    sent = [pings.send(0) for _ in range(3)]
    assert pings.behind == 0
    pings.answer(sent[0], 1)
    assert pings.behind == 2
    pings.answer(sent[2], 1)
    assert pings.behind == 0
