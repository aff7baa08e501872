// bound_values.cc: changes bound values, alone or in a batch's columns.
#include "qt/bound_values.h"

#include <QDateTime>
#include <algorithm>

namespace lumapool::qt {
namespace {

// Qt takes any list for a column.
bool is_column(const QVariant& value) {
  const int type = value.typeId();
  return type == QMetaType::QVariantList || type == QMetaType::QStringList ||
         type == QMetaType::QByteArrayList ||
         (type >= QMetaType::User && value.canConvert<QVariantList>());
}

// `change` says whether it has changed a value, and this whether it has changed any.
bool change_each(QVariantList& values, bool (*change)(QVariant&)) {
  bool changed = false;
  for (QVariant& value : values) {
    if (!is_column(value)) {
      changed |= change(value);
    } else if (QVariantList cells = value.toList(); change_each(cells, change)) {
      const QMetaType type = value.metaType();
      value = cells;
      if (value.canConvert(type)) value.convert(type);
      changed = true;
    }
  }
  return changed;
}

template <typename Text>
bool copy_if_it_is_raw(QVariant& value) {
  if (value.metaType() != QMetaType::fromType<Text>()) return false;
  Text text = value.value<Text>();
  if (!copy_if_raw(text)) return false;
  value = text;
  return true;
}

}  // namespace

bool copy_raw_data(QVariantList& values) {
  return change_each(values, [](QVariant& value) {
    return copy_if_it_is_raw<QByteArray>(value) || copy_if_it_is_raw<QString>(value);
  });
}

void restore_raw_data(QVariantList& values, const QVariantList& originals) {
  for (qsizetype index = 0; index < std::min(values.size(), originals.size()); ++index) {
    const QVariant& original = originals[index];
    if (values[index].metaType() == original.metaType() && values[index] == original &&
        values[index].isNull() == original.isNull()) {
      values[index] = original;
    }
  }
}

void convert_to_utc(QVariantList& values) {
  change_each(values, [](QVariant& value) {
    if (value.typeId() != QMetaType::QDateTime || value.isNull()) return false;
    value = value.toDateTime().toUTC();
    return true;
  });
}

}  // namespace lumapool::qt
