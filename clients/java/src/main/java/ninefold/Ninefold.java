package ninefold;

import io.grpc.Status;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** Lets a function play in a Ninefold arena. */
public final class Ninefold {
  private Ninefold() {}

  /**
   * Plays until the first Ctrl-C or SIGTERM, finishes its games and exits the process. A second
   * signal exits at once.
   */
  public static void run(Bot bot, Options options) throws InterruptedException {
    // Netty would look for a network card to name its channels after, and warn if there is none.
    System.getProperties().putIfAbsent("io.netty.machineId", "02:00:00:00:00:01");
    // Newer JDKs warn of each use of sun.misc.Unsafe.
    System.getProperties().putIfAbsent("io.netty.noUnsafe", "true");
    Instance instance = new Instance(bot, options.hello.build());
    AtomicBoolean signalled = new AtomicBoolean();
    onSignal(
        () -> {
          if (signalled.getAndSet(true)) {
            Runtime.getRuntime().halt(130);
          }
          instance.drain();
        });
    Endpoint arena;
    try {
      arena = new Endpoint(options);
    } catch (Endpoint.BadSettingException error) {
      Report.line("bad setting: " + error.getMessage());
      System.exit(2);
      return;
    }
    Status ending = instance.play(arena);
    if (!ending.isOk()) {
      Report.line("the arena ended the stream (" + ending.getCode() + "): " + Report.cause(ending));
    }
    System.exit(ending.isOk() ? 0 : 1);
  }

  // A shutdown hook would never see a second signal. sun.misc.Signal is in every JDK, but naming it
  // draws a compiler warning that cannot be suppressed.
  private static void onSignal(Runnable action) {
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
      InvocationHandler invocation =
          (proxy, method, arguments) -> {
            action.run();
            return null;
          };
      Object handler = Proxy.newProxyInstance(null, new Class<?>[] {handlerType}, invocation);
      for (String name : List.of("INT", "TERM")) {
        Object which = signal.getConstructor(String.class).newInstance(name);
        signal.getMethod("handle", signal, handlerType).invoke(null, which, handler);
      }
    } catch (ReflectiveOperationException error) {
      Report.line("this Java cannot catch signals, so Ctrl-C will leave at once: " + error);
    }
  }
}
