// Hikari.java: runs loads on one HikariCP pool, as hikari.cc asks.
// Arguments: JDBC_URL POOL_SIZE REQUEST_PIPE. A request is "TASK THREADS LENGTH_MS HOLD_MS".

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.io.BufferedReader;
import java.io.FileReader;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;

public class Hikari {
  private static final int ITEM_COUNT = 1000;
  private static HikariDataSource pool;
  private static volatile boolean stop;

  private interface Loop {
    /** Runs until stopped, and returns the number of cycles. */
    long run(int thread) throws Exception;
  }

  private static long borrow(int thread) throws SQLException {
    long count = 0;
    for (; !stop; count++) pool.getConnection().close();
    return count;
  }

  private static long select(int thread) throws SQLException {
    long count = 0;
    for (; !stop; count++) {
      int id = (int) (count % ITEM_COUNT);
      try (Connection connection = pool.getConnection();
          PreparedStatement select =
              connection.prepareStatement("SELECT stock FROM item WHERE id = ?")) {
        select.setInt(1, id);
        try (ResultSet rows = select.executeQuery()) {
          if (!rows.next() || rows.getInt(1) != 3 * id) throw new SQLException("wrong stock");
        }
      }
    }
    return count;
  }

  /** Returns "THREAD WAIT_NS" for each borrow. */
  private static String hold(int threads, long length, long hold) throws Exception {
    StringBuffer all = new StringBuffer();
    repeat(threads, length, thread -> {
      List<Long> waits = new ArrayList<>();
      while (!stop) {
        long start = System.nanoTime();
        try (Connection connection = pool.getConnection()) {
          waits.add(System.nanoTime() - start);
          Thread.sleep(hold);
        }
      }
      for (long wait : waits) all.append(" " + thread + " " + wait);
      return waits.size();
    });
    return all.toString();
  }

  /** Returns cycles a second, measured as by repeat() in contender.h. */
  private static double repeat(int threads, long length, Loop loop) throws Exception {
    stop = false;
    CountDownLatch ready = new CountDownLatch(threads);
    CountDownLatch go = new CountDownLatch(1);
    List<FutureTask<Long>> counts = new ArrayList<>();
    for (int i = 0; i < threads; i++) {
      int thread = i;
      counts.add(new FutureTask<>(() -> {
        ready.countDown();
        go.await();
        return loop.run(thread);
      }));
      Thread runner = new Thread(counts.get(i));
      runner.setDaemon(true);
      runner.start();
    }
    ready.await();
    long start = System.nanoTime();
    go.countDown();
    Thread.sleep(length);
    stop = true;
    long total = 0;
    for (FutureTask<Long> count : counts) total += count.get();
    return total * 1e9 / (System.nanoTime() - start);
  }

  private static Object answer(String[] request) throws Exception {
    int threads = Integer.parseInt(request[1]);
    long length = Long.parseLong(request[2]);
    return switch (request[0]) {
      case "borrow" -> repeat(threads, length, Hikari::borrow);
      case "select" -> repeat(threads, length, Hikari::select);
      case "hold" -> hold(threads, length, Long.parseLong(request[3]));
      default -> throw new IllegalArgumentException(request[0]);
    };
  }

  public static void main(String[] arguments) throws Exception {
    HikariConfig config = new HikariConfig();
    config.setJdbcUrl(arguments[0]);
    config.setMaximumPoolSize(Integer.parseInt(arguments[1]));
    pool = new HikariDataSource(config);
    List<Connection> all = new ArrayList<>();
    while (all.size() < config.getMaximumPoolSize()) all.add(pool.getConnection());
    for (Connection connection : all) connection.close();
    System.out.println("answer: full");

    try (BufferedReader requests = new BufferedReader(new FileReader(arguments[2]))) {
      for (String line; (line = requests.readLine()) != null; ) {
        System.out.println("answer: " + answer(line.split(" ")));
      }
    }
  }
}
