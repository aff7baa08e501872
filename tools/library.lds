{
  global: extern "C++" { lumapool::*; typeinfo*lumapool::*; vtable*lumapool::*; };
  local: *;
};
