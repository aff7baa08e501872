# shellcheck shell=bash
# current_qt.sh: the latest Qt from conda-forge, for `./dev test --current-qt`.

# Sets $current_qt_options to Bazel's options for building and testing with it.
use_current_qt() {
  local conda prefix=$HOME/.cache/lumapool/qt-current
  if [[ ! -d $prefix/only-qt ]]; then
    conda=$(type -P micromamba || type -P conda) || die "--current-qt needs micromamba or conda"
    "$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
      qt6-main >&2
    # Every other library stays the system's, whose -L must not lead to the system's Qt.
    mkdir "$prefix/only-qt"
    cp "$prefix"/lib/pkgconfig/Qt6*.pc "$prefix/only-qt"
    sed -i -E "s|-l(Qt6\w+)|$prefix/lib/lib\1.so|g" "$prefix"/only-qt/*.pc
  fi
  # shellcheck disable=SC2034
  current_qt_options=(
    "--repo_env=PKG_CONFIG_PATH=$prefix/only-qt"
    "--linkopt=-Wl,-rpath,$prefix/lib"
    "--test_env=QT_DRIVERS=QSQLITE,QPSQL" # conda-forge builds no other.
  )
}
