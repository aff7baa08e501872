"""Builds a libFuzzer program with Clang, whichever compiler builds the rest."""

def _fuzzer_impl(ctx):
    context = ctx.attr.headers[CcInfo].compilation_context
    program = ctx.actions.declare_file(ctx.label.name)
    arguments = ctx.actions.args()
    arguments.add_all(["-std=c++20", "-O1", "-gline-tables-only", "-D_GLIBCXX_ASSERTIONS"])
    arguments.add_all(["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"])
    arguments.add_all(context.quote_includes, before_each = "-iquote")
    arguments.add_all(context.includes, before_each = "-I")
    arguments.add_all([file for file in ctx.files.srcs if file.extension == "cc"])
    arguments.add("-o", program)
    ctx.actions.run(
        executable = "clang++-19",
        arguments = [arguments],
        inputs = depset(ctx.files.srcs, transitive = [context.headers]),
        outputs = [program],
        mnemonic = "Fuzzer",
        use_default_shell_env = True,
    )
    return [DefaultInfo(executable = program, runfiles = ctx.runfiles(ctx.files.data))]

# `./dev test` runs it with its args; `./dev run TARGET -- OPTION...` overrides them.
fuzz_test = rule(
    implementation = _fuzzer_impl,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "headers": attr.label(doc = "A library whose headers, with its dependencies', srcs need."),
        "srcs": attr.label_list(allow_files = [".cc", ".h"], doc = "All the code under test."),
    },
    test = True,
)
