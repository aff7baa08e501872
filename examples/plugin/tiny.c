/* tiny.c: a whole lumapool plugin in C. It serves URLs such as tiny:shop.db through SQLite. */
#include <lumapool/driver.h>
#include <math.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

struct lumapool_connection {
  sqlite3* db;
  int in_read_only_transaction;
  LIST_HEAD(, lumapool_statement) statements;
};

struct lumapool_statement {
  sqlite3_stmt* handle;
  lumapool_result* result;
  sqlite3_int64 changes_before;
  lumapool_status last_step;
  int first_row_waits;
  lumapool_text* names;
  lumapool_value* row;
  LIST_ENTRY(lumapool_statement) siblings;
};

static lumapool_status fail(lumapool_error* error, lumapool_error_kind kind, const char* message) {
  error->kind = kind;
  sqlite3_snprintf(sizeof error->message, error->message, "%s", message);
  return LUMAPOOL_FAILED;
}

/* The kind decides which exception the caller gets, and whether the connection is kept. */
static lumapool_error_kind kind_of(int code, const char* message) {
  switch (code) {
    case SQLITE_CONSTRAINT:
      return LUMAPOOL_ERROR_CONSTRAINT;
    case SQLITE_BUSY:
      return LUMAPOOL_ERROR_CONFLICT;
    case SQLITE_INTERRUPT:
      return LUMAPOOL_ERROR_CANCELLED;
    case SQLITE_READONLY:
      return LUMAPOOL_ERROR_READ_ONLY;
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
      return LUMAPOOL_ERROR_CONNECTION;
    default:
      return strstr(message, "syntax error") || strstr(message, "no such")
                 ? LUMAPOOL_ERROR_SYNTAX
                 : LUMAPOOL_ERROR_STATEMENT;
  }
}

static lumapool_status check(sqlite3* db, int code, lumapool_error* error) {
  if (code == SQLITE_OK) return LUMAPOOL_OK;
  error->vendor_code = code;
  return fail(error, kind_of(code, sqlite3_errmsg(db)), sqlite3_errmsg(db));
}

static lumapool_status run(lumapool_connection* self, const char* sql, lumapool_error* error) {
  return check(self->db, sqlite3_exec(self->db, sql, NULL, NULL, NULL), error);
}

static void destroy(lumapool_statement* self) {
  sqlite3_finalize(self->handle);
  free(self->names);
  free(self->row);
  free(self);
}

static void disconnect(lumapool_connection* self) {
  for (lumapool_statement* next = LIST_FIRST(&self->statements); next;) {
    lumapool_statement* statement = next;
    next = LIST_NEXT(statement, siblings);
    destroy(statement);
  }
  sqlite3_close(self->db);
  free(self);
}

static lumapool_status connect(const lumapool_connect_request* request, lumapool_connection** out,
                               lumapool_connection_info* info, lumapool_error* error) {
  const char* path = strchr(request->url, ':') + 1;
  if (*path == '\0' || *path == ':') return fail(error, LUMAPOOL_ERROR_CONFIG, "tiny needs a file");
  if (*request->schema) return fail(error, LUMAPOOL_ERROR_CONFIG, "tiny has no schemas");

  lumapool_connection* self = calloc(1, sizeof *self);
  if (!self) return fail(error, LUMAPOOL_ERROR_CONNECTION, "out of memory");
  const int mode =
      request->read_only ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  const int code = sqlite3_open_v2(path, &self->db, mode, NULL);
  if (check(self->db, code, error) != LUMAPOOL_OK) {
    disconnect(self);
    return LUMAPOOL_FAILED;
  }
  sqlite3_busy_timeout(self->db, 30000);

  info->syntax = LUMAPOOL_SYNTAX_SQLITE;
  info->traits = LUMAPOOL_HAS_RETURNING | LUMAPOOL_IN_PROCESS;
  info->product = "SQLite " SQLITE_VERSION;
  *out = self;
  return LUMAPOOL_OK;
}

static lumapool_status prepare(lumapool_connection* connection, const lumapool_statement_text* text,
                               lumapool_statement** out, lumapool_error* error) {
  lumapool_statement* self = calloc(1, sizeof *self);
  if (!self) return fail(error, LUMAPOOL_ERROR_STATEMENT, "out of memory");
  const int code = sqlite3_prepare_v2(connection->db, text->sql, -1, &self->handle, NULL);
  lumapool_status status = check(connection->db, code, error);
  if (status == LUMAPOOL_OK &&
      (size_t)sqlite3_bind_parameter_count(self->handle) != text->placeholder_count) {
    status = fail(error, LUMAPOOL_ERROR_USAGE, "write each parameter as ? or :name");
  }
  if (status != LUMAPOOL_OK) {
    destroy(self);
    return status;
  }
  LIST_INSERT_HEAD(&connection->statements, self, siblings);
  *out = self;
  return LUMAPOOL_OK;
}

static void finalize(lumapool_statement* self) {
  LIST_REMOVE(self, siblings);
  destroy(self);
}

static int bind(sqlite3_stmt* handle, int position, const lumapool_value* value) {
  switch (value->type) {
    case LUMAPOOL_NULL:
      return sqlite3_bind_null(handle, position);
    case LUMAPOOL_BOOL:
    case LUMAPOOL_INTEGER:
      return sqlite3_bind_int64(handle, position, value->integer);
    case LUMAPOOL_REAL:
      return sqlite3_bind_double(handle, position, value->real);
    case LUMAPOOL_BLOB:
      return sqlite3_bind_blob64(handle, position, value->data, value->size, SQLITE_STATIC);
    default: /* Decimals, dates and times come spelled out, so they can go as text. */
      return sqlite3_bind_text64(handle, position, value->data, value->size, SQLITE_STATIC,
                                 SQLITE_UTF8);
  }
}

static lumapool_value cell(sqlite3_stmt* handle, int column) {
  switch (sqlite3_column_type(handle, column)) {
    case SQLITE_NULL:
      return (lumapool_value){.type = LUMAPOOL_NULL};
    case SQLITE_INTEGER:
      return (lumapool_value){.type = LUMAPOOL_INTEGER,
                              .integer = sqlite3_column_int64(handle, column)};
    case SQLITE_FLOAT:
      return (lumapool_value){.type = LUMAPOOL_REAL, .real = sqlite3_column_double(handle, column)};
    default: {
      const int is_blob = sqlite3_column_type(handle, column) == SQLITE_BLOB;
      const void* data =
          is_blob ? sqlite3_column_blob(handle, column) : sqlite3_column_text(handle, column);
      return (lumapool_value){.type = is_blob ? LUMAPOOL_BLOB : LUMAPOOL_TEXT,
                              .data = data ? data : "",
                              .size = (size_t)sqlite3_column_bytes(handle, column)};
    }
  }
}

static lumapool_status step(lumapool_statement* self, lumapool_error* error) {
  sqlite3* db = sqlite3_db_handle(self->handle);
  const int code = sqlite3_step(self->handle);
  if (code == SQLITE_ROW) return LUMAPOOL_OK;
  if (code != SQLITE_DONE) return check(db, code, error);
  /* After a SELECT or DDL, sqlite3_changes64 still counts the last write. */
  if (sqlite3_total_changes64(db) != self->changes_before) {
    self->result->changed = sqlite3_changes64(db);
  }
  return LUMAPOOL_DONE;
}

static lumapool_status describe(lumapool_statement* self, lumapool_error* error) {
  const int count = sqlite3_column_count(self->handle);
  if (count == 0) return LUMAPOOL_OK;
  free(self->names);
  free(self->row);
  self->names = calloc(count, sizeof *self->names);
  self->row = calloc(count, sizeof *self->row);
  if (!self->names || !self->row) return fail(error, LUMAPOOL_ERROR_STATEMENT, "out of memory");
  for (int i = 0; i < count; ++i) {
    const char* name = sqlite3_column_name(self->handle, i);
    self->names[i] = (lumapool_text){name, name ? strlen(name) : 0};
  }
  self->result->column_count = count;
  self->result->column_names = self->names;
  return LUMAPOOL_OK;
}

static lumapool_status execute(lumapool_statement* self, const lumapool_value* parameters,
                               lumapool_fetch_mode mode, lumapool_result* result,
                               lumapool_error* error) {
  (void)mode; /* SQLite always streams. */
  sqlite3* db = sqlite3_db_handle(self->handle);
  for (int i = 0; i < sqlite3_bind_parameter_count(self->handle); ++i) {
    if (parameters[i].type == LUMAPOOL_REAL && isnan(parameters[i].real)) {
      return fail(error, LUMAPOOL_ERROR_CONVERSION, "SQLite would store NaN as NULL");
    }
    const int code = bind(self->handle, i + 1, &parameters[i]);
    if (code != SQLITE_OK) return check(db, code, error);
  }
  self->result = result;
  self->changes_before = sqlite3_total_changes64(db);
  /* The first step comes before the description, as it notices a changed schema. */
  self->last_step = step(self, error);
  self->first_row_waits = self->last_step == LUMAPOOL_OK;
  return self->last_step == LUMAPOOL_FAILED ? LUMAPOOL_FAILED : describe(self, error);
}

static lumapool_status fetch(lumapool_statement* self, const lumapool_value** row,
                             lumapool_error* error) {
  if (self->last_step == LUMAPOOL_OK && !self->first_row_waits) self->last_step = step(self, error);
  self->first_row_waits = 0;
  if (self->last_step != LUMAPOOL_OK) return self->last_step;
  for (size_t i = 0; i < self->result->column_count; ++i) self->row[i] = cell(self->handle, (int)i);
  *row = self->row;
  return LUMAPOOL_OK;
}

static lumapool_status close_result(lumapool_statement* self, lumapool_error* error) {
  const int code = sqlite3_reset(self->handle);
  sqlite3_clear_bindings(self->handle);
  if (self->last_step == LUMAPOOL_FAILED) return LUMAPOOL_OK; /* The step has reported it. */
  return check(sqlite3_db_handle(self->handle), code, error);
}

static lumapool_status begin(lumapool_connection* self, lumapool_isolation isolation,
                             int32_t read_only, lumapool_error* error) {
  (void)isolation; /* SQLite's transactions are all serializable. */
  self->in_read_only_transaction = read_only;
  return run(self, read_only ? "PRAGMA query_only = ON; BEGIN" : "BEGIN IMMEDIATE", error);
}

static lumapool_status end(lumapool_connection* self, const char* sql, lumapool_error* error) {
  if (run(self, sql, error) != LUMAPOOL_OK) return LUMAPOOL_FAILED;
  if (!self->in_read_only_transaction) return LUMAPOOL_OK;
  self->in_read_only_transaction = 0;
  return run(self, "PRAGMA query_only = OFF", error);
}

static lumapool_status commit(lumapool_connection* self, lumapool_error* error) {
  return end(self, "COMMIT", error);
}

static lumapool_status rollback(lumapool_connection* self, lumapool_error* error) {
  return end(self, sqlite3_get_autocommit(self->db) ? "" : "ROLLBACK", error);
}

static lumapool_transaction_state transaction_state(lumapool_connection* self) {
  return sqlite3_get_autocommit(self->db) ? LUMAPOOL_TRANSACTION_NONE : LUMAPOOL_TRANSACTION_OPEN;
}

static void cancel(lumapool_connection* self) { sqlite3_interrupt(self->db); }

const lumapool_driver* lumapool_driver_entry(void) {
  static const lumapool_driver driver = {
      .struct_size = sizeof(lumapool_driver),
      .abi_version = LUMAPOOL_DRIVER_ABI_VERSION,
      .name = "tiny",
      .connect = connect,
      .disconnect = disconnect,
      .prepare = prepare,
      .finalize = finalize,
      .execute = execute,
      .fetch = fetch,
      .close_result = close_result,
      .begin = begin,
      .commit = commit,
      .rollback = rollback,
      .transaction_state = transaction_state,
      .cancel = cancel,
  };
  return &driver;
}
