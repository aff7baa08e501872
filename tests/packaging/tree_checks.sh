# tree_checks.sh: checks on an install tree that has been moved to $prefix. Sourced by run.sh.
# shellcheck shell=bash disable=SC2154  # run.sh sets the folders.

check_pkg_config() {
  local program
  build_with_pkg_config "$prefix" lumapool core
  build_with_pkg_config "$prefix" lumapool-qt qt
  build_with_pkg_config "$prefix" lumapool-metrics metrics
  expect_42 ./core 'odbc:Driver=SQLite3;Database=odbc.db'
  for program in core qt metrics; do
    expect_42 "./$program"
    loaded_by "./$program" >"$program.loads"
    grep -q "^$prefix/lib/lumapool/drivers/" "$program.loads"
    ! grep lumapool "$program.loads" | grep -v "^$prefix/" || die "$program leaves the prefix"
  done
  ! grep -iE 'libQt|odbc|prometheus|libpq|mariadb' <(sed "s|^$prefix||" core.loads) ||
    die "a program that uses only SQLite loads the above"
}

check_cmake() {
  plainly cmake -S "$consumer" -B . -DCMAKE_PREFIX_PATH="$prefix"
  plainly cmake --build . --parallel 2 --target core metrics
  expect_42 ./core
  expect_42 ./metrics
  plainly cmake -S "$consumer/qt_only" -B qt_only -DCMAKE_PREFIX_PATH="$prefix"
  plainly cmake --build qt_only
  expect_42 qt_only/app
}

check_qmake() {
  plainly qmake6 "$consumer/qt.pro" "PKG_CONFIG=pkg-config --with-path=$prefix/lib/pkgconfig"
  plainly make
  expect_42 ./qt
}

check_command() {
  env -i "$prefix/bin/lumapool" query sqlite::memory: 'SELECT 6 * 7' | grep -w 42
  env -i "$prefix/bin/lumapool" query qt+sqlite:qt.db 'SELECT 6 * 7' | grep -w 42
  env -i "$prefix/bin/lumapool" drivers | grep "$prefix/.*postgres"
}

check_a_driver_of_ones_own() {
  plainly cc -std=c11 -shared -fPIC -I "$prefix/include" "$checkout/examples/plugin/tiny.c" \
    -lsqlite3 -o tiny.so
  env -i LUMAPOOL_DRIVER_PATH="$PWD" "$prefix/bin/lumapool" query tiny:tiny.db 'SELECT 6 * 7' |
    grep -w 42
}

check_an_older_standard_is_named_as_the_cause() {
  expect_error 'lumapool needs C++20' \
    plainly g++ -std=c++17 -E -o /dev/null -I"$prefix/include" "$consumer/core.cc"
}

check_nothing_points_at_the_checkout() {
  ! grep -rlP "(?<![\\w.])(\\Q$checkout/\\E|\\Q$HOME/.cache\\E|\\Q$scratch\\E)" "$prefix" ||
    die "the above name a folder of the build"
}

check_headers_are_complete() {
  local flags
  read -ra flags < <(plainly pkg-config --with-path="$prefix/lib/pkgconfig" --cflags \
    lumapool-qt lumapool-metrics libpq libmariadb odbc sqlite3)
  printf '#include <lumapool/%s>\n' lumapool.h driver.h qt.h metrics.h \
    mariadb.h odbc.h postgres.h sqlite.h |
    plainly g++ -std=c++20 -Wall -Wextra -Werror -fsyntax-only "${flags[@]}" -x c++ -
}

check_search_paths_stay_in_the_prefix() {
  local file
  for file in "$prefix"/bin/* "$prefix"/lib/*.so "$prefix"/lib/lumapool/{,drivers/}*.so; do
    [[ $(patchelf --print-rpath "$file") =~ ^(|\$ORIGIN|\$ORIGIN/\.\./lib)$ ]] || die "$file"
  done
}

exports() { nm --dynamic --defined-only --demangle --format=just-symbols "$1"; }

check_plugins_export_their_entry_point_alone() {
  local name
  for name in mariadb odbc postgres qtsql sqlite; do
    diff <(echo lumapool_driver_entry) <(exports "$prefix/lib/lumapool/drivers/$name.so")
  done
}

check_libraries_export_the_public_interface_alone() {
  local name library
  for name in lumapool lumapool-qt lumapool-metrics; do
    library=$prefix/lib/lib$name.so
    [[ $(patchelf --print-soname "$library") == "lib$name.so.0" ]] || die "$name has no version"
    exports "$library" | grep -vx LUMAPOOL_0 | sed 's/^[a-z ]* for //' >>symbols
  done
  ! grep -v '^lumapool::.*@@LUMAPOOL_0$' symbols || die "the above are not lumapool's, version 0"
  # Each word of each qualified name must be one that an installed header has.
  sed 's/[(<[@].*//' symbols | grep -oE '\w+' | sort -u >words
  grep -rhoE '\w+' "$prefix/include" | sort -u | comm -23 words - >private
  [[ ! -s private ]] || die "exported, but in no public header: $(grep -wFf private symbols)"
}
