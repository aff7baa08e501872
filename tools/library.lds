/* Mangled names, as lumapool::* would also match a std:: template that returns one of our types. */
LUMAPOOL_0 {
  global: _ZN8lumapool*; _ZN[KOR]8lumapool*; _ZNK[OR]8lumapool*; _ZT[ISV]N8lumapool*;
  local: *;
};
