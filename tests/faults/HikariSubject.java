// HikariSubject.java: HikariCP's side of the conversation that subject.h describes.

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.io.BufferedReader;
import java.io.FileReader;
import java.io.PrintStream;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;

public class HikariSubject {
  private static HikariDataSource pool;
  private static int statementSeconds;

  private interface Task {
    void run(Connection connection) throws Exception;
  }

  private static String open(String[] request) {
    HikariConfig config = new HikariConfig();
    config.setJdbcUrl(request[1]);
    config.setUsername(request[2]);
    config.setPassword(request[3]);
    if (!request[4].equals("0")) config.setMaximumPoolSize(Integer.parseInt(request[4]));
    if (!request[5].equals("0")) config.setMinimumIdle(Integer.parseInt(request[5]));
    if (!request[6].equals("0")) config.setConnectionTimeout(Long.parseLong(request[6]));
    statementSeconds = Integer.parseInt(request[7]) / 1000;
    if (!request[8].equals("0")) config.setValidationTimeout(Long.parseLong(request[8]));
    pool = new HikariDataSource(config);
    return "";
  }

  private static String run(Connection connection, String... statements) throws SQLException {
    String value = "";
    for (String sql : statements) {
      try (Statement statement = connection.createStatement()) {
        statement.setQueryTimeout(statementSeconds);
        if (!statement.execute(sql)) continue;
        ResultSet rows = statement.getResultSet();
        rows.next();
        value = rows.getString(1);
      }
    }
    return value;
  }

  /** Filling is set-up, which a scenario's short timeout is not meant for. */
  private static Connection borrowPatiently() throws SQLException {
    while (true) {
      try {
        return pool.getConnection();
      } catch (SQLTransientConnectionException timeout) {
        System.err.println(timeout.getMessage());
      }
    }
  }

  /** Starts them together, each with a borrow, and returns the microseconds until all ended. */
  private static long onThreads(int count, Task task) throws Exception {
    CountDownLatch ready = new CountDownLatch(count);
    CountDownLatch go = new CountDownLatch(1);
    List<FutureTask<Long>> ends = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      ends.add(new FutureTask<>(() -> {
        ready.countDown();
        go.await();
        try (Connection connection = borrowPatiently()) {
          task.run(connection);
        }
        return System.nanoTime();
      }));
      new Thread(ends.get(i)).start();
    }
    ready.await();
    long start = System.nanoTime();
    go.countDown();
    long last = start;
    for (FutureTask<Long> end : ends) last = Math.max(last, end.get());
    return (last - start) / 1000;
  }

  private static Object answer(String[] request) throws Exception {
    if (request[0].equals("open")) return open(request);
    if (request[0].equals("run")) {
      try (Connection connection = pool.getConnection()) {
        return run(connection, Arrays.copyOfRange(request, 1, request.length));
      }
    }
    int count = Integer.parseInt(request[1]);
    if (request[0].equals("burst")) {
      return onThreads(count, connection -> {
        run(connection, "SELECT 1");
        Thread.sleep(2);
      });
    }
    CountDownLatch allHold = new CountDownLatch(count);
    return onThreads(count, connection -> {
      allHold.countDown();
      allHold.await();
    });
  }

  public static void main(String[] pipes) throws Exception {
    BufferedReader requests = new BufferedReader(new FileReader(pipes[0]));
    PrintStream replies = new PrintStream(pipes[1]);
    replies.println("ok\t");
    for (String line; (line = requests.readLine()) != null && !line.equals("exit"); ) {
      if (line.equals("close")) {
        pool.close();
        break;
      }
      try {
        replies.println("ok\t" + answer(line.split("\t")));
      } catch (SQLException error) {
        replies.println("error\t" + error.getMessage().replace('\n', ' '));
      }
    }
  }
}
