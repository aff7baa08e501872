// sql_text.h: the little that the plugin needs to know about a statement that the pool has read.
#pragma once

#include <QString>
#include <initializer_list>
#include <string_view>

namespace lumapool::drivers::qtsql {

// Whether the first word, after any comments, is one of these.
bool begins_with(QStringView sql, std::initializer_list<QStringView> words);

// Whether the statement's count of rows is of those inserted, updated or deleted. After others,
// drivers report the rows read, or an earlier statement's count.
bool changes_rows(QStringView sql);

// Whether it may yield the columns of a *, whose number changes with the schema.
bool may_expand_star(QStringView sql);

// Throws a Failure of kind LUMAPOOL_ERROR_CONVERSION unless the text is UTF-8. `what` names it.
QString exact_string(std::string_view text, const std::string& what);

}  // namespace lumapool::drivers::qtsql
