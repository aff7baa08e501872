"""A part is what one can install or leave out. It builds into a tar of its share of the prefix."""

load("//tools:version.bzl", "VERSION")

def _installed_headers(targets):
    """Maps each public header to its place in the prefix."""
    places = {}
    for target in targets:
        for header in target[CcInfo].compilation_context.direct_public_headers:
            # strip_include_prefix links each header as _virtual_includes/TARGET/lumapool/...
            linked = header.path.partition("/_virtual_includes/")[2]
            if linked:
                places[header] = "include/" + linked.partition("/")[2]
    return places

def _filled_in(ctx, template, name):
    file = ctx.actions.declare_file("%s/%s" % (ctx.label.name, name))
    ctx.actions.expand_template(template = template, output = file, substitutions = {"@VERSION@": VERSION})
    return file

def _part_impl(ctx):
    places = _installed_headers(ctx.attr.headers)
    for plugin in ctx.files.plugins:
        places[plugin] = "lib/lumapool/drivers/" + plugin.basename
    for library in ctx.files.libraries:
        places[library] = "lib/%s.so.%s" % (library.basename.partition(".so")[0], VERSION)
    for target, place in ctx.attr.files.items():
        file = target[DefaultInfo].files_to_run.executable or target.files.to_list()[0]
        places[_filled_in(ctx, file, place) if file.extension == "in" else file] = place

    tar = ctx.actions.declare_file(ctx.label.name + ".tar")
    ctx.actions.run(
        executable = ctx.executable._stage,
        arguments = [tar.path] + [word for file, place in places.items() for word in (file.path, place)],
        inputs = places.keys(),
        outputs = [tar],
        mnemonic = "StagePart",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([tar, _filled_in(ctx, ctx.file.control, "control")]))]

part = rule(
    implementation = _part_impl,
    attrs = {
        "control": attr.label(allow_single_file = True, doc = "Describes its Debian package."),
        "files": attr.label_keyed_string_dict(
            allow_files = True,
            doc = "Any other file, and its place. One named *.in gets the version filled in.",
        ),
        "headers": attr.label_list(providers = [CcInfo]),
        "libraries": attr.label_list(allow_files = True),
        "plugins": attr.label_list(allow_files = True),
        "_stage": attr.label(default = ":stage.sh", allow_single_file = True, executable = True, cfg = "exec"),
    },
)
