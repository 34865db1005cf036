"""A bot on the SDK, which uses numpy."""

import numpy

import ninefold


def nearest_the_centre(turn):
    distances = numpy.abs(numpy.array(turn.legal_moves) - 4).sum(axis=1)
    return turn.legal_moves[int(distances.argmin())]


ninefold.run(nearest_the_centre, rules="uttt")
