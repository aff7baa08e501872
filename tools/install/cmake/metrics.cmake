# Debian's CMake package for prometheus-cpp also demands curl and civetweb, which are not needed.
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(lumapool_prometheus QUIET IMPORTED_TARGET prometheus-cpp-core)
endif()
if(TARGET PkgConfig::lumapool_prometheus)
  _lumapool_import(metrics liblumapool-metrics.so.0 lumapool::core PkgConfig::lumapool_prometheus)
endif()
