// verdict.js: says whether the pool, the database or one statement is the trouble.

// The biggest group of items with the same key.
function largestGroup(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups.values()].reduce((a, b) => (b.length > a.length ? b : a), []);
}

// What keeps the connections of a full pool.
function blame(pool) {
  const lent = pool.connections.filter((connection) => connection.state === "active");
  const busy = lent.filter((connection) => connection.statement_id);
  const share = (some) => `${some.length} of ${lent.length} connections`;

  if (lent.every((connection) => connection.holder_is_waiting)) {
    return ["Every holder waits for a second connection: a deadlock of nested borrows."];
  }
  const same = largestGroup(busy, (connection) => connection.statement_id);
  if (same.length * 2 >= lent.length) {
    return [`One statement is running on ${share(same)}: `, sqlOf(pool, same[0].statement_id)];
  }
  if (busy.length * 2 >= lent.length) {
    return [`The database is at work on ${share(busy)}, with various statements.`];
  }
  const holders = largestGroup(lent.filter((connection) => !connection.statement_id),
                               (connection) => JSON.stringify(connection.borrowed_at));
  return [`The application holds ${share(holders)} without running a statement, borrowed at `,
          place(holders[0].borrowed_at)];
}

function sqlOf(pool, id) {
  return make("code", "", pool.statements.find((statement) => statement.id === id)?.sql ?? "");
}

// Returns a tone, a headline and the details.
function verdict(pool, now) {
  const waiting = `${count(pool.waiting)} waiting. `;
  if (pool.suspended) return ["warn", "The pool is suspended.", waiting];
  if (pool.connect_error) return ["bad", "Connects are failing.", pool.connect_error];
  if (pool.waiting > 0 && pool.active >= pool.maximum_pool_size) {
    return ["bad", "The pool is exhausted.", waiting, ...blame(pool)];
  }
  if (pool.waiting > 0 && pool.opening > 0) {
    return ["warn", "Callers wait for the database to connect.", waiting];
  }
  if (pool.waiting > 0) return ["warn", "Callers wait for a connection.", waiting];
  const [error] = pool.recent_errors;
  if (error && now - error.time < chartSeconds) {
    return ["warn", "Nobody waits, but there were errors.", `The latest: ${error.message}.`];
  }
  return ["good", "All is well.", "Nobody waits, and nothing has failed in the last minute."];
}
