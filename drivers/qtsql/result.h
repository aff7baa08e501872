// result.h: owns a QSqlResult and calls the members that Qt keeps for QSqlQuery.
//
// QSqlQuery would run its own placeholder parser over SQL that the pool has already read, and it
// leans on statics that may be gone by the time a pool closes.
#pragma once

#include <QSqlDriver>
#include <QSqlError>
#include <QSqlRecord>
#include <QSqlResult>
#include <functional>
#include <memory>
#include <utility>

namespace lumapool::drivers::qtsql {

// Never built: it only names the protected members, for pointers to them.
struct Member : QSqlResult {
  using QSqlResult::at, QSqlResult::setAt, QSqlResult::size, QSqlResult::numRowsAffected;
  using QSqlResult::bindValue, QSqlResult::boundValueCount, QSqlResult::exec, QSqlResult::execBatch;
  using QSqlResult::d_ptr, QSqlResult::detachFromResultSet, QSqlResult::nextResult;
  using QSqlResult::data, QSqlResult::isNull, QSqlResult::record, QSqlResult::lastInsertId;
  using QSqlResult::fetch, QSqlResult::fetchFirst, QSqlResult::fetchLast, QSqlResult::fetchNext;
  using QSqlResult::fetchPrevious, QSqlResult::isActive, QSqlResult::isSelect;
  using QSqlResult::lastError, QSqlResult::setLastError, QSqlResult::setNumericalPrecisionPolicy;
  using QSqlResult::prepare, QSqlResult::savePrepare, QSqlResult::reset, QSqlResult::setForwardOnly;
};

class Result {
 public:
  Result() = default;
  explicit Result(const QSqlDriver& driver) : result_(driver.createResult()) {}

  explicit operator bool() const { return result_ != nullptr; }
  [[nodiscard]] QVariant handle() const { return result_->handle(); }

  // As in result(&Member::fetch, 3).
  template <typename Pointer, typename... Args>
  decltype(auto) operator()(Pointer member, Args&&... args) const {
    return std::invoke(member, *result_, std::forward<Args>(args)...);
  }

  void bind(int position, const QVariant& value) const {
    void (QSqlResult::*by_position)(int, const QVariant&, QSql::ParamType) = &Member::bindValue;
    (*this)(by_position, position, value, QSql::In);
  }

  [[nodiscard]] bool next_row() const {
    const bool is_first = (*this)(&Member::at) == QSql::BeforeFirstRow;
    return (*this)(is_first ? &Member::fetchFirst : &Member::fetchNext);
  }

 private:
  std::unique_ptr<QSqlResult> result_;
};

// The client library's pointer inside what a handle() returned, or null.
inline void* pointer_in(const QVariant& handle) {
  return handle.isValid() ? *static_cast<void* const*>(handle.constData()) : nullptr;
}

}  // namespace lumapool::drivers::qtsql
