// case.h: how a conformance case is declared, and what it has to work with.
#pragma once

#include <gtest/gtest.h>
#include <lumapool/lumapool.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tests/conformance/subject.h"
#include "tests/support/eventually.h"
#include "tests/support/proxy.h"

namespace lumapool::conformance {

using Ids = std::vector<std::int64_t>;

/// What an application's own code throws.
struct Interruption : std::exception {};

/// Enough runs for any driver to have prepared and kept a statement.
inline constexpr int warm_runs = 8;

inline constexpr const char* rename_item = "UPDATE lumapool_item SET name = ? WHERE id = ?";
inline constexpr const char* name_of_first = "SELECT name FROM lumapool_item WHERE id = 1";

/// Whether `action` threw an E, which is swallowed as a careless application would.
template <typename E, typename Action>
bool swallows(const Action& action) {
  try {
    action();
    return false;
  } catch (const E&) {
    return true;
  }
}

/// Runs `side` for 1 and for 2 at the same time.
void on_two_threads(const std::function<void(int)>& side);

/// Everything that a case makes in the database is named lumapool_*, and is dropped after it.
class Case : public testing::Test {
 public:
  explicit Case(const Subject& subject);
  Case(const Case&) = delete;
  Case& operator=(const Case&) = delete;
  ~Case() override;

 protected:
  void TearDown() override;

  [[nodiscard]] bool has(Can capability) const { return subject_.has(capability); }

  /// The pool under test, opened on first use.
  Pool& pool();
  /// Another client of the same database.
  Pool& outside();
  /// Routes pool(), which must not be open yet, through a proxy.
  test::Proxy& use_proxy();

  /// In `columns`, {text}, {blob}, {decimal}, {time}, {timestamp} and {key} are the dialect's.
  void create_table(const std::string& name, const std::string& columns);
  /// Has `sql` run after the case.
  void clean_up_with(const std::string& sql);

  /// Creates lumapool_item (id, name) with these rows.
  void create_items(const Ids& ids = {});
  /// Adds an item through a lease, or through pool().
  static void add(Lease& lease, std::int64_t id);
  void add(std::int64_t id);
  /// The items that outside() sees.
  Ids committed();

  /// SELECT `columns` for each n from 1 to `count`.
  [[nodiscard]] std::string series(int count, const std::string& columns = "n") const;
  /// Yields two rows and then fails.
  [[nodiscard]] std::string query_that_fails_late() const;

  const Dialect& dialect;
  /// For pool(). It holds one connection, so that the next borrower gets what the last one left.
  Config config;

 private:
  const Subject& subject_;
  std::vector<std::string> clean_ups_;
  std::unique_ptr<test::Proxy> proxy_;
  std::optional<Pool> outside_;
  std::optional<Pool> pool_;
};

struct Declaration {
  const char* group;
  const char* name;
  const char* file;
  int line;
  bool (*applies_to)(const Subject&);
  Case* (*make)(const Subject&);
};

std::vector<Declaration>& declared_cases();
bool declare(const Declaration& declaration) noexcept;

template <typename... Needs>
bool has_all([[maybe_unused]] const Subject& subject, Needs... needs) {
  return (subject.has(needs) && ...);
}

testing::AssertionResult throws(bool (*is_expected)(const std::exception&), std::string_view words,
                                detail::FunctionRef<void()> action);

template <typename Expected>
bool is_a(const std::exception& error) {
  return dynamic_cast<const Expected*>(&error) != nullptr;
}

}  // namespace lumapool::conformance

/// Declares a case, which is run on each subject that has all that follows its name.
#define CONFORMANCE(group, name, ...)                                                              \
  struct group##name : Case {                                                                      \
    using Case::Case;                                                                              \
    void TestBody() override;                                                                      \
  };                                                                                               \
  const bool declared_##group##name =                                                              \
      declare({#group, #name, __FILE__, __LINE__,                                                  \
               [](const Subject& subject) { return has_all(subject __VA_OPT__(, ) __VA_ARGS__); }, \
               [](const Subject& subject) -> Case* { return new group##name(subject); }});         \
  void group##name::TestBody()

/// Expects the expression to throw an `Expected` whose message holds `words`.
#define EXPECT_ERROR(Expected, words, ...) \
  EXPECT_TRUE(throws(is_a<Expected>, words, [&] { static_cast<void>(__VA_ARGS__); }))
