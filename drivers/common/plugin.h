// plugin.h: builds the C function table from a driver's C++ classes. driver.h has the contracts.
//
//   class Connection {
//     Connection(const lumapool_connect_request&, lumapool_connection_info&);
//     void begin(lumapool_isolation, bool read_only);
//     void commit();
//     void rollback();
//     lumapool_reset_outcome reset(std::uint32_t borrower_did);
//     lumapool_transaction_state transaction_state() noexcept;
//     void cancel();
//     void* native_handle() noexcept;
//     using Shared = ...;                                     // optional
//     static void inventory(lumapool_inventory_sink, void*);  // optional
//     void abandon() noexcept;  // optional: runs first at disconnect, so that nothing after waits
//   };
//   class Statement {
//     Statement(Connection&, const lumapool_statement_text&);
//     void execute(std::span<const lumapool_value>, lumapool_fetch_mode, lumapool_result&);
//     const lumapool_value* fetch();  // null at the end
//     void close_result();
//     bool next_result(lumapool_result&);                                            // optional
//     std::int64_t execute_batch(std::span<const lumapool_value>, std::size_t rows);  // optional
//   };
#pragma once

#include <cstdint>
#include <list>
#include <span>
#include <string_view>

#include "drivers/common/failure.h"
#include "lumapool/driver.h"

namespace lumapool::drivers {

template <typename Connection, typename Statement>
class Plugin {
 public:
  static const lumapool_driver* table(const char* name) {
    static const lumapool_driver driver = [name] {
      lumapool_driver made{};
      made.struct_size = sizeof(lumapool_driver);
      made.abi_version = LUMAPOOL_DRIVER_ABI_VERSION;
      made.name = name;
      add_connection_calls(made);
      add_statement_calls(made);
      add_optional_calls(made);
      return made;
    }();
    return &driver;
  }

 private:
  struct OpenConnection;
  struct OpenStatement {
    OpenStatement(OpenConnection& parent, const lumapool_statement_text& text)
        : statement(parent.connection, text), owner(&parent), width(text.placeholder_count) {}
    Statement statement;
    OpenConnection* owner;
    std::size_t width;
    typename std::list<OpenStatement>::iterator position;
  };
  struct OpenConnection {
    OpenConnection(const lumapool_connect_request& request, lumapool_connection_info& info)
        : connection(request, info) {}
    Connection connection;
    std::list<OpenStatement> statements;  // Declared last: they go before their connection.
  };

  static OpenConnection& open(lumapool_connection* handle) {
    return *reinterpret_cast<OpenConnection*>(handle);
  }
  static OpenStatement& open(lumapool_statement* handle) {
    return *reinterpret_cast<OpenStatement*>(handle);
  }

  template <typename Array>
  static void copy_text(std::string_view text, Array& to) noexcept {
    std::size_t size = text.copy(to, sizeof(to) - 1);
    // Half a character would not be UTF-8.
    while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
    to[size] = '\0';
  }

  // `body` returns nothing, or whether there was a further row or result.
  template <typename Body>
  static lumapool_status guarded(lumapool_error* error, const Body& body) noexcept {
    try {
      if constexpr (std::is_void_v<decltype(body())>) {
        body();
        return LUMAPOOL_OK;
      } else {
        return body() ? LUMAPOOL_OK : LUMAPOOL_DONE;
      }
    } catch (const std::exception& thrown) {
      // After an unforeseen exception the protocol's state is unknown, so the connection goes.
      const auto* failure = dynamic_cast<const Failure*>(&thrown);
      error->kind = failure ? failure->kind : LUMAPOOL_ERROR_CONNECTION;
      error->vendor_code = failure ? failure->vendor_code : 0;
      copy_text(failure ? std::string_view(failure->sqlstate) : "", error->sqlstate);
      copy_text(thrown.what(), error->message);
      return LUMAPOOL_FAILED;
    }
  }

  static void add_connection_calls(lumapool_driver& driver) {
    driver.connect = [](const lumapool_connect_request* request, lumapool_connection** made,
                        lumapool_connection_info* info, lumapool_error* error) {
      return guarded(error, [&] {
        *made = reinterpret_cast<lumapool_connection*>(new OpenConnection(*request, *info));
      });
    };
    driver.disconnect = [](lumapool_connection* handle) {
      if constexpr (requires { &Connection::abandon; }) open(handle).connection.abandon();
      delete &open(handle);
    };
    driver.begin = [](lumapool_connection* handle, lumapool_isolation isolation,
                      std::int32_t read_only, lumapool_error* error) {
      return guarded(error, [&] { open(handle).connection.begin(isolation, read_only != 0); });
    };
    driver.commit = [](lumapool_connection* handle, lumapool_error* error) {
      return guarded(error, [&] { open(handle).connection.commit(); });
    };
    driver.rollback = [](lumapool_connection* handle, lumapool_error* error) {
      return guarded(error, [&] { open(handle).connection.rollback(); });
    };
    driver.reset = [](lumapool_connection* handle, std::uint32_t borrower_did,
                      lumapool_reset_outcome* outcome, lumapool_error* error) {
      return guarded(error, [&] { *outcome = open(handle).connection.reset(borrower_did); });
    };
    driver.transaction_state = [](lumapool_connection* handle) {
      return open(handle).connection.transaction_state();
    };
    driver.cancel = [](lumapool_connection* handle) {
      lumapool_error ignored;  // Cancelling is a best effort, and nobody waits for its answer.
      guarded(&ignored, [&] { open(handle).connection.cancel(); });
    };
    driver.native_handle = [](lumapool_connection* handle) -> void* {
      return open(handle).connection.native_handle();
    };
  }

  static void add_statement_calls(lumapool_driver& driver) {
    driver.prepare = [](lumapool_connection* handle, const lumapool_statement_text* text,
                        lumapool_statement** made, lumapool_error* error) {
      return guarded(error, [&] {
        auto& statements = open(handle).statements;
        OpenStatement& added = statements.emplace_front(open(handle), *text);
        added.position = statements.begin();
        *made = reinterpret_cast<lumapool_statement*>(&added);
      });
    };
    driver.finalize = [](lumapool_statement* handle) {
      open(handle).owner->statements.erase(open(handle).position);
    };
    driver.execute = [](lumapool_statement* handle, const lumapool_value* parameters,
                        lumapool_fetch_mode mode, lumapool_result* result, lumapool_error* error) {
      return guarded(error, [&] {
        open(handle).statement.execute({parameters, open(handle).width}, mode, *result);
      });
    };
    driver.fetch = [](lumapool_statement* handle, const lumapool_value** row,
                      lumapool_error* error) {
      return guarded(error, [&] { return (*row = open(handle).statement.fetch()) != nullptr; });
    };
    driver.close_result = [](lumapool_statement* handle, lumapool_error* error) {
      return guarded(error, [&] { open(handle).statement.close_result(); });
    };
  }

  static void add_optional_calls(lumapool_driver& driver) {
    if constexpr (requires { &Statement::next_result; }) {
      driver.next_result = [](lumapool_statement* handle, lumapool_result* result,
                              lumapool_error* error) {
        return guarded(error, [&] { return open(handle).statement.next_result(*result); });
      };
    }
    if constexpr (requires { &Statement::execute_batch; }) {
      driver.execute_batch = [](lumapool_statement* handle, const lumapool_value* parameters,
                                std::size_t rows, std::int64_t* changed, lumapool_error* error) {
        return guarded(error, [&] {
          OpenStatement& batch = open(handle);
          *changed = batch.statement.execute_batch({parameters, rows * batch.width}, rows);
        });
      };
    }
    if constexpr (requires { typename Connection::Shared; }) {
      using Shared = typename Connection::Shared;
      driver.create_shared = []() -> void* { return new Shared(); };
      driver.destroy_shared = [](void* shared) { delete static_cast<Shared*>(shared); };
    }
    if constexpr (requires { &Connection::inventory; }) driver.inventory = &Connection::inventory;
  }
};

}  // namespace lumapool::drivers
