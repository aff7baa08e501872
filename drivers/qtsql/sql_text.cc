// sql_text.cc: looks at a statement's first word and its stars, and decodes text without loss.
#include "drivers/qtsql/sql_text.h"

#include <QStringDecoder>
#include <algorithm>

#include "drivers/common/failure.h"

namespace lumapool::drivers::qtsql {
namespace {

QStringView after(QStringView text, QStringView end) {
  const qsizetype found = text.indexOf(end, 1);
  return found < 0 ? QStringView() : text.mid(found + end.size());
}

}  // namespace

bool begins_with(QStringView sql, std::initializer_list<QStringView> words) {
  for (sql = sql.trimmed(); sql.startsWith(u"--") || sql.startsWith(u"/*") || sql.startsWith(u'#');
       sql = sql.trimmed()) {
    sql = after(sql, sql.startsWith(u"/*") ? QStringView(u"*/") : QStringView(u"\n"));
  }
  return std::ranges::any_of(
      words, [&](QStringView word) { return sql.startsWith(word, Qt::CaseInsensitive); });
}

bool changes_rows(QStringView sql) {
  return begins_with(sql,
                     {u"INSERT", u"UPDATE", u"DELETE", u"REPLACE", u"MERGE", u"LOAD", u"WITH"});
}

bool may_expand_star(QStringView sql) {
  return sql.count(u'*') > sql.count(u"(*") && (begins_with(sql, {u"SELECT", u"WITH", u"VALUES"}) ||
                                                sql.contains(u"RETURNING", Qt::CaseInsensitive));
}

QString exact_string(std::string_view text, const std::string& what) {
  if (text.empty()) return QString(0, QChar());  // A null QString would be bound as NULL.
  QStringDecoder decoder(QStringDecoder::Utf8,
                         QStringDecoder::Flag::Stateless | QStringDecoder::Flag::ConvertInitialBom);
  QString decoded = decoder(QByteArrayView(text.data(), static_cast<qsizetype>(text.size())));
  if (decoder.hasError()) {
    throw Failure(LUMAPOOL_ERROR_CONVERSION, what + " is not UTF-8 text; pass bytes as a blob");
  }
  return decoded;
}

}  // namespace lumapool::drivers::qtsql
