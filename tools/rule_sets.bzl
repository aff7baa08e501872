"""The rule sets that Bazel's built-in toolchains load: Debian's if installed, else downloaded."""

def _system_or_archive_impl(ctx):
    installed = ctx.path(ctx.attr.path)
    if installed.exists:
        for entry in installed.readdir():
            ctx.symlink(entry, entry.basename)
    else:
        ctx.download_and_extract(ctx.attr.url, sha256 = ctx.attr.sha256, stripPrefix = ctx.attr.prefix)

_system_or_archive = repository_rule(
    implementation = _system_or_archive_impl,
    attrs = {name: attr.string() for name in ["path", "url", "sha256", "prefix"]},
    local = True,
)

def _no_python_impl(ctx):
    ctx.file("python/BUILD")
    ctx.file("python/defs.bzl", "def py_binary(**_): pass\ndef py_test(**_): pass\n")

_no_python = repository_rule(implementation = _no_python_impl)

# buildifier: disable=unnamed-macro
def lumapool_rule_sets():
    """Lets the workspace build offline. Leave it out of a workspace that has Python targets."""
    _system_or_archive(
        name = "rules_cc",
        path = "/usr/share/bazel/rules/cc",
        prefix = "rules_cc-0.0.9",
        url = "https://github.com/bazelbuild/rules_cc/releases/download/0.0.9/rules_cc-0.0.9.tar.gz",
        sha256 = "2037875b9a4456dce4a79d112a8ae885bbc4aad968e6587dca6e64f3a0900cdf",
    )
    _system_or_archive(
        name = "bazel_skylib",
        path = "/usr/share/bazel/tools/skylib",
        url = "https://github.com/bazelbuild/bazel-skylib/releases/download/1.6.1/bazel-skylib-1.6.1.tar.gz",
        sha256 = "9f38886a40548c6e96c106b752f242130ee11aaa068a56ba7e56f4511f33e4f2",
    )
    _no_python(name = "rules_python")
