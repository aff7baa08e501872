workspace(name = "lumapool")

load("//tools:deps.bzl", "lumapool_deps")
load("//tools:rule_sets.bzl", "lumapool_rule_sets")

lumapool_rule_sets()

lumapool_deps()
