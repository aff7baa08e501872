// status.js: asks for status.json each second, and shows the pool that the address names.

let report = null;
let histories = new Map();  // Each pool's samples, by its name.

// The chosen pool and order are kept in the address, so that a link shows the same view.
const choices = () => new URLSearchParams(location.hash.slice(1));
function choosing(key, value) {
  const changed = choices();
  changed.set(key, value);
  return `#${changed}`;
}

function sample(pool, time, previous) {
  const levels = { pool, time, active: pool.active, total: pool.total, waiting: pool.waiting };
  if (!previous || pool.borrows < previous.pool.borrows) return levels;
  const growth = (read) => read(pool) - read(previous.pool);
  const rate = (read) => growth(read) / (time - previous.time);
  const mean = (key) => growth((p) => p[key].sum_seconds) / growth((p) => p[key].count) || 0;
  return {
    ...levels,
    statements: rate((p) => p.statement_time.count),
    errors: rate((p) => p.statement_errors),
    wait: mean("wait_time"),
    run: mean("statement_time"),
  };
}

function remember({ pools, time }) {
  histories = new Map(pools.map((pool) => {
    const earlier = (histories.get(pool.name) ?? []).filter((s) => time - s.time <= chartSeconds);
    const latest = sample(pool, time, earlier.at(-1));
    delete earlier.at(-1)?.pool;
    return [pool.name, [...earlier, latest]];
  }));
}

function showCharts(pool) {
  const line = (key, label, tone) => ({ key, label, tone });
  show("charts", ...[
    { title: "Connections", least: pool.maximum_pool_size,
      series: [line("active", "in use", "blue"), line("total", "open", "dim")] },
    { title: "Waiting", least: 4, series: [line("waiting", "callers", "warn")] },
    { title: "Mean time", least: 1e-3, format: duration,
      series: [line("wait", "waiting", "warn"), line("run", "in SQL", "violet")] },
    { title: "Statements a second", least: 10,
      series: [line("statements", "run", "good"), line("errors", "failed", "bad")] },
  ].map((card) => chart(card, histories.get(pool.name))));
}

function showTotals(pool) {
  const mean = (times) => (times.count > 0 ? duration(times.sum_seconds / times.count) : "–");
  const lookUps = pool.statement_cache_hits + pool.statement_cache_misses;
  const closes = Object.entries(pool.closed).filter(([, closed]) => closed > 0);
  const closed = make("span", "", count(closes.reduce((sum, [, some]) => sum + some, 0)));
  closed.title = closes.map(([reason, some]) => `${reason}: ${some}`).join("\n");
  show("totals", ...Object.entries({
    "Borrows": count(pool.borrows),
    "Timeouts": flagged(pool.timeouts + pool.refusals, "bad"),
    "Mean hold": mean(pool.hold_time),
    "Leaks": flagged(pool.leaks, "bad"),
    "Commits": count(pool.commits),
    "Rollbacks": count(pool.rollbacks),
    "Left open": flagged(pool.leftover_rollbacks, "warn"),
    "Cache hits": lookUps > 0 ? `${count(100 * pool.statement_cache_hits / lookUps)}%` : "–",
    "Opened": count(pool.opened),
    "Closed": closed,
    "Mean connect": mean(pool.connect_time),
    "Failed connects": flagged(pool.connect_failures, "bad"),
    "Resets": count(pool.resets),
  }).map(([name, value]) => make("div", "", make("dt", "", name), make("dd", "", value))));
}

function showStatements(pool) {
  const order = choices().get("sort") ?? "total_seconds";
  const sortable = (title, key, format) => ({
    title, style: "number", href: choosing("sort", key), sorted: key === order,
    cell: (statement) => format(statement[key]),
  });
  const withShare = (seconds) => {
    const bar = make("span", "share");
    bar.style.setProperty("--share", `${100 * seconds / pool.statement_time.sum_seconds || 0}%`);
    return make("span", "", duration(seconds), bar);
  };
  show("statements", table([
    { title: "SQL", style: "wide", cell: (statement) => make("code", "", statement.sql) },
    sortable("Running", "running", (running) => flagged(running, "blue")),
    sortable("Calls", "calls", count),
    sortable("Errors", "errors", (errors) => flagged(errors, "bad")),
    sortable("Rows", "rows", count),
    sortable("Median", "p50_seconds", duration),
    sortable("95%", "p95_seconds", duration),
    sortable("99%", "p99_seconds", duration),
    sortable("Longest", "max_seconds", duration),
    sortable("Total time", "total_seconds", withShare),
  ], [...pool.statements].sort((a, b) => b[order] - a[order]), "None has run yet."));
}

function showConnections(pool) {
  const tones = { active: "blue", idle: "good", validating: "warn", cleaning: "warn" };
  const doing = (connection) => {
    if (connection.statement_id) {
      return make("span", "", make("span", "dim", `${duration(connection.running_seconds)} in `),
                  sqlOf(pool, connection.statement_id));
    }
    if (connection.holder_is_waiting) return make("span", "toned bad", "waits for another connection");
    return connection.state === "active" ? make("span", "dim", "no statement") : "";
  };
  show("connections", table([
    { title: "#", style: "dim", cell: (c) => c.id },
    { title: "State", cell: (c) => make("span", `state ${tones[c.state]}`, c.state) },
    { title: "For", style: "number", cell: (c) => duration(c.unchanged_seconds) },
    { title: "Held by", cell: (c) => place(c.borrowed_at) },
    { title: "Doing", style: "wide", cell: doing },
    { title: "Borrows", style: "number", cell: (c) => count(c.borrows) },
    { title: "Age", style: "number", cell: (c) => duration(c.age_seconds) },
  ], pool.connections, "None is open."));
}

function showEvents(pool) {
  const time = { title: "Time", style: "dim", cell: (event) => clock(event.time) };
  show("errors", table([
    time,
    { title: "Error", style: "wide",
      cell: (error) => make("div", "", make("div", "", error.message), make("code", "dim", error.sql)) },
    { title: "Times", style: "number", cell: (error) => count(error.count) },
  ], pool.recent_errors, "None."));
  show("slow", table([
    time,
    { title: "SQL", style: "wide", cell: (slow) => make("code", "", slow.sql) },
    { title: "Held by", cell: (slow) => place(slow.borrowed_at) },
    { title: "Took", style: "number", cell: (slow) => duration(slow.seconds) },
  ], pool.slow_statements, "None has passed slow_statement_threshold, if that is set."));
}

function showVerdict(tone, headline, ...details) {
  byId("verdict").className = tone;
  show("verdict", make("strong", "", headline), ...details);
}

function showStatus() {
  const { pools, time } = report;
  const pool = pools.find(({ name }) => name === choices().get("pool")) ?? pools[0];
  show("pools", ...pools.map((each) => {
    const tab = link(choosing("pool", each.name), verdict(each, time)[0], each.name);
    if (each === pool) tab.setAttribute("aria-current", "page");
    return tab;
  }));
  show("updated", clock(time));
  byId("pool").hidden = !pool;
  if (!pool) return showVerdict("dim", "No pool is watched.", "Call watch() or watch_all().");
  showVerdict(...verdict(pool, time));
  for (const part of [showCharts, showTotals, showStatements, showConnections, showEvents]) {
    part(pool);
  }
}

// A link that is replaced between press and release would lose its click.
let pressed = false;
addEventListener("pointerdown", (event) => (pressed = event.button === 0));
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (pressed = false));

async function refresh() {
  const fresh = await fetch("status.json", { signal: AbortSignal.timeout(5000) })
    .then((response) => response.json())
    .catch(() => null);
  setTimeout(refresh, 1000);
  byId("pool").classList.toggle("stale", !fresh);
  if (!fresh) return showVerdict("bad", "The application does not answer.", "Trying again.");
  report = fresh;
  remember(report);
  if (!pressed) showStatus();
}

addEventListener("hashchange", () => report && showStatus());
refresh();
