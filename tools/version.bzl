"""The version of the libraries and packages. Its first number ends each library's soname."""

VERSION = "0.1.3"
