find_package(Qt6 QUIET COMPONENTS Sql)
if(TARGET Qt6::Sql)
  _lumapool_import(qt liblumapool-qt.so.0 lumapool::core Qt6::Sql)
endif()
