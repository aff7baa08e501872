# delivery_checks.sh: checks on the other ways to get lumapool. Sourced by run.sh.
# shellcheck shell=bash disable=SC2154  # run.sh sets the folders.

check_debian_packages() {
  local deb
  "$checkout/dev" package debs
  apt-get install --simulate ./debs/*.deb # Debian has all that they depend on.
  ! dpkg-deb --field debs/lumapool_*.deb Depends | grep -iE 'qt|odbc|prometheus' ||
    die "the core's package depends on the above"
  dpkg-deb --field debs/lumapool-qt_*.deb Depends | grep libqt6sql6

  dpkg-deb --extract debs/lumapool_*.deb root
  build_with_pkg_config "$PWD/root/usr" lumapool core
  expect_42 ./core
  expect_error "no plugin 'odbc'" env -i ./core 'odbc:Driver=SQLite3;Database=odbc.db'
  dpkg-deb --extract debs/lumapool-odbc_*.deb root
  expect_42 ./core 'odbc:Driver=SQLite3;Database=odbc.db'

  # Together they are the install tree, which the other checks try.
  for deb in debs/*.deb; do dpkg-deb --extract "$deb" root; done
  diff --recursive --no-dereference --exclude=doc "$prefix" root/usr
}

# install_lacking PATTERN OPTION...: installs in rest/, as if these libraries were not there.
install_lacking() {
  local folders
  mkdir pkgconfig
  IFS=: read -ra folders < <(pkg-config --variable=pc_path pkg-config)
  find "${folders[@]}" -maxdepth 1 -name '*.pc' ! -regex ".*/\($1\).*" \
    -exec ln -sft pkgconfig {} + 2>/dev/null || true # Not every folder exists.
  PKG_CONFIG_LIBDIR=$PWD/pkgconfig "$checkout/dev" install rest --unoptimised "${@:2}"
}

check_install_without_mariadb() {
  install_lacking 'libmariadb\|mariadb'
  diff <(printf '%s.so\n' odbc postgres qtsql sqlite) <(ls rest/lib/lumapool/drivers)
  env -i rest/bin/lumapool query qt+sqlite::memory: 'SELECT 6 * 7' | grep -w 42
  expect_error libmariadb-dev \
    env -i rest/bin/lumapool query "qt+mysql://localhost/shop?UNIX_SOCKET=$PWD/none" 'SELECT 1'
}

check_install_without_qt_or_mariadb() {
  install_lacking 'Qt\|libmariadb\|mariadb' --without metrics
  diff <(printf '%s.so\n' odbc postgres sqlite) <(ls rest/lib/lumapool/drivers)
  diff <(echo rest/lib/liblumapool.so) <(ls rest/lib/*.so)
  env -i rest/bin/lumapool query sqlite::memory: 'SELECT 6 * 7' | grep -w 42
  plainly cmake -S "$consumer" -B . -DCMAKE_PREFIX_PATH="$PWD/rest" -DPARTS=core
  plainly cmake --build .
  expect_42 ./core
  expect_error 'component qt is not installed' \
    plainly cmake -S "$consumer/qt_only" -B qt_only -DCMAKE_PREFIX_PATH="$PWD/rest"
}

# It builds the last commit, and not the files of the checkout.
check_another_bazel_workspace() {
  sed "s|GIT_URL|file://$checkout|; s|COMMIT|$(git -C "$checkout" rev-parse HEAD)|" \
    "$consumer/workspace/WORKSPACE.in" >WORKSPACE
  cp "$consumer/workspace/BUILD.in" BUILD
  cp "$consumer/workspace/bazelrc.in" .bazelrc
  cp "$consumer/core.cc" main.cc
  cp "$checkout/.bazelversion" .
  source "$checkout/tools/setup/bazel.sh"
  find_bazel
  trap '"${bazel[@]}" clean --expunge' EXIT
  "${bazel[@]}" build --disk_cache="$HOME/.cache/lumapool/disk" //:app
  expect_42 bazel-bin/app
  "${bazel[@]}" build --nobuild @lumapool//:{qt,metrics,plugins}
}

check_module_file_matches_the_workspace() {
  cd "$checkout" || exit
  diff <(sed -n 's/^    "\(\w*\)": ".*",$/lumapool_\1/p' tools/deps.bzl | sort) \
    <(grep -oE 'lumapool_\w+' MODULE.bazel | sort)
  grep -F "version = $(sed -n 's/^VERSION = //p' tools/version.bzl)" MODULE.bazel
}

check_download_of_bazel() {
  local release name
  release=$PWD/releases/$(<"$checkout/.bazelversion")
  mkdir -p "$release" bin
  for name in bazel bazelisk conda micromamba; do ln -s /bin/false "bin/$name"; done
  for name in "bazel-${release##*/}-linux-"{x86_64,arm64}; do
    printf '#!/bin/sh\necho "stand-in $*"\n' >"$release/$name"
    (cd "$release" && sha256sum "$name" >"$name.sha256")
  done
  dev_at_home() {
    HOME=$PWD/$1 PATH=$PWD/bin:$PATH LUMAPOOL_BAZEL_RELEASES=file://$PWD/releases \
      "$checkout/dev" version
  }
  [[ $(dev_at_home first) == 'stand-in version' ]]

  echo 'echo altered' | tee --append "$release"/*{x86_64,arm64}
  expect_error checksum dev_at_home second
  [[ -z $(find second -type f) ]]
  rm -r releases
  expect_error 'could not download' dev_at_home third
  [[ $(dev_at_home first) == 'stand-in version' ]] # It was kept.
}
