QT = core sql
CONFIG += console c++20 link_pkgconfig
PKGCONFIG += lumapool-qt
SOURCES += qt.cc
