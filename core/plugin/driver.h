/* driver.h: the C interface between lumapool and a driver plugin.
 *
 * A plugin is a shared object that exports lumapool_driver_entry. Structs that lead with
 * struct_size grow at the end; a field beyond the size that its writer gave counts as zero.
 *
 * Threads: calls on one connection never overlap, except cancel, but each may come from another
 * thread. A call may block unless its comment says otherwise. Calls on different connections, and
 * connect itself, run side by side. No exception or longjmp may leave a call. Text is UTF-8. */
#ifndef LUMAPOOL_DRIVER_H
#define LUMAPOOL_DRIVER_H

/* NOLINTBEGIN: this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LUMAPOOL_DRIVER_ABI_VERSION 1

typedef enum lumapool_status {
  LUMAPOOL_OK = 0,
  LUMAPOOL_FAILED = 1, /* The lumapool_error says why. */
  LUMAPOOL_DONE = 2    /* There is no further row, or no further result. */
} lumapool_status;

typedef enum lumapool_error_kind {
  LUMAPOOL_ERROR_STATEMENT = 0, /* The statement failed, for none of the reasons below. */
  LUMAPOOL_ERROR_SYNTAX,        /* Bad grammar, or an unknown table, column or routine. */
  LUMAPOOL_ERROR_CONSTRAINT,
  LUMAPOOL_ERROR_CONFLICT, /* Deadlock or serialization failure: the transaction may be retried. */
  LUMAPOOL_ERROR_CANCELLED,
  LUMAPOOL_ERROR_READ_ONLY,
  LUMAPOOL_ERROR_STALE,      /* A kept statement is out of date and DID NOT RUN: prepare again. */
  LUMAPOOL_ERROR_CONVERSION, /* A value cannot be sent or read without changing it. */
  LUMAPOOL_ERROR_USAGE,      /* The caller asked for what this driver cannot do. */
  LUMAPOOL_ERROR_CONNECTION, /* The connection is lost, or could not be made. */
  LUMAPOOL_ERROR_LOGIN,      /* The server refused the credentials. */
  LUMAPOOL_ERROR_CONFIG      /* No server was tried: a bad URL, an unknown DSN. */
} lumapool_error_kind;

typedef struct lumapool_error {
  lumapool_error_kind kind;
  int32_t vendor_code;
  char sqlstate[8];   /* Five characters, or empty. */
  char message[2048]; /* NUL-terminated. */
} lumapool_error;

typedef enum lumapool_type {
  LUMAPOOL_NULL = 0,
  LUMAPOOL_BOOL,    /* integer: 0 or 1 */
  LUMAPOOL_INTEGER, /* integer */
  LUMAPOOL_REAL,    /* real */
  LUMAPOOL_TEXT,    /* data, size */
  LUMAPOOL_BLOB,    /* data, size */
  /* Parameters only. In a row these come as LUMAPOOL_TEXT in the same spelling, where a timestamp
   * may also have a T and an offset. Any number may come as text too. */
  LUMAPOOL_DECIMAL,  /* data: -12.50 */
  LUMAPOOL_DATE,     /* data: 2024-02-29; integer: days since 1970 */
  LUMAPOOL_TIME,     /* data: 13:45:00[.ffffff]; integer: microseconds since midnight */
  LUMAPOOL_TIMESTAMP /* data: 2024-02-29 13:45:00[.ffffff], UTC; integer: microseconds since 1970 */
} lumapool_type;

typedef struct lumapool_value {
  lumapool_type type;
  union {
    int64_t integer;
    double real;
  };
  const char* data; /* Not NUL-terminated. Never null in a parameter that has data. */
  size_t size;
} lumapool_value;

typedef enum lumapool_isolation {
  LUMAPOOL_ISOLATION_DEFAULT = 0,
  LUMAPOOL_READ_UNCOMMITTED,
  LUMAPOOL_READ_COMMITTED,
  LUMAPOOL_REPEATABLE_READ,
  LUMAPOOL_SERIALIZABLE
} lumapool_isolation;

/* Valid during connect only. No string is null; an empty one is not set. */
typedef struct lumapool_connect_request {
  uint32_t struct_size;
  const char* url;      /* Whole, with its scheme. */
  const char* username; /* These two win over the URL's. */
  const char* password;
  int64_t timeout_ms;
  void* shared; /* What create_shared returned for this pool and URL, or null. */
  /* The state in which the connection is lent, and to which reset brings it back. */
  const char* schema;
  lumapool_isolation isolation;
  int32_t read_only;
} lumapool_connect_request;

/* Whose rules for quotes, comments and statements the pool's lexer follows. */
typedef enum lumapool_syntax {
  LUMAPOOL_SYNTAX_STANDARD = 0,
  LUMAPOOL_SYNTAX_POSTGRES,
  LUMAPOOL_SYNTAX_MYSQL,
  LUMAPOOL_SYNTAX_SQLITE
} lumapool_syntax;

enum {
  LUMAPOOL_BACKSLASH_ESCAPES = 1 << 0,        /* A backslash escapes in an ordinary string. */
  LUMAPOOL_ERROR_ABORTS_TRANSACTION = 1 << 1, /* After any error, only a rollback is possible. */
  LUMAPOOL_DDL_COMMITS = 1 << 2,              /* DDL commits the open transaction. */
  LUMAPOOL_HAS_RETURNING = 1 << 3,            /* INSERT takes a RETURNING clause. */
  LUMAPOOL_RESET_DROPS_STATEMENTS = 1 << 4,   /* Statements must be finalized before a reset. */
  LUMAPOOL_IN_PROCESS = 1 << 5, /* cancel ends a call promptly, and close_result never blocks. */
  /* Its native handle is only for a library that tells the pool of each statement and error. */
  LUMAPOOL_HANDLE_IS_WATCHED = 1 << 6
};

/* The pool zeroes this and sets socket to -1; connect fills it. Strings last as long as the
 * connection, and may be null. */
typedef struct lumapool_connection_info {
  uint32_t struct_size;
  lumapool_syntax syntax;
  uint32_t traits;     /* The flags above. */
  int32_t socket;      /* The pool watches a duplicate, and shuts it down to end a blocked call. */
  const char* product; /* "PostgreSQL 15.4" */
  const char* validation_sql; /* Null means SELECT 1. */
  const char* is_replica_sql; /* Yields 1 if the server itself refuses writes, else 0. */
  const char* last_key_sql;   /* Yields the last generated key, where RETURNING is missing. */
  const char* idle_limit_sql; /* Yields the server's idle timeout in milliseconds; 0 is none. */
} lumapool_connection_info;

/* One statement, never a script. Valid during prepare only. */
typedef struct lumapool_statement_text {
  uint32_t struct_size;
  const char* sql; /* NUL-terminated. */
  size_t size;
  const uint32_t* placeholders; /* The offset of each ? that is a parameter; others are SQL. */
  size_t placeholder_count;
  int32_t kept; /* Zero if it runs once, so that preparing it on the server is of no use. */
} lumapool_statement_text;

typedef struct lumapool_text {
  const char* data;
  size_t size;
} lumapool_text;

/* The pool zeroes this. The driver may write to it until the result's end. */
typedef struct lumapool_result {
  size_t column_count; /* Zero if the result has no rows to fetch. */
  const lumapool_text* column_names;
  int64_t changed; /* Rows inserted, updated or deleted: 0 for SELECT and DDL. Final at the end. */
} lumapool_result;

typedef enum lumapool_fetch_mode {
  LUMAPOOL_FETCH_ALL = 0, /* Every row is wanted at once: buffer them if that is faster. */
  LUMAPOOL_FETCH_STREAM   /* Memory should not grow with the result. */
} lumapool_fetch_mode;

typedef enum lumapool_transaction_state {
  LUMAPOOL_TRANSACTION_UNKNOWN = 0, /* The pool goes by the SQL that it has seen. */
  LUMAPOOL_TRANSACTION_NONE,
  LUMAPOOL_TRANSACTION_OPEN,
  LUMAPOOL_TRANSACTION_ABORTED
} lumapool_transaction_state;

/* What the borrower did, from least to most. */
enum {
  LUMAPOOL_MAY_HAVE_CHANGED = 1 << 0, /* Ran SQL whose effect on the connection is unknown. */
  LUMAPOOL_TOOK_HANDLE = 1 << 1,
  LUMAPOOL_CHANGED = 1 << 2
};

typedef enum lumapool_reset_outcome {
  LUMAPOOL_RESET_IMPOSSIBLE = 0, /* The pool replaces the connection. */
  LUMAPOOL_RESET_WHOLE,          /* As after connect: the pool runs its set-up again. */
  LUMAPOOL_RESET_ATTRIBUTES      /* Autocommit, isolation, catalog and read-only are restored. */
} lumapool_reset_outcome;

typedef struct lumapool_connection lumapool_connection;
typedef struct lumapool_statement lumapool_statement;

typedef void (*lumapool_inventory_sink)(void* context, const char* kind, const char* name,
                                        const char* detail);

typedef struct lumapool_driver {
  uint32_t struct_size; /* The plugin's own sizeof(lumapool_driver). */
  uint32_t abi_version; /* LUMAPOOL_DRIVER_ABI_VERSION */
  const char* name;

  /* Opens a connection in autocommit. */
  lumapool_status (*connect)(const lumapool_connect_request*, lumapool_connection**,
                             lumapool_connection_info*, lumapool_error*);
  /* Frees the connection and its statements, in any state, and commits nothing. It should not
   * wait for the server, which may be frozen. */
  void (*disconnect)(lumapool_connection*);

  /* May leave all work to execute. */
  lumapool_status (*prepare)(lumapool_connection*, const lumapool_statement_text*,
                             lumapool_statement**, lumapool_error*);
  /* Frees the statement, which has no open result. */
  void (*finalize)(lumapool_statement*);

  /* Runs the statement and describes its first result. The parameters, one for each placeholder,
   * stay valid until close_result. One statement runs on a connection at a time: after execute,
   * failed or not, close_result comes before any other statement. */
  lumapool_status (*execute)(lumapool_statement*, const lumapool_value* parameters,
                             lumapool_fetch_mode, lumapool_result*, lumapool_error*);
  /* Gives column_count values, valid until the next call. LUMAPOOL_DONE means that the server has
   * reported the result's success. */
  lumapool_status (*fetch)(lumapool_statement*, const lumapool_value** row, lumapool_error*);
  /* Discards what is unread. It does not block once next_result has said LUMAPOOL_DONE. */
  lumapool_status (*close_result)(lumapool_statement*, lumapool_error*);

  /* The isolation and the flag hold for this one transaction. */
  lumapool_status (*begin)(lumapool_connection*, lumapool_isolation, int32_t read_only,
                           lumapool_error*);
  /* Leaves the connection in autocommit, as rollback does. */
  lumapool_status (*commit)(lumapool_connection*, lumapool_error*);
  /* Ends a transaction however it was begun, and succeeds if there is none. */
  lumapool_status (*rollback)(lumapool_connection*, lumapool_error*);

  /* The rest is optional: null means unsupported. */

  /* After a result's end: describes the next one, or says LUMAPOOL_DONE. */
  lumapool_status (*next_result)(lumapool_statement*, lumapool_result*, lumapool_error*);
  /* Runs the statement for each of row_count rows of parameters, inside a transaction. */
  lumapool_status (*execute_batch)(lumapool_statement*, const lumapool_value* parameters,
                                   size_t row_count, int64_t* changed, lumapool_error*);
  /* Never blocks. */
  lumapool_transaction_state (*transaction_state)(lumapool_connection*);
  /* Called after rollback, with the flags that say what the borrower did. */
  lumapool_status (*reset)(lumapool_connection*, uint32_t borrower_did, lumapool_reset_outcome*,
                           lumapool_error*);
  /* Asks the server to stop the running statement. Comes from another thread, during a call or
   * after the socket was shut down. The connection is not used again. */
  void (*cancel)(lumapool_connection*);
  /* The client library's own object. Never blocks. */
  void* (*native_handle)(lumapool_connection*);
  /* State for all of a pool's connections to one URL, such as an in-memory database. It outlives
   * them, and they may use it at the same time. Neither call blocks. */
  void* (*create_shared)(void);
  void (*destroy_shared)(void*);
  /* Lists what the plugin can reach, such as ("DSN", "shop", "PostgreSQL Unicode"). */
  void (*inventory)(lumapool_inventory_sink, void* context);
} lumapool_driver;

/* May be called often, and from any thread. The table lasts as long as the process. */
__attribute__((visibility("default"))) const lumapool_driver* lumapool_driver_entry(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
