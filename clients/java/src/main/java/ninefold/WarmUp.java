package ninefold;

import io.grpc.MethodDescriptor;
import java.io.ByteArrayInputStream;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import ninefold.v1.BoardState;
import ninefold.v1.Clock;
import ninefold.v1.GameStarted;
import ninefold.v1.Move;
import ninefold.v1.PlayRequest;
import ninefold.v1.PlayResponse;
import ninefold.v1.PlayServiceGrpc;
import ninefold.v1.Seat;
import ninefold.v1.Turn;

/** Answers a made-up turn before the hello, so that no class is loaded on the clock. */
final class WarmUp {
  private WarmUp() {}

  static void run() throws InterruptedException {
    Turn.Builder turn = Turn.newBuilder().addLegalMoves(Move.newBuilder().setRow(0).setColumn(0));
    turn.getPositionBuilder()
        .getUltimateBuilder()
        .addCells(Seat.SEAT_FIRST)
        .addBoards(BoardState.BOARD_STATE_UNDECIDED);
    PlayResponse.Builder message = PlayResponse.newBuilder().addTurns(turn);
    message.addStarted(GameStarted.newBuilder().setClock(Clock.getDefaultInstance()));
    message.getWelcomeBuilder().getVersionBuilder();
    message.getPingBuilder();

    MethodDescriptor<PlayRequest, PlayResponse> play = PlayServiceGrpc.getPlayMethod();
    BlockingQueue<Runnable> events = new LinkedBlockingQueue<>();
    Games games =
        new Games(
            given -> Choice.play(given.getLegalMoves(0)),
            1,
            events::add,
            reply -> PlayRequest.newBuilder().addReplies(reply).build().toByteArray());
    games.update(play.parseResponse(new ByteArrayInputStream(message.build().toByteArray())));
    events.take().run();
  }
}
