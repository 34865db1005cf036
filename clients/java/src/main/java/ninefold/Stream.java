package ninefold;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import ninefold.v1.PlayRequest;
import ninefold.v1.PlayResponse;
import ninefold.v1.PlayServiceGrpc;

/** One call of Play, on a channel of its own so that gRPC's own back-off never adds to ours. */
final class Stream extends ClientCall.Listener<PlayResponse> implements AutoCloseable {
  private static final long SILENT_HEARTBEATS = 3;

  private final ManagedChannel channel;
  private final ClientCall<PlayRequest, PlayResponse> call;
  private final Consumer<PlayResponse> receiver;
  private long patienceMs;
  private long heardAt;
  private boolean welcomed;
  private Status ending;

  /** The stream is used, and calls the receiver, only on the thread that runs the events. */
  Stream(Endpoint arena, Executor events, Consumer<PlayResponse> receiver) {
    this.receiver = receiver;
    patienceMs = arena.welcomeTimeoutMs();
    channel = arena.connect();
    CallOptions options = CallOptions.DEFAULT.withExecutor(events);
    call = channel.newCall(PlayServiceGrpc.getPlayMethod(), options);
    call.start(this, arena.metadata());
    call.request(Integer.MAX_VALUE);
    heardAt = System.nanoTime();
  }

  @Override
  public void onMessage(PlayResponse message) {
    if (ending != null) {
      return;
    }
    heardAt = System.nanoTime();
    if (message.hasWelcome()) {
      welcomed = true;
      patienceMs = SILENT_HEARTBEATS * message.getWelcome().getHeartbeatMs();
    }
    receiver.accept(message);
  }

  @Override
  public void onClose(Status status, Metadata trailers) {
    end(status);
  }

  void end(Status status) {
    if (ending == null) {
      ending = status;
    }
  }

  /** Returns why the stream ended, or null while it lasts. */
  Status ending() {
    return ending;
  }

  long nanosUntilSilent() {
    long patience = TimeUnit.MILLISECONDS.toNanos(patienceMs);
    return patience > 0 ? patience - (System.nanoTime() - heardAt) : Long.MAX_VALUE;
  }

  boolean isWelcomed() {
    return welcomed;
  }

  /** Returns true if the hello may have reached the arena. */
  boolean isConnected() {
    return welcomed || channel.getState(false) == ConnectivityState.READY;
  }

  void send(PlayRequest request) {
    call.sendMessage(request);
  }

  @Override
  public void close() {
    channel.shutdownNow();
  }
}
